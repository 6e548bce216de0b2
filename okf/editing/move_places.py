"""Follow one move, or the many of a plan, by name alone, and refuse those that cannot be made. No file is read."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from okf.bundle import index_files, links
from okf.editing.changeset import ChangeSet
from okf.errors import OkfError, Refusal
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.util import text

_FIXED_PLACES = "Journals, published files and views have fixed places, and dot-paths are not part of the bundle."


class Moves:
    """Moves that are made one after another. Use it while the change set still shows the bundle before them."""

    def __init__(self, changes: ChangeSet) -> None:
        self._project, self._tree = changes.project, changes.tree
        # The old and the new path of each move, in order.
        self.steps: list[tuple[BundlePath, BundlePath]] = []
        # The final place of each file that moves, by its place now.
        self.files: dict[BundlePath, BundlePath] = {}
        # The folders on disk that move, with those in them.
        self.folders: list[BundlePath] = []
        self._origins: dict[BundlePath, BundlePath] = {}
        self._step_numbers: dict[str, list[int]] = defaultdict(list)
        self._places: dict[str, str] = {}

    def add(self, old: BundlePath, new: BundlePath) -> None:
        """Add the move of a file or folder, whose paths are those that the earlier moves leave."""
        project = self._project
        is_file = self._is_file(old)
        places = {path: BundlePath(new + path.removeprefix(old)) for path in sorted(self._files_at(old))}
        if links.is_hidden(f"{old}/"):
            raise _cannot_move(project, old, new)
        if not places:
            raise Refusal(f"nothing is left at {project.display_path(old)} to move", "Leave out one of the two items.")
        if new == old or new.startswith(f"{old}/"):
            raise OkfError(f"{project.display_path(old)} cannot move into itself", "Name another place.")
        if not is_file:
            self.folders += self._list_folders(old)
        for path, place in places.items():
            # A dot-file such as .gitkeep is no part of the bundle, but goes along with its folder.
            if is_file or not links.is_hidden(posixpath.basename(path)):
                _require_editable(project, path, place)
            _require_unreserved(path, place)
        _require_portable(project, old, new)
        # Nothing can be in the way below a name that is free.
        for place in places.values() if self._is_taken(new) else [new]:
            self._require_free(place)

        for path, place in places.items():
            origin = self._origins.pop(path, path)
            self._origins[place], self.files[origin] = origin, place
            _unlist(self._contents, path)
            _list(self._contents, place)
        self._step_numbers[text.nfc(old)].append(len(self.steps))
        self.steps.append((old, new))
        self._places.clear()

    def place_of(self, path: str) -> str:
        """Return where the moves take a path, whether or not anything is there. For most, that is the path itself."""
        if path not in self._places:
            place, done = path, -1
            while (number := self._next_step(place, after=done)) is not None:
                old, new = self.steps[number]
                place, done = "/".join([new, *place.split("/")[old.count("/") + 1 :]]), number
            self._places[path] = place
        return self._places[path]

    def is_vacant(self, path: str) -> bool:
        """Tell whether the moves leave no file at or below a path."""
        return not (self._is_file(path) or path in self._contents)

    def _next_step(self, path: str, after: int) -> int | None:
        # Resolved links are in NFC, whatever the disk has.
        starts = accumulate(text.nfc(path).split("/"), "{}/{}".format)
        return min((n for start in starts for n in self._step_numbers.get(start, ()) if n > after), default=None)

    @cached_property
    def _contents(self) -> dict[str, set[str]]:
        """The paths directly in each folder that has any, after the moves so far. The root is the empty string."""
        contents: dict[str, set[str]] = {}
        for path in self._tree.paths():
            _list(contents, path)
        return contents

    def _is_file(self, path: str) -> bool:
        return path not in self._contents and path in self._contents.get(posixpath.dirname(path), ())

    def _files_at(self, start: str) -> Iterator[BundlePath]:
        pending = [start]
        while pending:
            path = pending.pop()
            pending += self._contents.get(path, ())
            if self._is_file(path):
                yield BundlePath(path)

    def _is_taken(self, place: BundlePath) -> bool:
        if not self.is_vacant(place):
            return True
        # The disk may have something that no tree lists, such as a symlink or an empty folder.
        return not any(map(self.files.__contains__, _ancestors(place))) and bool(self._tree.exists(place))

    def _require_free(self, place: BundlePath) -> None:
        if self._is_taken(place) or any(map(self._is_file, _ancestors(place))):
            shown = self._project.display_path(place)
            raise Refusal(f"{shown} already exists, or a file is in its way", "Choose another name.")

    def _list_folders(self, top: BundlePath) -> list[BundlePath]:
        """List a folder and those in it. Refuse one that holds anything but folders and the files of the bundle."""
        folders = [top] if self._project.file(top).is_dir() else []
        for folder in folders:
            with os.scandir(self._project.bundle_dir / folder) as entries:
                for entry in entries:
                    path = BundlePath(f"{folder}/{entry.name}")
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(path)
                    elif links.is_hidden(f"{folder}/") or not entry.is_file(follow_symlinks=False):
                        raise Refusal(
                            f"{self._project.display_path(path)} is a symlink or hidden, so it would stay behind",
                            "Move or remove it first.",
                        )
        return folders


def _ancestors(path: str) -> Iterator[str]:
    return (folder[:-1] for folder in index_files.folders_above(path) if folder)


def _list(contents: dict[str, set[str]], path: str) -> None:
    while path and path not in contents.setdefault(folder := posixpath.dirname(path), set()):
        contents[folder].add(path)
        path = folder


def _unlist(contents: dict[str, set[str]], path: str) -> None:
    while path and path not in contents:
        folder = posixpath.dirname(path)
        contents[folder].remove(path)
        if not contents[folder]:
            del contents[folder]
        path = folder


def _require_editable(project: Project, path: BundlePath, place: BundlePath) -> None:
    own_folders = (*layout.IMMUTABLE, layout.DASHBOARD) if project.config.contract else ()
    enters_own_folder = place.startswith(own_folders) and not path.startswith(own_folders)
    if enters_own_folder or not (project.paths.is_editable(path) and project.paths.is_editable(place)):
        raise _cannot_move(project, path, place)


def _cannot_move(project: Project, path: BundlePath, place: BundlePath) -> Refusal:
    return Refusal(f"{project.display_path(path)} cannot move to {project.display_path(place)}", _FIXED_PLACES)


def _require_unreserved(path: BundlePath, place: BundlePath) -> None:
    old_name, new_name = posixpath.basename(path), posixpath.basename(place)
    is_reserved = old_name in links.RESERVED_NAMES or new_name in links.RESERVED_NAMES
    if "index.md" in (path, place) or (is_reserved and old_name != new_name):
        raise Refusal(
            "index.md and log.md are reserved names, and the root index stays where it is", "Choose another name."
        )


def _require_portable(project: Project, old: BundlePath, new: BundlePath) -> None:
    for name in sorted(set(new.split("/")) - set(old.split("/"))):
        if layout.is_windows_device(name):
            message = f"Windows reserves the name {name}, so Git there could not check out {project.display_path(new)}"
            raise Refusal(message, "Choose another name.")
