"""Which index answers for a concept, and the block of entries that okf keeps in one."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from okf.bundle import links
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.outline import escape_markdown
from okf.errors import ParseError
from okf.util.regex import lazy_compile

BEGIN = "<!-- okf index: these entries are rebuilt from the files. Move one out of this block to word it yourself. -->"
END = "<!-- okf index: end -->"
_ENTRY = lazy_compile(r"[*+-] +\[(?:\\.|[^\\\]])*\]\([^()]*\)(?: +[-:\u2013\u2014] .*)?\n?")


class IndexLine(NamedTuple):
    path: str
    title: str
    description: str = ""


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, each empty or ending in `/`."""
    while path:
        path = path[: path.rstrip("/").rfind("/") + 1]
        yield path


def is_listed(path: str, folder: str, linked: Container[str]) -> bool:
    """Whether the index of `folder`, which links to `linked`, leads to `path` or to a folder on the way to it."""
    between = (above for above in folders_above(path) if len(above) > len(folder))
    return path in linked or any(above[:-1] in linked or f"{above}index.md" in linked for above in between)


def block_lines(index: Document) -> range:
    """The lines from the opening marker to the closing one; empty if there is no block."""
    markers = [html for html in index.outline.html if html.text.startswith("<!-- okf index:")]
    if markers and [marker.text.startswith(END) for marker in markers] != [False, True]:
        message = "the okf index markers are not one opening and one closing comment"
        raise ParseError(message, "Put the missing one back, or delete them all.", markers[-1].position)
    return range(markers[0].position.line, markers[1].position.line + 1) if markers else range(0)


def entry_lines(index: Document) -> dict[int, str]:
    """By line: where each list item that is just one link and its description leads."""
    found: dict[int, list[str]] = {}
    for link in index.outline.links:
        destination = links.resolve(index.path, link.target)
        found.setdefault(link.position.line, []).append(destination.path if destination else "")
    return {
        line: paths[0]
        for line, paths in found.items()
        if len(paths) == 1 and paths[0] and _ENTRY.fullmatch(line_of(index, line)) and not _continues(index, line)
    }


def line_of(document: Document, line: int) -> str:
    starts = document.line_starts
    return document.text[starts[line] : starts[line + 1]] if line + 1 < len(starts) else ""


def block_splices(index: Document, entries: Iterable[IndexLine]) -> list[Splice]:
    """Makes the block list `entries`. Any other line that someone put inside it stays."""
    rows = "".join(
        f"* [{escape_markdown(entry.title)}]({links.relative(index.path, entry.path)})"
        + (f" - {escape_markdown(entry.description)}\n" if entry.description else "\n")
        for entry in entries
    )
    block, end = block_lines(index), len(index.text)
    if not block:
        gap = "" if index.text.endswith("\n\n") or not end else "\n" if index.text.endswith("\n") else "\n\n"
        return [Splice(end, end, f"{gap}{BEGIN}\n\n{rows}\n{END}\n")] if rows else []
    generated = entry_lines(index)
    prose = "".join(line_of(index, line) for line in block[1:-1] if line not in generated).strip("\n")
    inside = "\n" + "".join(f"{part}\n" for part in (prose and f"{prose}\n", rows) if part)
    return [Splice(index.line_starts[block[0] + 1], index.line_starts[block[-1]], inside)]


def _continues(index: Document, line: int) -> bool:
    following = line_of(index, line + 1)
    if not following.strip():
        return line_of(index, line + 2).startswith((" ", "\t"))
    return not following.startswith(("* ", "- ", "+ ", "#", "<!--"))
