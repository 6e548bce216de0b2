"""Work out which files a change can have affected, so that a small change is quick to check."""

from okf.bundle import documents
from okf.bundle.index_files import folders_above
from okf.check.context import Diff, Scope
from okf.check.summaries import DocumentChecks, Summary, summarize
from okf.git.diff import Comparison
from okf.path_types import BundlePath, ProjectPath
from okf.project import config, layout
from okf.records import store


def scope_of_change(diff: Diff) -> Scope:
    """Return the documents and records in which the change can have caused a finding."""
    project = diff.project
    settings_files = (config.FILE_NAME, *project.config.types.values())
    if any(project.paths.to_repo(ProjectPath(path)) in diff.comparison.touched for path in settings_files):
        return Scope()
    return Scope(documents=_affected_documents(diff), records=_affected_records(diff))


def _affected_documents(diff: Diff) -> set[BundlePath] | None:
    """Return the changed files and the index files above them, or None if any document may be affected."""
    if _removes_a_file(diff.comparison) or _changes_okf_version(diff) or _changes_a_link_target(diff):
        return None
    pages = (path for path in diff.touched if diff.project.paths.is_page(path) and not layout.is_journal(path))
    return diff.touched | {BundlePath(f"{folder}index.md") for path in pages for folder in folders_above(path)}


def _removes_a_file(comparison: Comparison) -> bool:
    """Tell whether any file of the repository has gone. A link may lead to it even if it was outside the bundle."""
    return any(
        delta.new is None or (delta.was_file and not delta.is_file)
        for base in comparison.bases
        for delta in base.deltas.values()
    )


def _changes_okf_version(diff: Diff) -> bool:
    return "index.md" in diff.touched and any(
        documents.version_of(parent.tree) != documents.version_of(diff.tree) for parent in diff.parents
    )


def _changes_a_link_target(diff: Diff) -> bool:
    """Tell whether an edited page has changed in a way that matters to the files that link to it."""
    for parent in diff.parents:
        for path, delta in parent.deltas.items():
            if delta.old and delta.was_file and diff.project.paths.is_page(path):
                before = _summarize_without_checks(path, diff.project.git.objects.data_of(delta.old))
                after = _summarize_without_checks(path, diff.tree.read(path))
                if _differs_for_links(before, after):
                    return True
    return False


def _summarize_without_checks(path: BundlePath, data: bytes | None) -> Summary:
    return summarize(path, data or b"", documents.DEFAULT_VERSION, DocumentChecks())


def _differs_for_links(before: Summary, after: Summary) -> bool:
    """Tell whether a page lost a heading, became or ceased to be a concept, or has another successor."""
    if before.anchors is None:
        return True  # The page was unreadable, so links to its headings have never been checked.
    lost_a_heading = after.anchors is not None and not set(before.anchors) <= set(after.anchors)
    return lost_a_heading or bool(before.type) != bool(after.type) or before.successor != after.successor


def _affected_records(diff: Diff) -> set[BundlePath] | None:
    """Return the records that the change adds, or None if any record may be affected."""
    for parent in diff.parents:
        for path, delta in parent.deltas.items():
            alters_a_published_file = delta.old and layout.is_published(path)
            removes_a_journal = not delta.is_file and path.startswith("journals/")
            if alters_a_published_file or removes_a_journal:
                return None
    added = {path for path in diff.touched if layout.is_yaml_update(path) and diff.tree.has(path)}
    # A retraction can bring back any earlier version, and with it a conflict.
    if added and any(record.retracts for record in store.read_valid(diff.tree, added)):
        return None
    return added
