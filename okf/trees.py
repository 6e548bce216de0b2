"""The `Tree` of files on disk. It needs no Git."""

import hashlib
import os
import posixpath
import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Protocol, cast

from okf import limits
from okf.path_types import BundlePath
from okf.util import files
from okf.util.text import nfc

# The coarsest clock that a file system keeps. A file written more recently could change again and look the same.
TIMESTAMPS_TRUSTED_AFTER_NS = 2_000_000_000
# The base of the paths that a tree lists. A tree is of a bundle unless its type says otherwise.
if TYPE_CHECKING:
    from typing_extensions import TypeVar  # Python's own has no default before 3.13.

    P = TypeVar("P", bound=str, covariant=True, default=BundlePath)
else:
    from typing import TypeVar

    P = TypeVar("P", bound=str, covariant=True)
K = TypeVar("K", bound=str)
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


class Tree(Protocol[P]):
    """Paths are relative to the tree's folder and use `/`. Only regular files count: never a symlink."""

    # "disk" or "git". Content ids can be compared only within one kind.
    kind: str

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[P]:
        """Every file below `folder`, which is empty or ends in `/`; with `depth`, those with no more `/` than that."""

    def has(self, path: str) -> bool: ...

    def ids(self, paths: Collection[K]) -> dict[K, str]:
        """Content ids of listed files: equal ids mean equal bytes."""

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
        """A file's bytes, cut off just past `limit`; None if there is no such file."""

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes]:
        """The same for many listed files. Do not read anything else until it is exhausted."""

    def exists(self, path: str) -> bool | None:
        """Whether anything has this name. It may start with `../`; None if that leaves the repository."""


def object_id(hash_name: str, data: bytes, kind: bytes = b"blob") -> str:
    return hashlib.new(hash_name, b"%s %d\0%s" % (kind, len(data), data), usedforsecurity=False).hexdigest()


def fingerprint(ids: Mapping[K, str]) -> str:
    """One id for a listing of paths and their content ids."""
    listing = "//".join([*ids, *ids.values()]).encode(errors="replace")
    return hashlib.sha1(listing, usedforsecurity=False).hexdigest()


def from_top(prefix: str, path: str) -> str | None:
    """`path` relative to the top of the repository, or None if it lies above that."""
    joined = posixpath.normpath(prefix + path)
    return None if joined == ".." or joined.startswith("../") else joined


