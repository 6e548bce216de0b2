"""Hold edits to a project's files until the caller commits them or prints them as a preview."""

import stat
from functools import cached_property

from okf import limits
from okf.bundle.index_files import folders_above
from okf.errors import Notice, Refusal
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
        self._moves: list[tuple[ProjectPath, ProjectPath]] = []
        # What each file held when it was first read. None stands for no file, here and in the edits.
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

        Removals come last, so that an interrupted move leaves two copies and not none. The exception is a file in the
        way of a write: its name is wanted for a folder, or in another case, which some disks take for the same name.
        """
        changed = [write for write in self._edits.values() if write.before != write.after]
        written = [write for write in changed if write.after is not None]
        removed = [write for write in changed if write.after is None]
        wanted_names = {write.path.casefold() for write in written}
        wanted_names |= {folder.rstrip("/") for path in wanted_names for folder in folders_above(path)}
        in_the_way = [write for write in removed if write.path.casefold() in wanted_names]
        others = [write for write in removed if write.path.casefold() not in wanted_names]
        return [*in_the_way, *written, *others]

    @property
    def moves(self) -> dict[ProjectPath, ProjectPath]:
        """The final place of each file that was moved, by its old place."""
        final: dict[ProjectPath, ProjectPath] = {}
        for old, new in reversed(self._moves):
            final[old] = final.get(new, new)
        return dict(reversed(final.items()))

    def read(self, path: ProjectPath) -> bytes | None:
        """Return the whole of a file with the edits applied, or None if there is no such file."""
        return self._edits[path].after if path in self._edits else self._original(path)

    def write(self, path: ProjectPath, data: bytes | None, *, mode: int | None = None) -> None:
        """Set a file's content, or with None remove the file. Without `mode`, an existing file keeps its own."""
        original = self._original(path)
        # Taken out and put back, so that files are written in the order of their last edits.
        earlier = self._edits.pop(path, None)
        if mode is None and earlier:
            mode = earlier.mode
        self._edits[path] = Write(path, original, data, mode=mode)
        if (inside := self.project.paths.to_bundle(path)) is not None:
            self._bundle_edits[inside] = data

    def include(self, write: Write) -> None:
        """Add an edit that was worked out elsewhere, from the content in `write.before`."""
        self._originals.setdefault(write.path, write.before)
        self.write(write.path, write.after, mode=write.mode)

    def write_in_bundle(self, path: BundlePath, data: bytes | None) -> None:
        self.write(self.project.paths.to_project(path), data)

    def remove(self, path: ProjectPath) -> None:
        self.write(path, None)

    def move(self, old: ProjectPath, new: ProjectPath) -> None:
        """Move a file, keeping its mode. Refuse to replace another file."""
        data = self.read(old)
        if data is None:
            raise self._changed_meanwhile(old)
        if self.read(new) is not None:
            raise Refusal(f"{self.project.display_project_path(new)} already exists", "Move or remove it first.")
        self.write(new, data, mode=self._mode(old))
        self.remove(old)
        self._moves.append((old, new))

    def commit(self) -> None:
        """Make all the edits or none of them. Do not call it with the project's lock held."""
        if writes := self.writes:
            with transaction.lock(self.project):
                self._require_unchanged(writes)
                self.notices += transaction.commit(self.project, writes)

    def _require_unchanged(self, writes: list[Write]) -> None:
        """Refuse, before anything is written, if a file no longer holds what was read from it.

        The transaction checks each file too, but only when its turn comes. Undoing the earlier writes then restores
        their bytes and not their modes, and brings back a file that someone else has removed.
        """
        removed = {write.path.casefold() for write in writes if write.after is None}
        for write in writes:
            # On a disk that ignores case, the new name of a renamed file still leads to the old file.
            if write.before is None and write.path.casefold() in removed:
                continue
            if files.read(files.safe_join(self.project.root, write.path)) != write.before:
                raise self._changed_meanwhile(write.path)

    def _changed_meanwhile(self, path: ProjectPath) -> Refusal:
        shown = self.project.display_project_path(path)
        return Refusal(f"{shown} changed while okf was working", "Run the command again.")

    def _mode(self, path: ProjectPath) -> int | None:
        """Return a file's permission bits with the edits applied, or None for a new file that was given none."""
        if path in self._edits and self._edits[path].mode is not None:
            return self._edits[path].mode
        if self._original(path) is None:
            return None
        return stat.S_IMODE((self.project.root / path).stat().st_mode)

    @cached_property
    def _disk(self) -> Tree:
        return self.project.disk()

    def _remember(self, path: BundlePath, data: bytes | None) -> None:
        # A tree cuts a large file short, and such a file must be moved whole.
        if data is None or len(data) <= limits.FILE_BYTES:
            self._originals.setdefault(self.project.paths.to_project(path), data)

    def _original(self, path: ProjectPath) -> bytes | None:
        """Return what a file held when it was first looked at. Refuse a path that passes through a symlink."""
        file = files.safe_join(self.project.root, path)
        if path not in self._originals:
            self._originals[path] = None if self._was_absent(path) else files.read(file)
        return self._originals[path]

    def _was_absent(self, path: ProjectPath) -> bool:
        """Tell whether `tree` may have told the caller that there is no such file, even if one has appeared since."""
        inside = self.project.paths.to_bundle(path)
        # `has` and `exists` each answer from their own listing of the folder, and either may be the older.
        return inside is not None and not (self._disk.has(inside) and self._disk.exists(inside))
