"""Work out the edits for `okf migrate --okf-version`, which brings a bundle up to a later version of OKF."""

import re
from dataclasses import replace

from okf.bundle import documents, edits, index_files, path_fields, references
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.writer import code_fence
from okf.bundle.spec import comment_out_frontmatter, computation_blocks, has_legacy_timestamp
from okf.bundle.yaml.values import YamlDocument
from okf.editing.changeset import ChangeSet
from okf.editing.pages import list_editable, read_page, stop_if_unreadable
from okf.editing.upgrade_citations import convert_citations
from okf.errors import Notice, ParseError, Refusal
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.trees import Tree

# OKF 0.1 did not record who wrote a concept, and 0.2 requires it.
UNKNOWN_AUTHOR = "process:unknown"


def upgrade(project: Project, version: str) -> ChangeSet:
    """Convert the bundle's files to OKF `version`, and declare that version in the root index file.

    Leftovers from 0.1 are converted whichever version the bundle declares.
    """
    changes = ChangeSet(project)
    tree = changes.tree
    declared = documents.declared_version(tree) or documents.DEFAULT_VERSION
    if declared not in documents.KNOWN_VERSIONS or declared > version:
        raise Refusal(
            f"the bundle declares OKF {declared}, which cannot be migrated to {version}",
            "Migration only goes forward, from a version that okf knows.",
        )
    paths = list_editable(project, tree)
    if not paths:
        raise Refusal("there is no Markdown file here to migrate", "Go to the bundle's folder.")
    leaves_0_2 = declared < "0.3" <= version
    for path in paths:
        original, page = read_page(project, tree, path, documents.DEFAULT_VERSION)
        data = original
        with stop_if_unreadable(project, path):
            if page.is_concept:
                data = _convert_from_0_1(changes, path, page, data)
            if leaves_0_2:
                data = _convert_from_0_2(tree, page if data == original else documents.read(path, data), data)
        changes.write_in_bundle(path, data)
    # The version is written last, so that an interrupted run is simply run again.
    root = BundlePath("index.md")
    with stop_if_unreadable(project, root):
        changes.write_in_bundle(root, edits.set_field(tree.read(root) or b"# Contents\n", ("okf_version",), version))
    if leaves_0_2:
        changes.notices.append(
            Notice("in OKF 0.3 a verification older than the content no longer counts", "`okf validate` lists any.")
        )
    return changes


def _convert_from_0_1(changes: ChangeSet, path: BundlePath, page: Document, data: bytes) -> bytes:
    """Convert a concept's citations and timestamp. Citations that cannot be converted stay, with a notice."""
    try:
        data = convert_citations(page, data)
    except ParseError as error:
        problem = error.describe(changes.project.display_path(path))
        changes.notices.append(Notice(f"left as it is: {problem}", error.fix))
    if has_legacy_timestamp(page):
        data = _convert_timestamp(documents.read(path, data).fields, data)
    return data


def _convert_timestamp(fields: YamlDocument, data: bytes) -> bytes:
    """Turn `timestamp` into `generated.at`."""
    timestamp = fields.text("timestamp")
    if "generated" not in fields.data and fields.spans["timestamp",].style in ("plain", "'", '"'):
        return _convert_timestamp_in_place(fields, data)
    if fields.get("generated", "at") not in (None, timestamp):
        # Two different times: the old one stays, under a name that no version of OKF will read.
        return edits.apply(data, edits.rename_key(fields, "timestamp", "x-okf-timestamp"))
    if not fields.get("generated"):
        data = edits.set_field(data, ("generated",), {"by": UNKNOWN_AUTHOR})
    data = edits.set_field(data, ("generated", "at"), timestamp)
    return edits.remove_field(data, "timestamp")


def _convert_timestamp_in_place(fields: YamlDocument, data: bytes) -> bytes:
    """Rewrite the `timestamp` line as a `generated` line that keeps its place, its quoting and its comment."""
    span = fields.spans["timestamp",]
    as_written = fields.source[span.start : span.end]
    splices = [
        *edits.rename_key(fields, "timestamp", "generated"),
        Splice(span.start, span.end, f'{{ by: "{UNKNOWN_AUTHOR}", at: {as_written} }}'),
    ]
    expected: dict[str, object] = {}
    for key, value in fields.data.items():
        if key == "timestamp":
            expected["generated"] = {"by": UNKNOWN_AUTHOR, "at": fields.text("timestamp")}
        else:
            expected[key] = value
    return edits.verify_edit(edits.apply(data, splices), expected, ("timestamp",))


def _convert_from_0_2(tree: Tree, page: Document, data: bytes) -> bytes:
    """Convert what 0.3 no longer allows: a log's frontmatter, an indented computation, and bare paths from the root."""
    if page.name == "log.md" and page.has_frontmatter:
        splices = comment_out_frontmatter(page)
        if not splices:
            raise ParseError("OKF 0.3 allows a log no frontmatter, and this one cannot become a comment", "Remove it.")
        return edits.apply(data, splices)
    if page.type == path_fields.COMPUTATION:
        data = edits.apply(data, _fence_computation(page))
    rooted = {
        reference.keys: f"/{reference.target}"
        for reference in references.find(page)
        if reference.from_root and not tree.exists(reference.path) and tree.exists(reference.from_root)
    }
    return edits.replace_fields(data, rooted)


def _fence_computation(page: Document) -> list[Splice]:
    """Return the edit that fences an indented computation. OKF 0.2 accepted either kind of code block."""
    heading, blocks = computation_blocks(page)
    if not blocks:
        return []
    block = blocks[0]
    heading_in_0_3, _ = computation_blocks(replace(page, version="0.3"))
    if heading_in_0_3 != heading or (not block.fenced and block.is_nested):
        fix = "Make it the only fenced block under the only Computation heading."
        raise ParseError("OKF 0.3 would not find this computation", fix, block.position)
    if block.fenced:
        return []
    lines = range(block.position.line, block.last_line + 1)
    code = "".join(re.sub("^(?: {1,4}|\t)", "", index_files.line_of(page, line)) for line in lines)
    return [Splice(page.line_starts[lines.start], page.line_starts[lines.stop], code_fence("", code) + "\n")]
