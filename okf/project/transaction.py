"""Several writes that happen together or not at all, even if the process is killed between them.

What is about to be done is noted in the Git directory first. The last write is the commit point: whoever next takes
the lock finishes the work if that write happened, and undoes the others if it did not.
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
    """`path` is relative to the project. None stands for no file."""

    path: ProjectPath
    before: bytes | None
    after: bytes | None
    # Whether it is staged when the transaction is.
    staged: bool = True
    # The permission bits. None keeps those that the file has.
    mode: int | None = None


class _Noted(NamedTuple):
    path: str
    before: str | None
    after_digest: str | None


def in_bundle(project: Project, path: BundlePath, before: bytes | None, after: bytes | None) -> Write:
    return Write(project.paths.to_project(path), before, after)


@contextmanager
def lock(project: Project) -> Iterator[None]:
    """Waits for other writers, then clears up after any that was killed."""
    if project.repository is None:
        yield
        return
    with files.lock(project.git.git_dir / "okf" / "lock"):
        _recover(project)
        yield


def recover(project: Project) -> None:
    """For commands that only read, so that they never see half of a killed command's work."""
    if project.repository and _note_file(project).exists():
        with lock(project):
            pass


def commit(project: Project, writes: Sequence[Write], *, stage: bool = False) -> list[Notice]:
    """Call it with the lock held. A file that no longer holds what was read from it stops everything."""
    targets = [files.safe_join(project.root, write.path) for write in writes]
    to_stage = [write.path for write in writes if write.staged] if stage else []
    noted = [
        _Noted(
            write.path, None if write.before is None else base64.b64encode(write.before).decode(), _digest(write.after)
        )
        for write in writes
        if write.before != write.after
    ]
    if project.repository:
        files.write(_note_file(project), files.to_json({"writes": noted, "stage": to_stage}), project.scratch_dir)
    try:
        for target, write in zip(targets, writes, strict=True):
            if files.read(target) != write.before:
                raise Refusal(f"{relative_to_cwd(target)} changed while okf was working", "Run the command again.")
            if write.before != write.after:
                _put(project, target, write.after, write.mode)
    except BaseException:
        # If even this fails, the note stays and the next command tries again.
        with suppress(OSError):
            _finish_or_roll_back(project, noted, to_stage)
        raise
    return _finish(project, to_stage)


def stage(project: Project, paths: Sequence[ProjectPath]) -> list[Notice]:
    """The files are safely written by now, so a failure to stage them is only worth a notice."""
    try:
        if paths:
            staging.stage(project.git, [project.paths.project_in_repo + path for path in paths])
    except GitError as error:
        names = " ".join(shlex.quote(project.display_project_path(path)) for path in paths)
        return [Notice(f"the files are written but not staged: {error.message}", f"Then run `git add -f -- {names}`.")]
    return []


def keep_copy(project: Project, path: str, data: bytes) -> Path:
    """Saves what is about to be replaced, outside the working tree if there is anywhere else."""
    name = f"{hashlib.sha256(data).hexdigest()[:12]}-{path.replace('/', '-')[-120:]}"
    copy = (
        project.state_dir / "saved" / name
        if project.repository
        else files.safe_join(project.root, f".okf-saved/{name}")
    )
    if not copy.exists():
        files.write(copy, data, project.scratch_dir)
    return copy


def _recover(project: Project) -> None:
    note = files.read_state(_note_file(project))
    try:
        noted, to_stage = [_Noted(*entry) for entry in note["writes"]], list(note["stage"])
    except (KeyError, TypeError):
        noted, to_stage = [], []
    _finish_or_roll_back(project, noted, to_stage)
    for leftover in project.scratch_dir.glob(".*") if project.scratch_dir else ():
        leftover.unlink(missing_ok=True)


def _finish_or_roll_back(project: Project, noted: Sequence[_Noted], to_stage: Sequence[ProjectPath]) -> None:
    def happened(entry: _Noted) -> bool:
        return _digest(files.read(files.safe_join(project.root, entry.path))) == entry.after_digest

    if noted and not happened(noted[-1]):
        to_stage = []
        # A file that someone has edited or committed since is theirs now, and stays.
        for entry in filter(happened, reversed(noted)):
            if entry.before is not None:
                _put(project, project.root / entry.path, base64.b64decode(entry.before))
            elif not (
                project.repository and project.git.objects.id_of(f"HEAD:{project.paths.project_in_repo}{entry.path}")
            ):
                _put(project, project.root / entry.path, None)
    _finish(project, to_stage)


def _finish(project: Project, to_stage: Sequence[ProjectPath]) -> list[Notice]:
    if project.repository is None:
        return []
    notices = stage(project, to_stage)
    with suppress(OSError):  # The work is done; a note that stays is only read once more.
        _note_file(project).unlink(missing_ok=True)
    return notices


def _put(project: Project, target: Path, data: bytes | None, mode: int | None = None) -> None:
    if data is None:
        files.remove(target, keep=project.root)
    else:
        files.write(target, data, project.scratch_dir, mode=mode)


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _note_file(project: Project) -> Path:
    return project.state_dir / "pending.json"
