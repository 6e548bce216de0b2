"""Quote a user's text for a command that okf suggests, so that the printed command works when it is pasted."""

import shlex

from okf.util import text


def quote(value: str) -> str:
    """Return `value` as one shell word, with nothing in it that printing would escape."""
    if text.escape_controls(value) != value or "\n" in value:
        # Only this kind of quoting can spell a control character. Bash, zsh and POSIX.1-2024 have it.
        data = value.encode(errors="surrogateescape")
        return "$'" + "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in data) + "'"
    # Closing and reopening the quotes breaks up a CI command, and leaves the word the same.
    return text.escape_inline_ci_commands(shlex.quote(value), bracket="''[")


def path(value: str) -> str:
    """Quote a path that starts at the current folder, so that it is not taken for an option either."""
    return quote(f"./{value}" if value.startswith("-") else value)


def last_argument(value: str) -> str:
    """Quote the argument that ends a command, after `--` if it would be taken for an option."""
    return f"-- {quote(value)}" if value.startswith("-") else quote(value)
