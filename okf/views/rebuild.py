"""Brings the views on disk up to date with the records, and never overwrites what someone wrote."""

import errno
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.git import branches, merges, staging
from okf.git.merges import Stages
from okf.path_types import BundlePath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.records import store
from okf.records.fold import State
from okf.trees import Tree
from okf.util import files, text
from okf.util.files import relative_to_cwd
from okf.views import cached, compare, header, last_written, render
from okf.views.compare import Difference
from okf.views.header import ViewOrigin


@dataclass(frozen=True)
class SyncResult:
    """Paths are relative to the bundle. In a dry run they are what would change."""

    written: tuple[BundlePath, ...] = ()
    removed: tuple[BundlePath, ...] = ()
    restored: tuple[BundlePath, ...] = ()
    settled: tuple[BundlePath, ...] = ()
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


def sync(project: Project, *, discard: bool = False, dry_run: bool = False, repair: bool = True) -> SyncResult:
    """Rebuilds the views.

    `discard` overwrites edited ones after saving a copy. `repair` restores missing journals, and settles Git
    conflicts in journals and views.
    """
    if not project.config.contract:
        return SyncResult()
    if project.repository:
        branches.require_checked_out(project.git, project.paths.bundle_in_repo)
    if dry_run:
        return rebuild(project, discard=discard, dry_run=True, repair=repair)
    try:
        with transaction.lock(project):
            return rebuild(project, discard=discard, repair=repair)
    except OSError as error:
        # A read-only checkout cannot even take the lock, which is no matter if there is nothing to write.
        if (
            error.errno in (errno.EACCES, errno.EROFS)
            and not (result := rebuild(project, dry_run=True, repair=repair)).changed
        ):
            return result
        raise


def rebuild(
    project: Project, *, discard: bool = False, dry_run: bool = False, repair: bool = False, state: State | None = None
) -> SyncResult:
    """Call it with the lock held. `state` is the fold of the records on disk, if the caller has it."""
    tree = project.disk()
    require_usable(project, tree)
    conflicts_query = (
        merges.start_unmerged(project.git, project.paths.bundle_in_repo) if repair and project.repository else None
    )
    state, wanted = (state, render.render_views(state, tree, project.config)) if state else cached.load(project, tree)
    unmerged = conflicts_query.result() if conflicts_query else {}
    store.require_known_format(project, state)
    problems = [Notice(store.describe(project, entry), store.fix_hint(entry)) for entry in state.broken]
    missing = dict(_missing_journals(project, tree, state, unmerged)) if repair else {}
    journals = dict(_settled_journals(project, tree, unmerged, problems))
    due, left_alone = [], []
    for difference in compare.find_differences(tree, wanted):
        found, stages = difference.found, unmerged.get(difference.path)
        if found and not (difference.replaceable or discard or (stages and _is_gits_doing(difference, stages))):
            what = "was edited" if found.origin is ViewOrigin.EDITED else "was written by hand"
            message = f"{project.display_path(difference.path)} {what}, so it was left as it is"
            problems.append(Notice(message, compare.fix_hint(difference.path, found.origin)))
            left_alone.append(difference.path)
        else:
            due.append(difference)
    settled = [*journals, *(path for path in unmerged if layout.is_view(path) and path not in left_alone)]
    notices = [
        notice
        for path, data in journals.items()
        for notice in _after_settling(project, state, path, data, unmerged[path])
    ]
    # Resolved first, so that a symlink in the way stops the command before anything is written.
    for path in (*missing, *journals, *(difference.path for difference in due)):
        project.file(path)
    if not dry_run:
        _write_journals(project, tree, missing | journals)
        for difference in due:
            notices += _replace(project, difference, quietly=difference.path in unmerged)
        # Git overwrites an ignored file without asking, should another branch track that path.
        for path in left_alone if project.repository else ():
            transaction.keep_copy(project, path, tree.read(path) or b"")
        last_written.save(project, state, wanted, left_alone)
        if settled:
            rebuilt = [difference.path for difference in due if project.config.views == "committed"]
            notices += _mark_resolved(project, [*settled, *rebuilt])
    return SyncResult(
        written=tuple(difference.path for difference in due if difference.wanted is not None),
        removed=tuple(difference.path for difference in due if difference.wanted is None),
        restored=tuple(missing),
        settled=tuple(settled),
        conflicts=tuple(state.conflicts),
        problems=tuple(problems),
        notices=tuple(notices),
    )


