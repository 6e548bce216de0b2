"""Withdraw records, by publishing a record that names them."""

from collections.abc import Collection

from okf.errors import Notice, Refusal
from okf.git import diff, merges
from okf.git.tree import empty_tree
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.project.transaction import Write
from okf.publishing import restore
from okf.publishing.writer import Published, RecordWriter, open_writer
from okf.records import store
from okf.records.draft import Draft
from okf.records.record import read_record
from okf.util import text
from okf.views import rebuild


def retract(
    project: Project,
    names: Collection[str],
    *,
    commit: str | None = None,
    summary: str | None = None,
    dry_run: bool = False,
) -> Published:
    """Retract the records whose ids start with `names`, and every record that `commit` added.

    A record that `git revert` deleted is put back first, because published history only grows.
    """
    if not dry_run and merges.unmerged_files(project.git, project.paths.bundle_in_repo):
        rebuild.sync(project)  # The revert stopped at a conflict in a journal or a view.
    with open_writer(project, dry_run=dry_run, tolerate_broken=True) as writer:
        paths, restorations = _find_records(writer, names, commit)
        ids = list(dict.fromkeys(map(layout.record_id, paths)))
        if not restorations and writer.state.retracted.issuperset(ids):
            fix = "A retraction cannot be undone; publish the items again instead."
            raise Refusal(f"{text.join_some(ids)} is already retracted", fix)
        default_summary = f"Retracted {text.join_some([record_id[:8] for record_id in ids])}"
        draft = Draft(text.require_text(summary or default_summary, "the summary"), retracts=ids)
        journal = writer.choose_journal(draft.summary)
        if restorations:
            writer = _with_restored_records(writer, restorations)
            writer.notices.append(Notice(f"put back {text.plural(len(restorations), 'deleted file')}"))
        prepared = writer.prepare(draft, journal)
        other_writes = [write for write in restorations if write.path != prepared.journal_write.path]
        return writer.commit(prepared, also=other_writes)


def _find_records(
    writer: RecordWriter, names: Collection[str], commit: str | None
) -> tuple[list[BundlePath], list[Write]]:
    """Return the paths of the records to retract, and the writes that put back those that were deleted."""
    project, tree = writer.project, writer.tree
    on_disk = list(filter(layout.is_yaml_update, tree.paths(layout.UPDATES)))
    commits = [diff.commit_or_error(project.git, commit)] if commit else []
    paths = [path for commit_id in commits for path in _records_added_by(project, commit_id)]
    # Git's history is searched only when a record is missing from the disk.
    all_on_disk = all(map(tree.has, paths)) and all(store.find_by_prefix(on_disk, name) for name in names)
    versions = {} if all_on_disk else restore.known_versions(project, extra_commits=commits)
    candidates = {*on_disk, *filter(layout.is_record, versions)}
    paths += [store.require_record(candidates, name) for name in names]
    deleted = [path for path in paths if not tree.has(path)]
    return paths, restore.plan_repairs(writer, versions, deleted).writes if deleted else []


def _with_restored_records(writer: RecordWriter, restorations: list[Write]) -> RecordWriter:
    """Return a writer whose state includes the restored records, so that the retraction is ordered after them."""
    contents = {writer.project.paths.as_seen_from_bundle(write.path): write.after or b"" for write in restorations}
    records = [read_record(path, data) for path, data in contents.items() if layout.is_record(path)]
    return writer.with_state(store.load_whole_state(writer.tree, records))


def _records_added_by(project: Project, commit: str) -> list[BundlePath]:
    """List the records that a commit has and its first parent lacks. For a merge, that is all that it brought in."""
    parent = project.git.commit(f"{commit}^") or empty_tree(project.git)
    deltas = diff.changed_files(project.git, parent, commit, project.paths.bundle_to_repo(layout.UPDATES))
    added = [
        path
        for path, delta in project.paths.select_bundle(deltas).items()
        if delta.old is None and delta.is_file and layout.is_record(path)
    ]
    if not added:
        raise Refusal(f"commit {commit[:12]} added no record", "Name the commit that published it, not the revert.")
    return added