class DiskTree(Generic[P]):
    """The folder `prefix` below `top`. Each folder is listed once, so make a new tree after writing."""

    kind = "disk"

    def __init__(self, top: Path, prefix: str = "") -> None:
        self._top, self._prefix = top, prefix
        self._root = os.path.join(files.safe_join(top, prefix[:-1]) if prefix else top, "")
        self._listings: dict[str, tuple[dict[str, None], list[str]]] = {}
        self._names: dict[Path, dict[str, str]] = {}

    def paths(self, folder: str = "", depth: int | None = None, skipped: Collection[str] = ()) -> Collection[P]:
        found: dict[str, None] = {}
        pending = [folder]
        while pending:
            names, folders = self._listing(pending.pop())
            found |= names
            pending += (
                name
                for name in folders
                if not (_is_foreign(name) or name in skipped) and (depth is None or name.count("/") <= depth)
            )
        return cast("Collection[P]", found)

    def has(self, path: str) -> bool:
        return path in self._listing(path[: path.rfind("/") + 1])[0]

    def ids(self, paths: Collection[K]) -> dict[K, str]:
        """As in Git's index, a file's size and times stand for its content, unless it was written a moment ago."""
        recent, found = time.time_ns() - TIMESTAMPS_TRUSTED_AFTER_NS, {}
        for folder, inside in groupby(paths, key=lambda path: path[: path.rfind("/") + 1]):
            with self._opened(folder) as descriptor:
                start, skipped = ("", len(folder)) if descriptor is not None else (self._root, 0)
                for path in inside:
                    status = os.stat(start + path[skipped:], dir_fd=descriptor)
                    written, changed = status.st_mtime_ns, status.st_ctime_ns
                    if written < recent and changed < recent:
                        found[path] = f"{status.st_size:x} {written:x} {changed:x}"
                    else:
                        found[path] = object_id("sha1", self._read(path))
        return found

    @contextmanager
    def _opened(self, folder: str) -> Iterator[int | None]:
        """Asking from an open folder spares the system a walk down the whole path for every file."""
        descriptor = os.open(self._root + folder, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
        try:
            yield descriptor
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
        return self._read(path, limit) if self.has(path) else None

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes]:
        return map(self._read, paths)

    def exists(self, path: str) -> bool | None:
        name = from_top(self._prefix, path)
        if name is None:
            return None
        here = self._top
        # By listing, so that the answer is the same on file systems that ignore case or decompose accents.
        for part in nfc(name).split("/") if name != "." else ():
            if here not in self._names:
                self._names[here] = {nfc(entry): entry for entry in (os.listdir(here) if here.is_dir() else ())}
            if part not in self._names[here]:
                return False
            here /= self._names[here][part]
            if here.is_symlink():
                break
        return True

    def _read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        descriptor = os.open(self._root + path, _OPEN_FLAGS)
        try:
            size = min(os.fstat(descriptor).st_size, limit + 1)
            data = os.read(descriptor, size)
            while len(data) < size and (more := os.read(descriptor, size - len(data))):
                data += more
            return data
        finally:
            os.close(descriptor)

    def _listing(self, folder: str) -> tuple[dict[str, None], list[str]]:
        """The regular files and real folders in `folder`. It is reached only through real folders."""
        if folder not in self._listings:
            names: dict[str, None] = {}
            folders: list[str] = []
            if self._is_folder(folder):
                with os.scandir(self._root + folder) as entries:
                    for entry in entries:
                        if entry.is_file(follow_symlinks=False):
                            names[folder + entry.name] = None
                        elif entry.is_dir(follow_symlinks=False):
                            folders.append(f"{folder}{entry.name}/")
            self._listings[folder] = names, folders
        return self._listings[folder]

    def _is_folder(self, folder: str) -> bool:
        if folder:
            return folder in self._listing(folder[: folder.rfind("/", 0, -1) + 1])[1]
        try:
            return stat.S_ISDIR(os.stat(self._root).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return False


def _is_foreign(folder: str) -> bool:
    name = folder[folder.rfind("/", 0, -1) + 1 :]
    return name.startswith(".") or name == "node_modules/"


class Overlay(Generic[P]):
    """A tree with some files replaced in memory, so that edits can be checked before any is written.

    In `replaced`, None stands for a file that is gone. `on_read` is told of each read from the tree beneath.
    """

    def __init__(
        self,
        tree: Tree[P],
        replaced: Mapping[P, bytes | None],
        on_read: Callable[[P, bytes | None], None] | None = None,
    ) -> None:
        self._on_read = on_read
        self._tree, self.kind = tree, tree.kind
        self._replaced = cast("Mapping[str, bytes | None]", replaced)

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[P]:
        new = (
            path for path in self._replaced if path.startswith(folder) and (depth is None or path.count("/") <= depth)
        )
        listed: dict[str, None] = dict.fromkeys((*self._tree.paths(folder, depth), *new))
        return [cast("P", path) for path in listed if self.has(path)]

    def has(self, path: str) -> bool:
        return self._replaced[path] is not None if path in self._replaced else self._tree.has(path)

    def ids(self, paths: Collection[K]) -> dict[K, str]:
        own = {path: object_id("sha1", self._replaced[path] or b"") for path in paths if path in self._replaced}
        return self._tree.ids([path for path in paths if path not in own]) | own

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
        if path in self._replaced:
            return self._replaced[path]
        data = self._tree.read(path, limit)
        if self._on_read:
            self._on_read(cast("P", path), data)
        return data

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes]:
        return (self.read(path) or b"" for path in paths)

    def exists(self, path: str) -> bool | None:
        if path in self._replaced:
            return self.has(path)
        is_new_folder = any(data is not None and name.startswith(f"{path}/") for name, data in self._replaced.items())
        return is_new_folder or self._tree.exists(path)
