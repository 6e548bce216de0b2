"""Path patterns, as in .gitignore."""

import re
from collections.abc import Callable
from functools import cache

from okf.util.regex import lazy_compile

_FOLDER = lazy_compile(r"[\w.][\w./-]*/\*\*")


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    # Most patterns are `folder/**`, and importing pathspec would cost the commit hook a fifth of its time.
    if all(_FOLDER.fullmatch(pattern) for pattern in patterns):
        folders = tuple(pattern.removesuffix("**") for pattern in patterns)
        return lambda path: path.startswith(folders)
    from pathspec import GitIgnoreSpec

    matches = GitIgnoreSpec.from_lines(patterns).match_file
    return lambda path: bool(matches(path))  # pathspec 0.12.0 says None for no match.


def escape(path: str) -> str:
    """A pattern that matches `path` itself."""
    return re.sub(r"([*?\[\]\\]|^[#!])", r"\\\1", path)


def is_valid(pattern: str) -> bool:
    try:
        matcher((pattern,))
    except (ValueError, re.error):
        return False
    return True
