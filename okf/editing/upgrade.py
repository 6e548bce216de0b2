"""`migrate --okf-version`: brings a bundle's concepts up to a later version of OKF."""

import re
from collections.abc import Iterator
from dataclasses import replace

from okf.bundle import documents, edits, index_files, links, path_fields
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.spec import comment_out_frontmatter, computation_blocks, has_legacy_timestamp
from okf.editing import upgrade_citations
from okf.editing.changeset import ChangeSet
from okf.editing.pages import list_editable, read_page, stop_if_unreadable
from okf.errors import Notice, ParseError, Refusal
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.trees import Tree

# OKF 0.1 did not record who wrote a concept, and 0.2 requires it.
UNKNOWN_AUTHOR = "process:unknown"


def upgrade(project: Project, version: str) -> ChangeSet:
    """What 0.1 left behind is converted whichever version the bundle declares."""
    changes = ChangeSet(project)
    tree = changes.tree
    declared = documents.declared_version(tree) or documents.DEFAULT_VERSION
    if declared not in documents.KNOWN_VERSIONS or declared > version:
        raise Refusal(
            f"the bundle declares OKF {declared}, which cannot be migrated to {version}",
            "Migration only goes forward, from a version that okf knows.",
        )
    pages = list_editable(project, tree)
    if not pages:
        raise Refusal("there is no Markdown file here to migrate", "Go to the bundle's folder.")
    for path in pages:
        original, page = read_page(project, tree, path, documents.DEFAULT_VERSION)
        data = original
        with stop_if_unreadable(project, path):
            if page.is_concept:
                data = _from_0_1(project, page, data, changes.notices)
            if version >= "0.3" and declared < "0.3":
                data = _from_0_2(tree, documents.read(path, data) if data != original else page, data)
        changes.write_in_bundle(path, data)
    # Last, so that an interrupted run is simply run again.
    root = BundlePath("index.md")
    with stop_if_unreadable(project, root):
        changes.write_in_bundle(root, edits.set_field(tree.read(root) or b"# Contents\n", ("okf_version",), version))
    if version >= "0.3" and declared < "0.3":
        changes.notices.append(
            Notice("in OKF 0.3 a verification older than the content no longer counts", "`okf validate` lists any.")
        )
    return changes


def _from_0_1(project: Project, page: Document, data: bytes, notices: list[Notice]) -> bytes:
    try:
        data = upgrade_citations.convert_citations(page, data)
    except ParseError as error:
        notices.append(
            Notice(f"left as it is: {error.describe(project.display_path(BundlePath(page.path)))}", error.fix)
        )
    if not has_legacy_timestamp(page):
        return data
    fields = documents.read(page.path, data).fields
    written, spot = fields.text("timestamp"), fields.spans["timestamp",]
    if "generated" not in fields.data and spot.style in ("plain", "'", '"'):
        # The line keeps its place, its quoting and its comment.
        value = fields.source[spot.start : spot.end]
        splices = [
            *edits.rename_key(fields, "timestamp", "generated"),
            Splice(spot.start, spot.end, f'{{ by: "{UNKNOWN_AUTHOR}", at: {value} }}'),
        ]
        renamed = {"generated": {"by": UNKNOWN_AUTHOR, "at": written}}
        expected = {
            key: item
            for name, old in fields.data.items()
            for key, item in (renamed if name == "timestamp" else {name: old}).items()
        }
        return edits.verify_edit(edits.apply(data, splices), expected, ("timestamp",))
    if fields.get("generated", "at") not in (None, written):
        # Two different times: the old one stays, under a name that no version of OKF will read.
        return edits.apply(data, edits.rename_key(fields, "timestamp", "x-okf-timestamp"))
    if not fields.get("generated"):
        data = edits.set_field(data, ("generated",), {"by": UNKNOWN_AUTHOR})
    return edits.remove_field(edits.set_field(data, ("generated", "at"), written), "timestamp")


def _from_0_2(tree: Tree, page: Document, data: bytes) -> bytes:
    if page.name == "log.md" and page.has_frontmatter:
        if not comment_out_frontmatter(page):
            raise ParseError("OKF 0.3 allows a log no frontmatter, and this one cannot become a comment", "Remove it.")
        return edits.apply(data, comment_out_frontmatter(page))
    data = edits.apply(data, list(_fenced_computation(page)))
    for field in path_fields.find(page):
        near = links.resolve(page.path, field.value)
        if near and field.from_root and not tree.exists(near.path) and tree.exists(field.from_root):
            data = edits.set_field(data, field.keys, f"/{field.value}")
    return data


def _fenced_computation(page: Document) -> Iterator[Splice]:
    """0.2 took an indented code block for the computation too."""
    blocks = computation_blocks(page)[1] if page.type == path_fields.COMPUTATION else []
    heading = computation_blocks(replace(page, version="0.3"))[0]
    if blocks and (heading != computation_blocks(page)[0] or (not blocks[0].fenced and blocks[0].is_nested)):
        fix = "Make it the only fenced block under the only Computation heading."
        raise ParseError("OKF 0.3 would not find this computation", fix, blocks[0].position)
    if blocks and not blocks[0].fenced:
        lines = range(blocks[0].position.line, blocks[0].last_line + 1)
        code = "".join(re.sub("^(?: {1,4}|\t)", "", index_files.line_of(page, line)) for line in lines).rstrip("\n")
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        yield Splice(page.line_starts[lines.start], page.line_starts[lines.stop], f"{fence}\n{code}\n{fence}\n")
