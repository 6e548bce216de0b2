"""Brings the views on disk up to date with the records, and never overwrites what someone wrote."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from okf import files
from okf.errors import Notice, Refusal
from okf.git import branches
from okf.git.trees import Tree
from okf.ledger import layout, renderings, seals, staleness, store, transaction, views
from okf.ledger.fold import State
from okf.ledger.staleness import Difference
from okf.project import Project, relative_to_here


@dataclass(frozen=True)
class SyncResult:
    """Paths are relative to the bundle. In a dry run they are what would change."""

    written: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    settled: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    # What kept a view from being rebuilt, or from being built from every record.
    problems: tuple[Notice, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def changed(self) -> bool:
        return bool(self.written or self.removed or self.restored or self.settled)


def sync(project: Project, *, discard: bool = False, dry_run: bool = False, journals: bool = True) -> SyncResult:
    """Rebuilds the views. `discard` overwrites edited ones after saving a copy; `journals` also repairs journals."""
    if not project.config.contract:
        return SyncResult()
    if project.repository:
        branches.require_checked_out(project.git, project.bundle_prefix)
    if dry_run:
        return rebuild(project, discard=discard, dry_run=True, journals=journals)
    with transaction.locked(project):
        return rebuild(project, discard=discard, journals=journals)


def rebuild(
    project: Project,
    *,
    discard: bool = False,
    dry_run: bool = False,
    journals: bool = True,
    published: Collection[str] = (),
) -> SyncResult:
    """Call it with the lock held. `published` names edited views whose edits are in a record now."""
    tree = project.disk()
    require_migrated(project, tree)
    state = store.state_of(tree, project.config)
    store.require_known_format(project, state)
    problems = [Notice(store.describe(project, entry), store.repair(entry)) for entry in state.broken]
    notices: list[Notice] = []
    missing = dict(_missing_journals(tree, state)) if journals else {}
    wanted = views.render(state, tree, project.config)
    due, left_alone = [], []
    for difference in staleness.differences(tree, wanted):
        found = difference.found
        if found and not difference.replaceable and not (discard or difference.path in published):
            what = "was edited" if found.origin is seals.Origin.EDITED else "was written by hand"
            message = f"{project.shown(difference.path)} {what}, so it was left as it is"
            problems.append(Notice(message, staleness.way_forward(difference.path, found.origin)))
            left_alone.append(difference.path)
        else:
            due.append(difference)
    # Resolved first, so that a symlink in the way stops the command before anything is written.
    places = {path: project.file(path) for path in (*missing, *(difference.path for difference in due))}
    if not dry_run:
        for path, data in missing.items():
            files.write(places[path], data, project.scratch_dir)
        for difference in due:
            notices += _replace(project, difference, announce_copy=difference.path not in published)
        renderings.remember(project, tree, wanted, left_alone)
    return SyncResult(
        written=tuple(difference.path for difference in due if difference.wanted is not None),
        removed=tuple(difference.path for difference in due if difference.wanted is None),
        restored=tuple(missing),
        conflicts=tuple(state.conflicts),
        problems=tuple(problems),
        notices=tuple(notices),
    )


def require_migrated(project: Project, tree: Tree) -> None:
    if seals.is_schema_1(tree):
        message = f"{project.shown('')} has hand-written schema-1 ledgers, which generated ones would overwrite"
        raise Refusal(message, "Run `okf migrate`: it archives them and carries every statement over.")


def _missing_journals(tree: Tree, state: State) -> Iterator[tuple[str, bytes]]:
    for path, stream in state.streams.items():
        if not tree.has(path) and layout.is_linted(path) and not layout.is_view(path):
            data = store.snapshot_of(stream, tree)
            if data is not None:
                yield path, data


def _replace(project: Project, difference: Difference, *, announce_copy: bool) -> Iterator[Notice]:
    target, found = project.file(difference.path), difference.found
    if files.read(target) != (found.data if found else None):
        raise Refusal(f"{project.shown(difference.path)} changed while okf was working", "Run `okf sync` again.")
    if found and not difference.replaceable:
        copy = transaction.keep_copy(project, difference.path, found.data)
        if announce_copy:
            yield Notice(f"the old {project.shown(difference.path)} is saved as {relative_to_here(copy)}")
    if difference.wanted is None:
        files.remove(target, keep=project.bundle_dir)
    else:
        # Not flushed: a view lost in a power cut is rebuilt, and there can be hundreds.
        files.write(target, difference.wanted.encode(), project.scratch_dir, flush=False)
