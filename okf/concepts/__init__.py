"""Define the concepts that okf knows more about than plain OKF does: their kinds, their numbers and okf's own keys.

A concept is a Markdown file with frontmatter. Nothing here reads or writes a bundle. Read `kinds` first.
"""
