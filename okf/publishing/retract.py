"""`record retract`: withdraws records by publishing one that names them."""

from collections.abc import Collection
from dataclasses import replace

from okf.errors import Notice, Refusal
from okf.git import diff, merges
from okf.git.tree import empty_tree
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.project.transaction import Write
from okf.publishing import restore, writer
from okf.publishing.writer import Published, RecordWriter
from okf.records import record, store
from okf.records.draft import Draft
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
    """`commit` adds every record that it added. Any that a revert deleted are put back, since history only grows."""
    if not dry_run and merges.unmerged_files(project.git, project.paths.bundle_in_repo):
        rebuild.sync(project)  # The revert stopped at a conflict in a journal or a view.
    with writer.open_writer(project, dry_run=dry_run, tolerate_broken=True) as session:
        present = list(filter(layout.is_yaml_update, session.tree.paths(layout.UPDATES)))
        commits = [diff.commit_or_error(project.git, commit)] if commit else []
        paths = [path for revision in commits for path in _added_by(project, revision)]
        all_here = all(map(session.tree.has, paths)) and all(store.find_by_prefix(present, name) for name in names)
        known = {} if all_here else restore.known_versions(project, also=commits)
        paths += (store.require_record({*present, *filter(layout.is_record, known)}, name) for name in names)
        deleted = [path for path in paths if not session.tree.has(path)]
        writes = restore.plan_repairs(session, known, deleted)[0] if deleted else []
        ids = list(dict.fromkeys(map(layout.record_id, paths)))
        if not writes and session.state.retracted.issuperset(ids):
            raise Refusal(
                f"{text.join_some(ids)} is already retracted",
                "A retraction cannot be undone; publish the items again instead.",
            )
        default = f"Retracted {text.join_some([name[:8] for name in ids])}"
        draft = Draft(text.require_text(summary or default, "the summary"), retracts=ids)
        journal = writer.current_journal(session, draft.summary)
        if writes:
            session = _with_restored(session, writes)
            session.notices.append(Notice(f"put back {text.plural(len(writes), 'deleted file')}"))
        prefix = project.paths.bundle_in_project
        prepared = writer.prepare(session, draft, journal)
        return writer.commit(session, prepared, also=[write for write in writes if write.path != prefix + journal.path])


def _with_restored(session: RecordWriter, writes: list[Write]) -> RecordWriter:
    """The retraction must come after the records that it puts back."""
    restored = {session.project.paths.as_seen_from_bundle(write.path): write.after or b"" for write in writes}
    found = [record.read_record(path, data) for path, data in restored.items() if layout.is_record(path)]
    return replace(session, state=store.load_whole_state(session.tree, found))


def _added_by(project: Project, commit: str) -> list[BundlePath]:
    """Against its first parent, so that a merge stands for all it brought in."""
    git, prefix = project.git, project.paths.bundle_in_repo
    deltas = diff.changed_files(git, git.commit(f"{commit}^") or empty_tree(git), commit, prefix + layout.UPDATES)
    added = [path for path, delta in project.paths.select_bundle(deltas).items() if delta.old is None and delta.is_file]
    if not any(map(layout.is_record, added)):
        raise Refusal(f"commit {commit[:12]} added no record", "Name the commit that published it, not the revert.")
    return list(filter(layout.is_record, added))
