"""Reduces a Markdown file to its own findings and to what other files need to know of it."""

from collections.abc import Collection, Container, Iterator, Sequence
from typing import NamedTuple

from okf import clock
from okf.bundle import documents, edits, links, path_fields
from okf.bundle.documents import Document
from okf.check import ignores
from okf.check.findings import DOCUMENT_CHECKS, Finding
from okf.check.ignores import Ignore
from okf.check.rules import syntax
from okf.errors import Position, Unreadable
from okf.git.trees import Tree
from okf.schema import dotted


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


class Summary(NamedTuple):
    findings: Sequence[Finding]
    references: Sequence[Reference] = ()
    # None when the file cannot be read, so that links into it raise no second alarm.
    anchors: Sequence[str] | None = None
    # Empty for a file that is no concept.
    type: str = ""
    deprecated: bool = False
    # Where `superseded_by` leads.
    successor: Reference | None = None
    stale_after: tuple[str, Position] | None = None
    ignores: Sequence[Ignore] = ()


def summarize_all(tree: Tree, paths: Collection[str], version: str, silenced: frozenset[str]) -> dict[str, Summary]:
    wanted = list(paths)
    return {
        path: summarize(path, data, version, silenced)
        for path, data in zip(wanted, tree.read_each(wanted), strict=True)
    }


def summarize(path: str, data: bytes, version: str, silenced: Container[str] = ()) -> Summary:
    try:
        document = documents.read(path, data, version)
    except Unreadable as error:
        return Summary([syntax.unreadable(path, error)])
    fields, references = document.fields, list(_references(document))
    stale_after = clock.parse_instant(fields.text("stale_after") or "") if document.is_concept else None
    return Summary(
        [finding for check in DOCUMENT_CHECKS for finding in check(document) if finding.rule not in silenced],
        references,
        document.outline.anchors(),
        document.type if document.is_concept else "",
        fields.get("status") == "deprecated",
        next((reference for reference in references if reference.field == "superseded_by"), None),
        (clock.stamp(stale_after), fields.position(("stale_after",))) if stale_after else None,
        list(ignores.find(document)),
    )


def _references(document: Document) -> Iterator[Reference]:
    for link in document.outline.links:
        if link.used and (destination := links.resolve(document.path, link.target)):
            yield Reference(*destination, link.target, link.position, link.span)
    for field in path_fields.find(document):
        if destination := links.resolve(document.path, field.value):
            position, span = document.fields.position(field.keys), edits.span_of(document.fields, field.keys)
            yield Reference(
                *destination, field.value, position, span, dotted(field.keys), field.from_root, field.must_exist
            )
