"""One view of a folder, whether it is on disk, in the index or in a commit."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Generic, cast

from okf import limits
from okf.errors import OkfError
from okf.git.repository import Pending, Repository, decode, literal_pathspec
from okf.trees import K, P, from_top, object_id
from okf.util.text import nfc

REGULAR_FILE = "100"


def empty_tree(repository: Repository) -> str:
    return object_id(repository.hash_name, b"", b"tree")


class GitTree(Generic[P]):
    """The folder `prefix` in a commit, or in the index when `commit` is None. It is listed on first use."""

    kind = "git"

    def __init__(self, repository: Repository, commit: str | None, prefix: str = "") -> None:
        self._repository, self._commit, self._prefix = repository, commit, prefix
        self._listing: Pending[bytes] | None = None

    def start_listing(self) -> None:
        """Let Git list the folder now, for a caller that has other work to do before it uses this tree."""
        self._listing = self._listing or self._start_listing(self._prefix)

    def _start_listing(self, folder: str) -> Pending[bytes]:
        if self._commit is None:
            return self._repository.start("ls-files", "--stage", "-z", "--", literal_pathspec(folder))
        places = [literal_pathspec(folder)] if folder else []
        return self._repository.start("ls-tree", "-r", "-z", "--full-tree", self._commit, "--", *places)

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[P]:
        listed = cast("Collection[P]", self._files)
        if depth is not None:
            return [path for path in listed if path.count("/") <= depth and path.startswith(folder)]
        return [path for path in listed if path.startswith(folder)] if folder else listed

    def has(self, path: str) -> bool:
        return path in self._files

    def ids(self, paths: Collection[K]) -> dict[K, str]:
        return {path: self._files[path] for path in paths}

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
        return next(self.read_each([path], limit)) if path in self._files else None

    def read_each(self, paths: Sequence[str], limit: int = limits.FILE_BYTES) -> Iterator[bytes]:
        objects = self._repository.objects.each([self._files[path] for path in paths], limit)
        for path, found in zip(paths, objects, strict=True):
            if found is None:
                raise OkfError(
                    f"Git does not have the content of {self._prefix}{path}", "Run `git fetch` or `git fsck`."
                )
            yield found.data

    def exists(self, path: str) -> bool | None:
        name = from_top(self._prefix, path)
        if name is None:
            return None
        name = nfc(name)
        names, opaque = self._whole_repository
        while name not in names and name not in opaque:
            # What lies behind a symlink or in a submodule cannot be seen, so it cannot be called missing.
            name, names = posixpath.dirname(name), set()
            if not name:
                return False
        return True

    @cached_property
    def _files(self) -> dict[str, str]:
        entries, blob, path = self._entries(self._prefix)
        name = slice(path + len(self._prefix), None)
        return {entry[name]: entry[blob] for entry in entries if entry.startswith(REGULAR_FILE)}

    @cached_property
    def _whole_repository(self) -> tuple[set[str], set[str]]:
        names, opaque = {"."}, set()
        for entry in self._entries("")[0]:
            path = nfc(entry.partition("\t")[2])
            if not entry.startswith(REGULAR_FILE):
                opaque.add(path)
            while path and path not in names:
                names.add(path)
                path = path.rpartition("/")[0]
        return names, opaque

    def _entries(self, folder: str) -> tuple[list[str], slice, int]:
        """Git's listing, and where a regular file's entry has its id and its path."""
        repository, nothing = self._repository, object_id(self._repository.hash_name, b"")
        listing = self._listing if self._listing and folder == self._prefix else self._start_listing(folder)
        output = decode(listing.result())
        if self._commit:
            return output.split("\0")[:-1], slice(12, 12 + len(nothing)), 13 + len(nothing)
        entries = output.split("\0")[:-1]
        # An intent-to-add entry is listed as an empty file, though nothing is staged.
        if nothing in output:
            options = (
                "--cached",
                "--name-only",
                "-z",
                "--no-renames",
                "--ita-invisible-in-index",
                empty_tree(repository),
            )
            staged = set(decode(repository.run("diff-index", *options, "--", literal_pathspec(folder))).split("\0"))
            entries = [entry for entry in entries if entry.partition("\t")[2] in staged]
        return entries, slice(7, 7 + len(nothing)), 10 + len(nothing)
