"""Define what a Markdown parser must report, so that `Outline` can be built from either of the two.

This is only CommonMark, tables and footnote definitions. What GitHub and other tools add on top is found in the text
between these parts, by `extensions`, in the same way for both parsers.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from okf import limits
from okf.errors import LimitError, Position


@dataclass(eq=False, repr=False)
class Syntax:
    """The parts of a body in order of appearance, as plain tuples because there are so many.

    Starts and ends are in the parser's own unit. `offset` turns one into an index into the file's text.
    """

    offset: Callable[[int], int] = int
    # Kind, start, end, how many blocks enclose it, and a detail: a heading's level and text, a fence's info string
    # (None for indented code), or a footnote's label. An end may include blank lines.
    blocks: list[tuple[str, int, int, int, Any]] = field(default_factory=list)
    # Inline links and images: target, start, the `](` or a place shortly before it, and end.
    links: list[tuple[str, int, int, int]] = field(default_factory=list)
    # Reference definitions: target, start, end, and whether any link uses it.
    definitions: list[tuple[str, int, int, bool]] = field(default_factory=list)
    # Text, start and end.
    code_spans: list[tuple[str, int, int]] = field(default_factory=list)
    inline_html: list[tuple[int, int]] = field(default_factory=list)
    autolinks: list[tuple[int, int]] = field(default_factory=list)
    reference_links: list[tuple[int, int]] = field(default_factory=list)


def too_deep(line: int) -> LimitError:
    """Return the error for a block that is nested past the limit."""
    message = f"quotes and lists are nested more than {limits.MARKDOWN_DEPTH} deep (a list counts twice)"
    return LimitError(message, "Flatten them.", Position(line, 1))


def normalize_label(label: str) -> str:
    """Return the form in which two spellings of one link label are equal."""
    return " ".join(label.split()).casefold()
