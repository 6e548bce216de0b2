"""Reduces a Markdown file to its own findings and to what other files need to know of it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from okf.bundle import documents, links
from okf.bundle.documents import Document
from okf.check.findings import DOCUMENT_CHECKS, Finding
from okf.check.rules import syntax
from okf.errors import Position, Unreadable
from okf.git.trees import Tree


class Reference(NamedTuple):
    """A link that stays inside the repository."""

    path: str
    fragment: str
    written: str
    position: Position


class Summary(NamedTuple):
    findings: Sequence[Finding]
    references: Sequence[Reference] = ()
    # None when the file cannot be read, so that links into it raise no second alarm.
    anchors: Sequence[str] | None = None


def summarize_all(tree: Tree, paths: Collection[str], version: str) -> dict[str, Summary]:
    wanted = list(paths)
    return {path: summarize(path, data, version) for path, data in zip(wanted, tree.read_each(wanted), strict=True)}


def summarize(path: str, data: bytes, version: str) -> Summary:
    try:
        document = documents.read(path, data, version)
    except Unreadable as error:
        return Summary([syntax.unreadable(path, error)])
    findings = [finding for check in DOCUMENT_CHECKS for finding in check(document)]
    return Summary(findings, _references(document), document.outline.anchors())


def _references(document: Document) -> list[Reference]:
    resolved = ((links.resolve(document.path, link.target), link) for link in document.outline.links if link.used)
    return [Reference(*destination, link.target, link.position) for destination, link in resolved if destination]
