"""Reduces a Markdown file to its own findings and to what other files need to know of it."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from okf.bundle import documents, edits, links, path_fields
from okf.bundle.documents import Document
from okf.check import ignores
from okf.check.findings import Finding
from okf.check.ignores import Ignore
from okf.concepts import keys
from okf.errors import START, ParseError, Position
from okf.util import clock
from okf.util.schema import dotted_path

# Between the parts of a target. No path has it.
SEPARATOR = "\0"
# In place of a field's name, for what was meant as a link and is not one.
NOT_A_LINK = "this is no link, because its target"


class Reference(NamedTuple):
    """A link or a path field that is not a URL."""

    path: str
    fragment: str
    written: str
    position: Position
    # The offsets of the target, where it can be replaced as it is.
    span: tuple[int, int] | None
    # The path field's name; empty for a link.
    field: str = ""
    from_root: str | None = None
    must_exist: bool = True


class DocumentChecks(NamedTuple):
    """The checks to run on each file, and the names of the rules whose findings are not wanted."""

    functions: Sequence[Callable[[Document], Iterable[Finding]]] = ()
    disabled: frozenset[str] = frozenset()


class ReadFailure(NamedTuple):
    """A parse error as plain values, which the cache can hold. `kind` is the name of its class."""

    kind: str
    message: str
    fix: str
    position: Position


class Summary(NamedTuple):
    """A brief one says that the file itself is clean, and has no positions. Only an exact one can give a finding."""

    # Where its links and path fields lead: a path, or a path, a fragment and the path from the root if there is one.
    targets: Sequence[str] = ()
    # None when the file cannot be read, so that links into it raise no second alarm.
    anchors: Sequence[str] | None = None
    # Empty for a file that is no concept.
    type: str = ""
    deprecated: bool = False
    stale_after: str | None = None
    # Its `x-okf-` keys.
    own_keys: Mapping[str, Any] | None = None
    is_exact: bool = False
    findings: Sequence[Finding] = ()
    references: Sequence[Reference] = ()
    stale_position: Position = START
    ignores: Sequence[Ignore] = ()
    error: ReadFailure | None = None

    @property
    def successor(self) -> Reference | None:
        """Where `superseded_by` leads."""
        return next((r for r in self.references if r.field == "superseded_by"), None) if self.references else None


def summarize(path: str, data: bytes, version: str, checks: DocumentChecks, *, exact: bool = False) -> Summary:
    return summarize_all({path: data}, version, checks, exact=exact)[0]


def summarize_all(
    files: Mapping[str, bytes], version: str, checks: DocumentChecks, *, exact: bool = False
) -> list[Summary]:
    """Each step is taken for all the files before the next, which keeps its code in the processor's cache."""
    skimmed = (
        []
        if exact
        else [document for document in documents.skim_all(files, version) if _can_be_brief(document, checks.disabled)]
    )
    for check in checks.functions:
        faulty = {
            document.path for document in skimmed for finding in check(document) if finding.rule not in checks.disabled
        }
        skimmed = [document for document in skimmed if document.path not in faulty] if faulty else skimmed
    with_fields = [(document, list(path_fields.find(document))) for document in skimmed]
    brief = {
        document.path: _outward(document, fields)
        for document, fields in with_fields
        if all(_is_plain(field, document) for field in fields)
    }
    return [brief.get(path) or _exactly(path, data, version, checks) for path, data in files.items()]


def _can_be_brief(document: Document, silenced: Container[str]) -> bool:
    """These are judged by lines, code blocks or comments, none of which a skimmed document has."""
    if document.name == "log.md" or document.type == path_fields.COMPUTATION or ignores.MARK in document.text:
        return False
    return document.name != "index.md" or "index-description" in silenced


def _is_plain(field: path_fields.PathField, document: Document) -> bool:
    """Whether the one thing that can be wrong with it is to lead nowhere."""
    has_space = " " in field.value and (document.version >= "0.3" or field.must_exist)
    return document.is_concept and field.keys != ("superseded_by",) and not has_space and "#" not in field.value


def _exactly(path: str, data: bytes, version: str, checks: DocumentChecks) -> Summary:
    try:
        document = documents.read(path, data, version)
    except ParseError as error:
        return Summary(is_exact=True, error=ReadFailure(type(error).__name__, error.message, error.fix, error.position))
    fields = list(path_fields.find(document))
    return _outward(document, fields)._replace(
        is_exact=True,
        findings=[
            finding for check in checks.functions for finding in check(document) if finding.rule not in checks.disabled
        ],
        references=list(_references(document, fields)),
        stale_position=document.fields.position(("stale_after",)),
        ignores=list(ignores.find(document)),
    )


def _outward(document: Document, fields: list[path_fields.PathField]) -> Summary:
    targets = []
    for link in document.outline.links:
        if link.used and (found := links.resolve(document.path, link.target)):
            targets.append(SEPARATOR.join(found) if found.fragment or SEPARATOR in found.path else found.path)
    for field in fields if document.is_concept else ():
        if field.must_exist and (found := links.resolve(document.path, field.value)):
            targets.append(SEPARATOR.join((*found, field.from_root)) if field.from_root else found.path)
    expiry = document.fields.text("stale_after") if document.is_concept else None
    stale_after = clock.parse_instant(expiry) if expiry else None
    return Summary(
        targets,
        document.outline.anchors(),
        document.type if document.is_concept else "",
        document.fields.get("status") == "deprecated",
        clock.format_utc(stale_after) if stale_after else None,
        keys.own_keys(document.fields.data) or None if keys.PREFIX in document.text else None,
    )


def _references(document: Document, fields: list[path_fields.PathField]) -> Iterator[Reference]:
    for link in document.outline.links:
        if link.used and (destination := links.resolve(document.path, link.target)):
            yield Reference(*destination, link.target, link.position, link.span)
    for link in document.outline.malformed_links:
        if destination := links.resolve(document.path, link.target):
            yield Reference(*destination, link.target, link.position, link.span, NOT_A_LINK, must_exist=False)
    for field in fields:
        if destination := links.resolve(document.path, field.value):
            position, span = document.fields.position(field.keys), edits.span_of(document.fields, field.keys)
            yield Reference(
                *destination, field.value, position, span, dotted_path(field.keys), field.from_root, field.must_exist
            )
