"""Turns OKF 0.1's `# Citations` list into `sources`, and the numbers that cite it into footnotes."""

import re
from typing import NamedTuple

from okf.bundle import documents, edits, listings
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.check.rules.provenance import citations_heading
from okf.errors import Position, Unreadable

_ITEM = re.compile(r"(?:[*+-] +)?\[([0-9]{1,4})\](?![(:]) *(\S.*)|([0-9]{1,4})[.)] +(\S.*)|[*+-] +(\S.*)")
_LINK = re.compile(r"\[([^\[\]]*)\]\(<?([^\s<>]+?)>?\)(?=$|[\s.,;:])|<?(https?://[^\s<>]*[^\s<>.,;])>?")
_MARKER = re.compile(r"(?<![\w\]\\!])\[([0-9]{1,4})\](?![(:])|(?<=[0-9]\])\[([0-9]{1,4})\](?![(:])")


class _Citation(NamedTuple):
    number: str | None
    written: str
    source: dict[str, str]


def converted(page: Document, data: bytes) -> bytes:
    """Raises `Unreadable` for a section that holds anything but one citation a line, so that no word is lost."""
    heading = citations_heading(page)
    if heading is None:
        return data
    section = page.section(heading)
    lines = ((line, listings.line_of(page, line).strip()) for line in section)
    citations = [_citation(written, line) for line, written in lines if written]
    start, end = page.line_starts[heading.position.line], page.line_starts[section.stop]
    taken = {page.fields.text(*keys, "id") for keys, _ in page.entries("sources")} | {
        note.label for note in page.outline.footnotes
    }
    numbers = [citation.number for citation in citations if citation.number]
    ids = {
        number: f"citation-{number}"
        for number in numbers
        if numbers.count(number) == 1 and f"citation-{number}" not in taken
    }
    markers = _markers(page, ids, range(start, end))
    cited = {splice.replacement for splice in markers}
    definitions = "".join(
        f"[^{ids[c.number]}]: {c.written}\n"
        for c in citations
        if c.number in ids and f"[^{ids[c.number or '']}]" in cited
    )
    if end < len(page.text):
        definitions += "\n" if definitions else ""
    elif not definitions and page.text[:start].endswith("\n\n"):
        start -= 1
    data = edits.apply(data, [*markers, Splice(start, end, definitions)])
    for citation in citations:
        named = {"id": ids[citation.number]} if citation.number in ids and citation.number else {}
        data = edits.add_entry(data, "sources", named | citation.source)
    return data


def _citation(line: str, number: int) -> _Citation:
    item = _ITEM.fullmatch(line)
    written = (item[2] or item[4] or item[5]) if item else ""
    found = list(_LINK.finditer(written))
    if not item or len(found) > 1:
        fix = "Move the citations into sources by hand, or leave one list item with one link on each line."
        raise Unreadable("this line of the Citations section is not one citation", fix, Position(number, 1))
    if not found:
        return _Citation(item[1] or item[3], written, {"resource": written})
    link = found[0]
    title = " ".join(f"{written[: link.start()]}{link[1] or ''}{written[link.end() :]}".split()).strip(" -:")
    return _Citation(
        item[1] or item[3], written, {"resource": link[2] or link[3]} | ({"title": title} if title else {})
    )


def _markers(page: Document, ids: dict[str, str], section: range) -> list[Splice]:
    """Only the parser knows which `[1]` is in code, so each is first tried as a footnote."""
    matches = [m for m in _MARKER.finditer(page.text) if (m[1] or m[2]) in ids and m.start() not in section]
    trial = edits.apply(page.text.encode(), [Splice(m.start(), m.end(), f"[^{m[1] or m[2]}]") for m in matches])
    tried = documents.read(page.path, trial)
    real = {tried.line_starts[note.position.line] + note.position.column - 1 for note in tried.outline.footnotes}
    return [
        Splice(m.start(), m.end(), f"[^{ids[m[1] or m[2]]}]")
        for grown, m in enumerate(matches)
        if m.start() + grown in real
    ]