def require_usable(project: Project, tree: Tree) -> None:
    if not project.bundle_dir.is_dir():
        raise OkfError(
            f"the bundle {project.display_path(BundlePath(''))} does not exist",
            "Correct bundle in okf.toml, or run `okf init` to start one there.",
        )
    if header.is_schema_1(tree):
        message = (
            f"{project.display_path(BundlePath(''))} has hand-written schema-1 ledgers, "
            "which generated ones would overwrite"
        )
        raise Refusal(message, "Run `okf migrate`: it archives them and carries every statement over.")


def _missing_journals(
    project: Project, tree: Tree, state: State, unmerged: Mapping[BundlePath, Stages]
) -> Iterator[tuple[BundlePath, bytes]]:
    for path, stream in state.streams.items():
        if not tree.has(path) and path not in unmerged and project.paths.is_page(path):
            data = store.snapshot_of(stream, tree)
            if data is not None:
                yield path, data


def _settled_journals(
    project: Project, tree: Tree, unmerged: Mapping[BundlePath, Stages], problems: list[Notice]
) -> Iterator[tuple[BundlePath, bytes]]:
    for path in filter(layout.is_journal, unmerged):
        from okf.records import journal_merge

        try:
            if (data := journal_merge.merge_journal(project, tree, path, unmerged[path])) is not None:
                yield path, data
        except ParseError as error:
            problems.append(
                Notice(
                    error.describe(project.display_path(path)), "Resolve this conflict by hand, and `git add` the file."
                )
            )


def _after_settling(project: Project, state: State, path: BundlePath, data: bytes, stages: Stages) -> Iterator[Notice]:
    from okf.records import journal_merge

    if journal_merge.redacted_texts(stages):
        message = "one side had redacted text that the other still held; it stays blanked in the journal"
        yield Notice(message, "The other side's snapshots may hold it: run `okf record redact --text TEXT` again.")
    stream = state.streams.get(path)
    if stream and text.has_digest(data, stream.digest):
        yield Notice(f"{project.display_path(path)} is its newest snapshot again, so no publish is needed")
    else:
        command = f"okf publish --journal {layout.journal_parts(path)[1][:8]} -m 'Merged the journal'"
        yield Notice(
            f"{project.display_path(path)} now holds the lines of both sides, so a publish is needed",
            f"Read it, then run `{command}`.",
        )


def _is_gits_doing(difference: Difference, stages: Stages) -> bool:
    """Whether a conflicted view holds nothing but generated text from the two sides."""
    from okf.records import journal_merge

    sides = [header.decode_view(side) for side in (stages.ours, stages.theirs) if side is not None]
    try:
        untouched = journal_merge.is_as_git_left_it(difference.found.data if difference.found else None, stages)
    except ParseError:
        return False
    return untouched and all(header.view_origin(difference.path, side) is ViewOrigin.GENERATED for side in sides)


def _write_journals(project: Project, tree: Tree, journals: Mapping[BundlePath, bytes]) -> None:
    for path, data in journals.items():
        before = tree.read(path)
        if before != data:
            if before is not None:
                transaction.keep_copy(project, path, before)
            files.write(project.file(path), data, project.scratch_dir)


def _replace(project: Project, difference: Difference, *, quietly: bool) -> Iterator[Notice]:
    target, found = project.file(difference.path), difference.found
    if files.read(target) != (found.data if found else None):
        raise Refusal(f"{project.display_path(difference.path)} changed while okf was working", "Run `okf sync` again.")
    if found and not difference.replaceable:
        copy = transaction.keep_copy(project, difference.path, found.data)
        if not quietly:
            yield Notice(f"the old {project.display_path(difference.path)} is saved as {relative_to_cwd(copy)}")
    if difference.wanted is None:
        files.remove(target, keep=project.bundle_dir)
    else:
        # Not flushed: a view lost in a power cut is rebuilt, and there can be hundreds.
        files.write(target, difference.wanted.encode(), project.scratch_dir, flush=False)


def _mark_resolved(project: Project, paths: list[BundlePath]) -> list[Notice]:
    untracked = [path for path in paths if layout.is_view(path) and project.config.views == "local"]
    if untracked:
        staging.untrack(project.git, [project.paths.bundle_to_repo(path) for path in untracked])
    return transaction.stage(
        project, [project.paths.to_project(path) for path in dict.fromkeys(paths) if path not in untracked]
    )
