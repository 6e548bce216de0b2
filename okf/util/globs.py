"""Match paths against patterns that are written as in .gitignore."""

import re
from collections.abc import Callable
from functools import cache

from okf.util.regex import lazy_compile

_WHOLE_FOLDER = lazy_compile(r"[\w.][\w./-]*/\*\*")


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a function that tests a path against `patterns`. A bad pattern raises `ValueError` or `re.error`."""
    # Most patterns are `folder/**`, and importing pathspec would cost the commit hook a fifth of its time.
    if all(_WHOLE_FOLDER.fullmatch(pattern) for pattern in patterns):
        folders = tuple(pattern.removesuffix("**") for pattern in patterns)
        return lambda path: path.startswith(folders)
    from pathspec import GitIgnoreSpec

    matches = GitIgnoreSpec.from_lines(patterns).match_file
    return lambda path: bool(matches(path))  # pathspec 0.12.0 says None for no match.


def escape(path: str) -> str:
    """Return a pattern that matches `path` literally."""
    return re.sub(r"([*?\[\]\\]|^[#!])", r"\\\1", path)


def is_valid(pattern: str) -> bool:
    try:
        matcher((pattern,))
    except (ValueError, re.error):
        return False
    return True
