"""The errors and notices that a user can meet. Each has a `message` that says what is wrong, and a `fix` for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class OkfError(Exception):
    """The command could not run: wrong usage, or something it needs is missing or broken."""

    exit_status = 2

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix


class Refusal(OkfError):
    """The command could run, but doing so would lose something or break the contract."""

    exit_status = 1


class Position(NamedTuple):
    """A place in a text file. Both numbers start at 1, and a column counts characters."""

    line: int = 1
    column: int = 1


START = Position()


class ParseError(Exception):
    """Content that cannot be parsed. The caller, which knows the file's name, turns this into a finding or an error."""

    def __init__(self, message: str, fix: str, position: Position = START) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.position = position

    def describe(self, name: str) -> str:
        """Return the message with the file's name and the position in front, as in `a.md:3:1: ...`."""
        return f"{name}:{self.position.line}:{self.position.column}: {self.message}"


class EncodingError(ParseError):
    """Content that is not UTF-8 text."""


class LimitError(ParseError):
    """Content past one of the limits in `okf.limits`."""


class Notice(NamedTuple):
    """Something the user should know about a command that otherwise went through."""

    message: str
    fix: str = ""


@contextmanager
def refuse_unreadable(name: str, advice: str = "", kind: type[OkfError] = Refusal) -> Iterator[None]:
    """Turn a `ParseError` inside the block into a command's error that names the file. `advice` follows its fix."""
    try:
        yield
    except ParseError as error:
        raise kind(error.describe(name), f"{error.fix} {advice}".strip()) from None
