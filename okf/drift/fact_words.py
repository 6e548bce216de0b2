"""Splits a Markdown file into the words that the lost-fact check counts, however its lines are wrapped."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from okf.bundle import documents, edits, frontmatter, index_files, links, path_fields
from okf.bundle.documents import Document
from okf.bundle.markdown.outline import Outline
from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError
from okf.util import text
from okf.util.regex import lazy_compile

# What a word carries: nothing, part of a fact, a whole one (a number, a path or code), or a negation.
NOTHING, SOFT, HARD, NEGATION = range(4)
SOFT_LETTERS = 6
NOT = "not"

_NEGATIONS = frozenset({"not", "never", "no", "nor", "neither", "none", "nothing", "without"})
_CONTRACTIONS = {"can": "can", "won": "will", "shan": "shall"}
# A number, a contraction, one Chinese or Japanese character, or a run of letters.
_WORD = lazy_compile(
    r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+(?:\.[0-9]+)*|[A-Za-z]++['\u2019]t\b|[\u3041-\u9fff]|[^\W\d_\u3041-\u9fff]+"
)
_CODE_SPAN = lazy_compile(r"(?<!`)(`++)((?:[^`\n]|\n(?![ \t>]*\n)|(?!\1(?!`))`++){1,2000}?)\1(?!`)")
_CHUNK = lazy_compile(r"(?:[^\s|`*\"()\[\]<>,;]|(?<=[0-9]),(?=[0-9]))+")
_PATH_OR_CODE = lazy_compile(
    r"^(?:~|\.{1,2})?/\w|\w/\W*$|/.*/|[^\W\d]\w\.[a-z][a-z0-9]{1,4}\b|^\.[a-z]|[^\W_]_+[^\W_]|^--[a-z]"
)
_LIST_MARKER = lazy_compile(r"^[ \t>]*[0-9]{1,9}[.)](?=[ \t])", re.MULTILINE)
_TABLE_HEADER = lazy_compile(r"^.*\|.*(?=\n[ \t>]*\|?[ :]*-[-:| ]*$)", re.MULTILINE)
_FENCE = lazy_compile(r"^[ \t>]*(?:```|~~~).*", re.MULTILINE)
_FOOTNOTE = lazy_compile(r"\[\^[^\]\s]++\]")
# Some tools wrap at a hyphen even in a link's target. That breaks the link, but loses no fact.
_WRAPPED_TARGET = lazy_compile(r"\]\(((?:[^\s()]*-\n)+[^\s()]+)\)")
_KEY = lazy_compile(r"^[ \t-]*[\w-]+:(?=\s)", re.MULTILINE)
# The fields that say something of the subject. The others change whenever the concept is edited, checked or moved.
_BOOKKEEPING = lazy_compile(
    r"^(?:type|status|generated|verified|timestamp|stale_after|superseded_by|author|clineflow|okf_version|x-okf-[\w-]+):"
    r".*(?:\n[ \t-].*)*",
    re.MULTILINE,
)


class Word(NamedTuple):
    key: str
    carries: int
    line: int
    # As a reader would name it: the whole path, for one part of it.
    shown: str


def words_of(path: str, source: str, is_gone: Callable[[str], bool]) -> list[Word]:
    """A link counts as the name of the file that it leads to, unless that file `is_gone`, as after a move."""
    document, lines = _read(path, source), text.Lines(source)
    # For each character: 0 as it reads, 1 in code, 2 counted but never a fact, 3 not counted.
    roles = bytearray(len(source))

    def mark(start: int, end: int, role: int) -> None:
        roles[start:end] = bytes([role]) * (end - start)

    found = {}
    for start, end, role in _regions(document):
        mark(start, end, role)
    for (start, end), target, places in _local_links(document):
        is_counted = roles[start] != 3 and not any(map(is_gone, places))
        mark(start, end, 3)
        if is_counted and (name := _link_name(places[0], target)):
            found[start] = [Word(f"]({name})", HARD, lines.position(start).line, target)]
    for chunk in _CHUNK.finditer(source):
        is_code = bool(_PATH_OR_CODE.search(chunk[0][:300]))
        for match in _WORD.finditer(source, *chunk.span()):
            if (role := roles[match.start()]) != 3:
                shown = chunk[0].rstrip(".:!?") if is_code or role == 1 or match[0][0].isdigit() else match[0]
                carried = _carried(match[0], is_code or role == 1)
                line = lines.position(match.start()).line
                found[match.start()] = [
                    Word(key, NOTHING if role == 2 else carries, line, shown) for key, carries in carried
                ]
    for span in _CODE_SPAN.finditer(source):
        if roles[span.start(2)] == 1 and span[2].strip() and not _WORD.search(span[2]):
            found[span.start()] = [Word("".join(span[2].split()), HARD, lines.position(span.start()).line, span[0])]
    return [word for start in sorted(found) for word in found[start]]


def _carried(written: str, is_code: bool) -> list[tuple[str, int]]:
    word = text.nfc(written).casefold().replace("\u2019", "'")
    if word == "cannot" or word.endswith("n't"):
        verb = "can" if word == "cannot" else _CONTRACTIONS.get(word[:-2], word[:-3])
        return [(verb, NOTHING), (NOT, NEGATION)]
    if word in _NEGATIONS:
        return [(NOT, HARD if is_code else NEGATION)]
    if is_code or word[0].isdigit():
        return [(word.replace(",", ""), HARD)]
    return [(word, SOFT if len(word) >= SOFT_LETTERS or "\u3400" <= word <= "\u9fff" else NOTHING)]


def _read(path: str, source: str) -> Document:
    try:
        return documents.read(path, source.encode())
    except ParseError:
        return Document(
            path, documents.DEFAULT_VERSION, source, False, YamlDocument(source, {}), Outline((), (), (), (), ())
        )


def _regions(document: Document) -> Iterator[tuple[int, int, int]]:
    """Later ones override earlier ones."""
    source, starts, outline = document.text, document.line_starts, document.outline
    header = frontmatter.locate(source) if document.has_frontmatter else None
    blocks = [(starts[b.position.line], starts[min(b.last_line + 1, len(starts) - 1)]) for b in outline.code_blocks]
    for start, end in zip(
        [0, *(end for _, end in blocks)], [*(start for start, _ in blocks), len(source)], strict=True
    ):
        for pattern, role in ((_CODE_SPAN, 1), (_LIST_MARKER, 2), (_TABLE_HEADER, 2), (_FOOTNOTE, 3)):
            yield from ((*match.span(), role) for match in pattern.finditer(source, start, end))
    for start, end in blocks:
        yield start, end, 1
        yield from ((*match.span(), 2) for match in _FENCE.finditer(source, start, end))
    for heading in outline.headings:
        yield starts[heading.position.line], starts[heading.position.line + 1], 2
    for comment in (html for html in outline.html if html.text.startswith("<!--")):
        start = starts[comment.position.line] + comment.position.column - 1
        yield start, source.find("-->", start) if "-->" in comment.text else start, 2
    for pattern in (_KEY, _BOOKKEEPING) if header else ():
        yield from ((*match.span(), 3) for match in pattern.finditer(source, 0, header.end if header else 0))
    if document.name == "index.md" and index_files.BEGIN in source and index_files.END in source:
        yield source.index(index_files.BEGIN), max(source.index(index_files.END), source.index(index_files.BEGIN)), 3


def _local_links(document: Document) -> Iterator[tuple[tuple[int, int], str, list[str]]]:
    """Where each is written, what it says, and the places that it may mean."""
    for link in document.outline.links:
        if link.span and link.target and (destination := links.resolve(document.path, link.target)):
            yield link.span, link.target, [destination.path]
    for match in _WRAPPED_TARGET.finditer(document.text):
        if destination := links.resolve(document.path, target := match[1].replace("\n", "")):
            yield match.span(1), target, [destination.path]
    for field in path_fields.find(document):
        span, destination = edits.span_of(document.fields, field.keys), links.resolve(document.path, field.value)
        if span and destination and field.must_exist:
            yield span, field.value, [destination.path, *filter(None, [field.from_root])]


def _link_name(place: str, target: str) -> str:
    """The same from whichever folder the link is written. A link within the file is only a way to a heading."""
    return "" if target.startswith("#") else posixpath.basename(place)
