"""Read and edit the files of an OKF bundle: Markdown with YAML frontmatter, and the links between the files.

This package knows the format and nothing of projects, records or Git. Start with `documents.py`.
"""
