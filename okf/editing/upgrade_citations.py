"""Turns OKF 0.1's `# Citations` list into `sources`, and the numbers that cite it into footnotes."""

import re
from typing import NamedTuple

from okf.bundle import documents, edits, index_files
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown import parser
from okf.bundle.spec import citations_heading
from okf.errors import ParseError, Position
from okf.util.regex import lazy_compile

_ITEM = lazy_compile(r"(?:[*+-] +)?\[([0-9]{1,4})\](?![(:]) *(\S.*)|([0-9]{1,4})[.)] +(\S.*)|[*+-] +(\S.*)")
_URL = lazy_compile(r"https?://[^\s<>]*[^\s<>.,;:]")
_MARKER = lazy_compile(r"(?<!\\)\[([0-9]{1,4})\](?!\()")
_BY_HAND = "Move the citations into sources by hand."


class _Citation(NamedTuple):
    number: str | None
    written: str
    source: dict[str, str]


def convert_citations(page: Document, data: bytes) -> bytes:
    """Raises `Unreadable` for a section that holds anything but one citation a line, so that no word is lost."""
    heading = citations_heading(page)
    if heading is None:
        return data
    section = page.section(heading)
    lines = ((line, index_files.line_of(page, line).strip()) for line in section[not heading.is_atx :])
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
    # As a heading, so that the parser gives both its links and its words without their markup.
    outline = parser.parse_markdown(f"# {written or line}")
    words = outline.headings[0].text
    bare = [] if outline.links else [_balanced(url) for url in _URL.findall(words)]
    targets = [*(link.target for link in outline.links), *bare]
    if (
        not item
        or len(targets) > 1
        or not re.search(r"\w", words)
        or "][" in words
        or outline.html
        or outline.footnotes
    ):
        fix = f"{_BY_HAND} Or leave one list item with one link on each line."
        raise ParseError("this line of the Citations section is not one citation", fix, Position(number, 1))
    if not targets:
        return _Citation(item[1] or item[3], written, {"resource": words})
    title = {} if words == targets[0] else {"title": words}
    return _Citation(item[1] or item[3], written, {"resource": targets[0].replace(" ", "%20"), **title})


def _balanced(url: str) -> str:
    while url.endswith(")") and url.count(")") > url.count("("):
        url = url[:-1]
    return url


def _markers(page: Document, ids: dict[str, str], section: range) -> list[Splice]:
    """Only the parser knows which `[1]` is in code, so each is first tried as a footnote."""
    matches = [match for match in _MARKER.finditer(page.text) if match[1] in ids and match.start() not in section]
    tried = documents.read(
        page.path, edits.apply(page.text.encode(), [Splice(m.start(), m.end(), f"[^{m[1]}]") for m in matches])
    )
    real = {tried.line_starts[note.position.line] + note.position.column - 1: note for note in tried.outline.footnotes}
    splices = []
    for grown, match in enumerate(matches):
        if note := real.get(match.start() + grown):
            if note.is_definition or re.search(
                r"(?:\w|=|[^0-9]\])$", page.text[max(match.start() - 2, 0) : match.start()].replace("\n", " ")
            ):
                raise ParseError(f"{match[0]} may or may not be a citation", _BY_HAND, Position(note.position.line, 1))
            splices.append(Splice(match.start(), match.end(), f"[^{ids[match[1]]}]"))
    return splices
