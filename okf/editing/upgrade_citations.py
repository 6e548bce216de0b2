"""Turn OKF 0.1's `# Citations` list into `sources` in the frontmatter, and markers such as `[1]` into footnotes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from okf.bundle import documents, edits, index_files
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.outline import parse_markdown
from okf.bundle.spec import citations_heading
from okf.errors import ParseError, Position
from okf.util.regex import lazy_compile

# A line of the list: `[1] text` with or without a bullet, `1. text`, or `- text`.
_ITEM = lazy_compile(
    r"(?:[*+-] +)?\[(?P<label>[0-9]{1,4})\](?![(:]) *(?P<labelled>\S.*)"
    r"|(?P<ordinal>[0-9]{1,4})[.)] +(?P<numbered>\S.*)"
    r"|[*+-] +(?P<bulleted>\S.*)"
)
_URL = lazy_compile(r"https?://[^\s<>]*[^\s<>.,;:]")
_MARKER = lazy_compile(r"(?<!\\)\[([0-9]{1,4})\](?!\()")
# After one of these, `[1]` may be a subscript, a value or the label of a reference link.
_AMBIGUOUS_LEAD = lazy_compile(r"(?:\w|=|[^0-9]\])$")
# What would be read as markup and vanish: the `!` that hides an image's text, and `*`, `_` or `~` inside a word or a
# path. Code, escapes and URLs in angle brackets come first, since nothing in them is markup.
_HIDDEN_TEXT = lazy_compile(
    r"(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)|\\.|<[^\s<>]++>|(?P<image>!(?=\[))"
    r"|(?:(?<=[^\W_])|(?<=[/=]))(?P<marks>[*_~]++)(?=[^\W_]|/|\.[^\W_])"
)
_WORD = lazy_compile(r"[^\W_]+")
_ENTITY = lazy_compile(r"&#?\w+;")
_BRACKETED = lazy_compile(r"\[([^\]\[]++)\]")
_DEFINITION = lazy_compile(r"(?m)^ {0,3}\[([^\]\[]++)\]:")
_NOTES_HEADING = "Source notes"
_BY_HAND = "Move the citations into sources by hand."


class _Citation(NamedTuple):
    # Empty for an item that has only a bullet.
    number: str
    # The item's Markdown, without its number or bullet.
    written: str
    # Its entry in `sources`.
    source: dict[str, str]
    # Whether that entry says all that the item does. It has no place for an image, or for the title of a link.
    is_whole: bool


def convert_citations(page: Document, data: bytes) -> bytes:
    """Return `data`, the bytes of `page`, with its Citations section converted.

    Raise `ParseError` for a section that holds anything but one citation a line, so that no word is lost. A citation
    that says more than `sources` can hold also stays in the body: as a footnote, or else under a heading of its own.
    """
    heading = citations_heading(page)
    if heading is None:
        return data
    if heading.is_nested or _WORD.findall(index_files.line_of(page, heading.position.line)) != ["Citations"]:
        raise ParseError("the Citations heading holds more than that word", _BY_HAND, heading.position)
    section = page.section(heading)
    # An underlined heading takes up the first line of its section.
    lines = section if heading.is_atx else section[1:]
    citations = [
        _parse_citation(written, line) for line in lines if (written := index_files.line_of(page, line).strip())
    ]
    start = page.line_starts[heading.position.line]
    end = page.line_starts[section.stop]
    ids = _choose_ids(page, citations)
    markers = _convert_markers(page, ids, range(start, end))

    replacement = _what_stays(page, heading.level, citations, ids, markers, range(start, end))
    is_last_section = end >= len(page.text)
    if replacement and not is_last_section:
        replacement += "\n"
    elif not replacement and is_last_section and page.text[:start].endswith("\n\n"):
        start -= 1  # Or the file would end in a blank line.
    data = edits.apply(data, [*markers, Splice(start, end, replacement)])

    sources = [
        ({"id": ids[citation.number]} if citation.number in ids else {}) | citation.source for citation in citations
    ]
    return edits.add_entries(data, "sources", sources)


def _what_stays(
    page: Document,
    level: int,
    citations: Sequence[_Citation],
    ids: Mapping[str, str],
    markers: Sequence[Splice],
    section: range,
) -> str:
    """Return the text that takes the section's place.

    That is a footnote definition for each citation that the text refers to, and a list of the others that cannot go.
    """
    used = {splice.replacement for splice in markers}
    rest = page.text[: section.start] + page.text[section.stop :]
    # A number that got no id, and that the text may refer to, would be left with nothing to explain it.
    unconverted = set(_MARKER.findall(rest)) - ids.keys()
    labels = {label.casefold() for label in _DEFINITION.findall(rest)}
    definitions, notes = [], []
    for citation in citations:
        has_reference_link = any(label.casefold() in labels for label in _BRACKETED.findall(citation.written))
        if citation.number in ids and (footnote := f"[^{ids[citation.number]}]") in used:
            definitions.append(f"{footnote}: {citation.written}\n")
        elif not citation.is_whole or has_reference_link or citation.number in unconverted:
            notes.append(
                f"* [{citation.number}] {citation.written}\n" if citation.number else f"* {citation.written}\n"
            )
    parts = [f"{'#' * level} {_NOTES_HEADING}\n", "".join(notes)] if notes else []
    return "\n".join(filter(None, [*parts, "".join(definitions)]))


def _choose_ids(page: Document, citations: Sequence[_Citation]) -> dict[str, str]:
    """Return a source id for each number that the list has once, unless the page already uses that id."""
    taken = {page.fields.text(*keys, "id") for keys, _ in page.entries("sources")}
    taken |= {footnote.label for footnote in page.outline.footnotes}
    counts = Counter(citation.number for citation in citations if citation.number)
    ids = {number: f"citation-{number}" for number, count in counts.items() if count == 1}
    return {number: source_id for number, source_id in ids.items() if source_id not in taken}


def _parse_citation(line: str, line_number: int) -> _Citation:
    item = _ITEM.fullmatch(line)
    if not item:
        raise _not_one_citation(line_number)
    written = item["labelled"] or item["numbered"] or item["bulleted"]
    # Parsed as a heading, so that the parser gives both its links and its words without their markup. The full stop
    # keeps a final `#` or `{#id}` from counting as the heading's own.
    outline = parse_markdown(f"# {_HIDDEN_TEXT.sub(_show_text, written)} .")
    words = outline.headings[0].text.removesuffix(".").strip()
    targets = [link.target for link in outline.links] or [_trim_parentheses(url) for url in _URL.findall(words)]
    has_other_markup = "][" in words or "](" in words or outline.html or outline.footnotes
    if len(targets) > 1 or has_other_markup or not re.search(r"\w", words):
        raise _not_one_citation(line_number)
    if not targets:
        source = {"resource": words}
    else:
        source = {"resource": targets[0].replace(" ", "%20")}
        if words != targets[0]:
            source["title"] = words
    kept_words = set(_WORD.findall(" ".join([*targets, *source.values()])))
    has_all_words = kept_words.issuperset(_WORD.findall(_ENTITY.sub(" ", written)))
    is_whole = has_all_words and "![" not in written and "~~" not in written
    return _Citation(item["label"] or item["ordinal"] or "", written, source, is_whole)


def _show_text(match: re.Match[str]) -> str:
    """Rewrite a match of `_HIDDEN_TEXT` so that the parser keeps its text."""
    if match["image"]:
        return ""
    return "".join(f"\\{mark}" for mark in match["marks"]) if match["marks"] else match[0]


def _not_one_citation(line_number: int) -> ParseError:
    fix = f"{_BY_HAND} Or leave one list item with one link on each line."
    return ParseError("this line of the Citations section is not one citation", fix, Position(line_number, 1))


def _trim_parentheses(url: str) -> str:
    """Take off the closing parentheses that belong to the sentence around a bare URL."""
    unopened = url.count(")") - url.count("(")
    return url[: max(len(url.rstrip(")")), len(url) - unopened)]


def _convert_markers(page: Document, ids: Mapping[str, str], section: range) -> list[Splice]:
    """Return the edits that turn each `[1]` outside the offsets in `section` into a footnote.

    Only the parser knows which markers are in code, so the page is first parsed with all of them as footnotes.
    """
    matches = [match for match in _MARKER.finditer(page.text) if match[1] in ids and match.start() not in section]
    as_footnotes = [Splice(match.start(), match.end(), f"[^{match[1]}]") for match in matches]
    trial = documents.read(page.path, edits.apply(page.text.encode(), as_footnotes))
    by_offset = {
        trial.line_starts[footnote.position.line] + footnote.position.column - 1: footnote
        for footnote in trial.outline.footnotes
    }
    splices = []
    # In the trial, each earlier marker has gained a `^`.
    for shift, match in enumerate(matches):
        footnote = by_offset.get(match.start() + shift)
        if footnote is None:
            continue
        lead = page.text[max(match.start() - 2, 0) : match.start()].replace("\n", " ")
        if footnote.is_definition or _AMBIGUOUS_LEAD.search(lead):
            raise ParseError(f"{match[0]} may or may not be a citation", _BY_HAND, Position(footnote.position.line, 1))
        splices.append(Splice(match.start(), match.end(), f"[^{ids[match[1]]}]"))
    return splices
