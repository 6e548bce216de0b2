"""Hold edits to a project's files until the caller commits them or prints them as a preview."""

import stat
from functools import cached_property

from okf import limits
from okf.errors import Notice
from okf.path_types import BundlePath, ProjectPath
from okf.project import transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.trees import Overlay, Tree
from okf.util import files


class ChangeSet:
    """Edits that are not written yet.

    Read files through `read` or `tree`. The change set remembers what each file held then, and `commit` refuses to
    overwrite one that has changed since.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.notices: list[Notice] = []
        # The new place of each file that `move` moved.
        self.moves: dict[ProjectPath, ProjectPath] = {}
        self._originals: dict[ProjectPath, bytes | None] = {}
        self._edits: dict[ProjectPath, Write] = {}
        self._bundle_edits: dict[BundlePath, bytes | None] = {}

    @cached_property
    def tree(self) -> Tree:
        """The bundle with the edits applied. It shows later edits too."""
        return Overlay(self._disk, self._bundle_edits, on_read=self._remember)

    @property
    def writes(self) -> list[Write]:
        """The edits that change something, in the order that `commit` makes them.

        Removals come last, so that an interrupted move leaves two copies and not none. The exception is a name that
        only changes its case: some disks see one file there, so the old name has to go first.
        """
        changed = [write for write in self._edits.values() if write.before != write.after]
        written = {write.path.casefold() for write in changed if write.after is not None}

        def turn(write: Write) -> int:
            if write.after is not None:
                return 0
            return -1 if write.path.casefold() in written else 1

        return sorted(changed, key=turn)

    def read(self, path: ProjectPath) -> bytes | None:
        """Return the whole of a file with the edits applied, or None if there is no such file."""
        return self._edits[path].after if path in self._edits else self._original(path)

    def write(self, path: ProjectPath, data: bytes | None, *, mode: int | None = None) -> None:
        """Set a file's content, or with None remove the file. Without `mode`, an existing file keeps its own."""
        original, earlier = self._original(path), self._edits.pop(path, None)
        if mode is None and earlier:
            mode = earlier.mode
        self._edits[path] = Write(path, original, data, mode=mode)
        if (inside := self.project.paths.to_bundle(path)) is not None:
            self._bundle_edits[inside] = data

    def write_in_bundle(self, path: BundlePath, data: bytes | None) -> None:
        self.write(self.project.paths.to_project(path), data)

    def remove(self, path: ProjectPath) -> None:
        self.write(path, None)

    def move(self, old: ProjectPath, new: ProjectPath) -> None:
        """Move a file, keeping its mode."""
        mode = self._edits[old].mode if old in self._edits else None
        if mode is None and self._original(old) is not None:
            mode = stat.S_IMODE((self.project.root / old).stat().st_mode)
        self.write(new, self.read(old), mode=mode)
        self.remove(old)
        self.moves = {first: new if place == old else place for first, place in self.moves.items()} | {old: new}

    def commit(self) -> None:
        """Make all the edits or none of them. Do not call it with the project's lock held."""
        if writes := self.writes:
            with transaction.lock(self.project):
                self.notices += transaction.commit(self.project, writes)

    @cached_property
    def _disk(self) -> Tree:
        return self.project.disk()

    def _remember(self, path: BundlePath, data: bytes | None) -> None:
        # A tree cuts a large file short, and such a file must be moved whole.
        if data is None or len(data) <= limits.FILE_BYTES:
            self._originals.setdefault(self.project.paths.to_project(path), data)

    def _original(self, path: ProjectPath) -> bytes | None:
        file = files.safe_join(self.project.root, path)
        if path not in self._originals:
            inside = self.project.paths.to_bundle(path)
            # A file that appeared after its folder was listed is not the one that the edit was made for.
            was_absent = inside is not None and not self._disk.has(inside)
            self._originals[path] = None if was_absent else files.read(file)
        return self._originals[path]
