"""OKF itself: text, frontmatter, Markdown and links."""
