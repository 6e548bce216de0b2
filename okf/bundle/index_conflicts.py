"""Settle the Git conflicts that arise when two branches each change the entries in okf's block of an index file."""

from collections.abc import Iterable
from typing import NamedTuple

from okf.bundle import index_files
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.ranges import Ranges
from okf.errors import ParseError, Position
from okf.util.regex import lazy_compile

# A whole conflict, with or without the base's lines. Git's markers are longer where `conflict-marker-size` says so.
_CONFLICT = lazy_compile(
    r"""(?mx)
    ^<{7,}(?:\ .*)?\n (?P<ours>(?:(?![<|=>]{7}).*\n)*+)
    (?:\|{7,}(?:\ .*)?\n (?:(?![<|=>]{7}).*\n)*+)?
    ={7,}\n (?P<theirs>(?:(?![<|=>]{7}).*\n)*+)
    >{7,}(?:\ .*)?$\n?
    """
)
_OPENING = lazy_compile(r"(?m)^<{7,}(?: |$)")


class _Side(NamedTuple):
    """The lines of one side of a conflict, without the blank ones."""

    entries: list[str]
    others: list[str]


def settle(index: Document) -> list[Splice]:
    """Return the edits that keep both sides' entries in each conflict.

    Raise `ParseError` for a conflict whose sides differ in anything but the entries in okf's block.
    """
    source = index.text
    openings = [match.start() for match in _OPENING.finditer(source)]
    if not openings:
        return []
    code = Ranges(block.span for block in index.outline.blocks if block.kind == "code")
    splices, done, in_block = [], 0, False
    for start in openings:
        if start in code:
            continue
        in_block = _ends_in_block(source[done:start].split("\n"), in_block)
        conflict = _CONFLICT.match(source, start)
        joined = _join(conflict["ours"], conflict["theirs"], in_block) if conflict else None
        if conflict is None or joined is None:
            message = "this Git conflict is about more than the entries that okf keeps"
            position = Position(source.count("\n", 0, start) + 1, 1)
            raise ParseError(message, "Settle it by hand, then run the command again.", position)
        splices.append(Splice(start, conflict.end(), joined))
        done, in_block = conflict.end(), _ends_in_block(joined.split("\n"), in_block)
    return splices


def _join(ours: str, theirs: str, in_block: bool) -> str | None:
    """Return our lines with their entries added, or None if the two sides differ in other lines."""
    our_side, their_side = _sort_lines(ours, in_block), _sort_lines(theirs, in_block)
    if our_side.others != their_side.others:
        return None
    known = set(our_side.entries)
    added = "".join(f"{line}\n" for line in their_side.entries if line not in known)
    before, end_marker, after = ours.partition(index_files.END)
    return before + added + end_marker + after


def _sort_lines(lines: str, in_block: bool) -> _Side:
    side = _Side(entries=[], others=[])
    for line in filter(str.strip, lines.split("\n")):
        in_block = _ends_in_block([line], in_block)
        if in_block and index_files.looks_like_entry(line):
            side.entries.append(line)
        else:
            side.others.append(line)
    return side


def _ends_in_block(lines: Iterable[str], in_block: bool) -> bool:
    """Tell whether okf's block is open after `lines`, given whether it was open before them."""
    for line in lines:
        if line.startswith(index_files.MARKER):
            in_block = not line.startswith(index_files.END)
    return in_block
