"""Write a user's text into Markdown so that it stays text."""

import re

from okf.util.regex import lazy_compile
from okf.util.text import one_line

# An underscore inside a word starts no emphasis, so it needs no escape.
_MARKUP = lazy_compile(r"[\\`*\[\]<>&|~_](?<![A-Za-z0-9]_(?=[A-Za-z0-9]))")


def code_fence(language: str, content: str) -> str:
    """Return a code block that nothing in `content` can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}{language}\n{content.rstrip(chr(10))}\n{fence}"


def escape_markdown(text: str, length: int | None = None) -> str:
    """Return one line that Markdown shows as exactly this text, cut to `length` characters."""
    line = one_line(text, length)
    return _MARKUP.sub(r"\\\g<0>", line) if _MARKUP.search(line) else line
