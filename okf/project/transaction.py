"""Write several files so that all of them change or none does, even if the process is killed in between.

The planned writes are first saved in an undo log under the Git directory. The last write is the commit point. Whoever
next takes the lock and finds a log finishes the work if that write happened, and undoes the other writes if it did not.
"""

import base64
import hashlib
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from okf.errors import Notice, Refusal
from okf.git import staging
from okf.git.repository import GitError
from okf.path_types import BundlePath, ProjectPath
from okf.project.model import Project
from okf.util import files
from okf.util.files import relative_to_cwd


class Write(NamedTuple):
    """A change to one file. `before` is the content that the caller read. None, on either side, stands for no file."""

    path: ProjectPath
    before: bytes | None
    after: bytes | None
    # False keeps this file out of the staging area when the transaction stages the others.
    staged: bool = True
    # The permission bits. None keeps those that the file has.
    mode: int | None = None


class _LogEntry(NamedTuple):
    """A write as the undo log stores it. It is saved as a JSON list, so the order of the fields must stay."""

    path: ProjectPath
    # The old content, in base64.
    before: str | None
    after_digest: str | None


def in_bundle(project: Project, path: BundlePath, before: bytes | None, after: bytes | None) -> Write:
    """Return a `Write` for a path that starts at the bundle."""
    return Write(project.paths.to_project(path), before, after)


@contextmanager
def lock(project: Project) -> Iterator[None]:
    """Hold the worktree's write lock: wait for other writers, and first clean up after any that was killed."""
    if project.repository is None:
        yield
        return
    with files.lock(project.git.git_dir / "okf" / "lock"):
        _recover(project)
        yield


def recover(project: Project) -> None:
    """Clean up after a killed command. Commands that only read call this, so that they never see half of its work."""
    if project.repository and _log_file(project).exists():
        with lock(project):
            pass


def commit(project: Project, writes: Sequence[Write], *, stage: bool = False) -> list[Notice]:
    """Make all the writes or none, and with `stage` stage them. The caller must hold `lock`.

    Raise `Refusal` if a file no longer holds the `before` of its write.
    """
    targets = [files.safe_join(project.root, write.path) for write in writes]
    to_stage = [write.path for write in writes if write.staged] if stage else []
    entries = [_log_entry(write) for write in writes if write.before != write.after]
    if project.repository:
        files.write(_log_file(project), files.to_json({"writes": entries, "stage": to_stage}), project.scratch_dir)
    try:
        for target, write in zip(targets, writes, strict=True):
            if files.read(target) != write.before:
                raise Refusal(f"{relative_to_cwd(target)} changed while okf was working", "Run the command again.")
            if write.before != write.after:
                _write_or_remove(project, target, write.after, write.mode)
    except BaseException:
        # If even this fails, the log stays and the next command tries again.
        with suppress(OSError):
            _finish_or_roll_back(project, entries, to_stage)
        raise
    return _finish(project, to_stage)


def stage(project: Project, paths: Sequence[ProjectPath]) -> list[Notice]:
    """Stage files that are already written. They are safe on disk, so a failure gives a notice and not an error."""
    try:
        if paths:
            staging.stage(project.git, [project.paths.to_repo(path) for path in paths])
    except GitError as error:
        names = " ".join(shlex.quote(project.display_project_path(path)) for path in paths)
        return [Notice(f"the files are written but not staged: {error.message}", f"Then run `git add -f -- {names}`.")]
    return []


def keep_copy(project: Project, path: str, data: bytes) -> Path:
    """Save content that is about to be replaced, and return where the copy is. In Git, that is outside the worktree."""
    name = f"{hashlib.sha256(data).hexdigest()[:12]}-{path.replace('/', '-')[-120:]}"
    if project.repository:
        copy = project.state_dir / "saved" / name
    else:
        copy = files.safe_join(project.root, f".okf-saved/{name}")
    if not copy.exists():
        files.write(copy, data, project.scratch_dir)
    return copy


def _log_entry(write: Write) -> _LogEntry:
    before = None if write.before is None else base64.b64encode(write.before).decode()
    return _LogEntry(path=write.path, before=before, after_digest=_digest(write.after))


def _recover(project: Project) -> None:
    """Deal with the undo log and the temporary files that a killed command may have left."""
    log = files.read_state(_log_file(project))
    try:
        entries = [_LogEntry(*entry) for entry in log["writes"]]
        to_stage = list(log["stage"])
    except (KeyError, TypeError):  # There is no log, or it is damaged.
        entries = []
        to_stage = []
    _finish_or_roll_back(project, entries, to_stage)
    if project.scratch_dir:
        for leftover in project.scratch_dir.glob(".*"):
            leftover.unlink(missing_ok=True)


def _finish_or_roll_back(project: Project, entries: Sequence[_LogEntry], to_stage: Sequence[ProjectPath]) -> None:
    if entries and not _is_on_disk(project, entries[-1]):
        _roll_back(project, entries)
        to_stage = []
    _finish(project, to_stage)


def _roll_back(project: Project, entries: Sequence[_LogEntry]) -> None:
    """Undo the writes that were made. A file that someone has edited since stays, as does a new file once committed."""
    for entry in reversed(entries):
        if not _is_on_disk(project, entry):
            continue
        if entry.before is not None:
            _write_or_remove(project, project.root / entry.path, base64.b64decode(entry.before))
        elif not _is_in_head(project, entry.path):
            _write_or_remove(project, project.root / entry.path, None)


def _is_on_disk(project: Project, entry: _LogEntry) -> bool:
    """Tell whether a file holds exactly the content that the logged write gives it."""
    return _digest(files.read(files.safe_join(project.root, entry.path))) == entry.after_digest


def _is_in_head(project: Project, path: ProjectPath) -> bool:
    return bool(project.repository and project.git.objects.id_of(f"HEAD:{project.paths.to_repo(path)}"))


def _finish(project: Project, to_stage: Sequence[ProjectPath]) -> list[Notice]:
    """Stage the files and delete the undo log."""
    if project.repository is None:
        return []
    notices = stage(project, to_stage)
    with suppress(OSError):  # The work is done; a log that stays is only read once more.
        _log_file(project).unlink(missing_ok=True)
    return notices


def _write_or_remove(project: Project, target: Path, data: bytes | None, mode: int | None = None) -> None:
    if data is None:
        files.remove(target, keep=project.root)
    else:
        files.write(target, data, project.scratch_dir, mode=mode)


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _log_file(project: Project) -> Path:
    return project.state_dir / "pending.json"
