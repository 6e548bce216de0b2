"""Read the entries of an index file (index.md), and rebuild the block of entries that okf keeps there.

The block lies between two HTML comments. The rest of the file belongs to the people who write it.
"""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from okf.bundle import links
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.writer import escape_markdown
from okf.errors import ParseError
from okf.util.regex import lazy_compile

MARKER = "<!-- okf index:"
BEGIN = "<!-- okf index: these entries are rebuilt from the files. Move one out of this block to word it yourself. -->"
END = "<!-- okf index: end -->"
# A list item that is only a link, with or without a description.
_ENTRY = lazy_compile(r"[*+-] +\[(?:\\.|[^\\\]])*+\]\([^()]*\)(?: +[-:\u2013\u2014] .*)?\n?")


class IndexLine(NamedTuple):
    """An entry to write in an index file. `path` is the file that it links to."""

    path: str
    title: str
    description: str = ""


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold `path`, nearest first. Each ends in `/`, except the root, which is empty."""
    while path:
        path = path[: path.rstrip("/").rfind("/") + 1]
        yield path


def is_listed(path: str, folder: str, linked: Container[str]) -> bool:
    """Tell whether the index file of `folder` links to `path`, or to a folder on the way to it.

    `linked` holds the paths that the index file links to.
    """
    between = (above for above in folders_above(path) if len(above) > len(folder))
    return path in linked or any(above[:-1] in linked or f"{above}index.md" in linked for above in between)


def block_lines(index: Document) -> range:
    """Return the line numbers of okf's block, with both markers. The range is empty if there is no block."""
    markers = [html for html in index.outline.html if html.text.startswith(MARKER)]
    if not markers:
        return range(0)
    if [marker.text.startswith(END) for marker in markers] != [False, True]:
        message = "the okf index markers are not one opening and one closing comment"
        raise ParseError(message, "Put the missing one back, or delete them all.", markers[-1].position)
    opening, closing = markers
    return range(opening.position.line, closing.position.line + 1)


def entry_lines(index: Document) -> dict[int, str]:
    """Map the line number of each list item that is only one local link and its description to the linked path."""
    found: dict[int, list[str]] = {}
    for link in index.outline.links:
        destination = links.resolve(index.path, link.target)
        found.setdefault(link.position.line, []).append(destination.path if destination else "")
    return {
        line: paths[0]
        for line, paths in found.items()
        if len(paths) == 1 and paths[0] and _ENTRY.fullmatch(line_of(index, line)) and not _item_continues(index, line)
    }


def looks_like_entry(line: str) -> bool:
    """Tell whether a line, taken alone, is a list item with only a link and its description."""
    return bool(_ENTRY.fullmatch(line))


def line_of(document: Document, line: int) -> str:
    """Return the text of a line with its line break. The first line is 1, and a line past the end is empty."""
    starts = document.line_starts
    return document.text[starts[line] : starts[line + 1]] if line + 1 < len(starts) else ""


def block_splices(index: Document, entries: Iterable[IndexLine], replaced: Container[int]) -> list[Splice]:
    """Return the edits that put `entries` in okf's block, in place of the lines `replaced`. Its other lines stay."""
    rows = "".join(format_entry(index, entry) for entry in entries)
    block = block_lines(index)
    if not block:
        end = len(index.text)
        return [Splice(end, end, f"{_gap_after(index.text)}{BEGIN}\n\n{rows}\n{END}\n")] if rows else []
    prose = "".join(line_of(index, line) for line in block[1:-1] if line not in replaced).strip("\n")
    inside = "\n"
    if prose:
        inside += f"{prose}\n\n"
    if rows:
        inside += f"{rows}\n"
    return [Splice(index.line_starts[block[0] + 1], index.line_starts[block[-1]], inside)]


def format_entry(index: Document, entry: IndexLine) -> str:
    description = f" - {escape_markdown(entry.description)}" if entry.description else ""
    return f"* [{escape_markdown(entry.title)}]({links.relative(index.path, entry.path)}){description}\n"


def _gap_after(text: str) -> str:
    """Return the line breaks that leave a blank line between `text` and whatever is added to it."""
    if not text or text.endswith("\n\n"):
        return ""
    return "\n" if text.endswith("\n") else "\n\n"


def _item_continues(index: Document, line: int) -> bool:
    """Tell whether the list item on `line` goes on below it."""
    following = line_of(index, line + 1)
    if not following.strip():
        return line_of(index, line + 2).startswith((" ", "\t"))
    return not following.startswith(("* ", "- ", "+ ", "#", "<!--"))
