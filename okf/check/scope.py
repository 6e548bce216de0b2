"""Which files a change can have affected, so that the cost of a check follows the change."""

from collections.abc import Iterator

from okf.bundle import documents
from okf.check.context import Diff, Scope
from okf.check.summaries import DocumentChecks, summarize
from okf.git.diff import Comparison
from okf.path_types import BundlePath
from okf.project import config, layout
from okf.project.model import Project
from okf.records import store
from okf.trees import Tree


def scope_of_change(project: Project, tree: Tree, comparison: Comparison, change: Diff) -> Scope:
    if any(
        project.paths.project_in_repo + path in comparison.touched
        for path in (config.FILE_NAME, *project.config.types.values())
    ):
        return Scope()
    return Scope(_documents(project, tree, comparison, change), _records(tree, change))


def _documents(project: Project, tree: Tree, comparison: Comparison, change: Diff) -> set[BundlePath] | None:
    # A link from any file may lead to one that has gone, in the bundle or outside it.
    if any(
        delta.new is None or (delta.was_file and not delta.is_file)
        for base in comparison.bases
        for delta in base.deltas.values()
    ):
        return None
    if "index.md" in change.touched and any(
        documents.version_of(p.tree) != documents.version_of(tree) for p in change.parents
    ):
        return None
    if any(_changed_for_others(project, tree, change)):
        return None
    pages = (path for path in change.touched if project.paths.is_page(path) and not layout.is_journal(path))
    return change.touched | {index for path in pages for index in _indexes_above(path)}


def _changed_for_others(project: Project, tree: Tree, change: Diff) -> Iterator[bool]:
    """Whether each edited file has lost a heading, or changed in another way that other files depend on."""
    for parent in change.parents:
        for path, delta in parent.deltas.items():
            if delta.old and delta.was_file and project.paths.is_page(path):
                # With no checks, since only what the file shows to others matters here.
                old = project.git.objects.data_of(delta.old) or b""
                before = summarize(path, old, documents.DEFAULT_VERSION, DocumentChecks())
                after = summarize(path, tree.read(path) or b"", documents.DEFAULT_VERSION, DocumentChecks())
                lost = before.anchors is None or (
                    after.anchors is not None and not set(before.anchors) <= set(after.anchors)
                )
                yield lost or (bool(before.type), before.successor) != (bool(after.type), after.successor)


def _indexes_above(path: str) -> Iterator[BundlePath]:
    while path:
        path = path.rpartition("/")[0]
        yield BundlePath(f"{path}/index.md" if path else "index.md")


def _records(tree: Tree, change: Diff) -> set[BundlePath] | None:
    for parent in change.parents:
        for path, delta in parent.deltas.items():
            if (delta.old and path.startswith(layout.IMMUTABLE)) or (
                not delta.is_file and path.startswith("journals/")
            ):
                return None
    added = {path for path in change.touched if layout.is_yaml_update(path) and tree.has(path)}
    # A retraction can bring back any earlier version, and with it a conflict.
    return None if added and any(record.retracts for record in store.read_valid(tree, added)) else added
