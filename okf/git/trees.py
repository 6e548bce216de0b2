"""One view of a folder, whether it is on disk, in the index or in a commit."""

import hashlib
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from okf.errors import OkfError
from okf.git.repository import Repository, decode, literal
from okf.text import composed

REGULAR_FILE = "100"


class Tree(Protocol):
    """Paths are relative to the tree's folder and use `/`. Only regular files count: never a symlink."""

    # "disk" or "git". Content ids can be compared only within one kind.
    kind: str

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[str]:
        """Every file below `folder`, which is empty or ends in `/`; with `depth`, those with no more `/` than that."""

    def has(self, path: str) -> bool: ...

    def ids(self, paths: Collection[str]) -> dict[str, str]:
        """Content ids of listed files: equal ids mean equal bytes."""

    def read(self, path: str) -> bytes | None:
        """A file's bytes, cut off just past the size limit; None if there is no such file."""

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes]:
        """The same for many listed files. Do not read anything else until it is exhausted."""

    def exists(self, path: str) -> bool | None:
        """Whether anything has this name. It may start with `../`; None if that leaves the repository."""


def object_id(hash_name: str, data: bytes, kind: bytes = b"blob") -> str:
    return hashlib.new(hash_name, b"%s %d\0%s" % (kind, len(data), data), usedforsecurity=False).hexdigest()


def fingerprint(ids: Mapping[str, str]) -> str:
    """One id for a listing of paths and their content ids."""
    listing = "//".join([*ids, *ids.values()]).encode(errors="replace")
    return hashlib.sha1(listing, usedforsecurity=False).hexdigest()


def empty_tree(repository: Repository) -> str:
    return object_id(repository.hash_name, b"", b"tree")


def from_top(prefix: str, path: str) -> str | None:
    """`path` relative to the top of the repository, or None if it lies above that."""
    joined = posixpath.normpath(prefix + path)
    return None if joined == ".." or joined.startswith("../") else joined


def expect_index(repository: Repository, folder: str) -> None:
    """Starts on the listing that a tree of this folder in the index will ask for."""
    repository.start(*_index_listing(folder))


def _index_listing(folder: str) -> tuple[str, ...]:
    return "ls-files", "--stage", "-z", "--", literal(folder)


class GitTree:
    """The folder `prefix` in a commit, or in the index when `commit` is None. It is listed on first use."""

    kind = "git"

    def __init__(self, repository: Repository, commit: str | None, prefix: str = "") -> None:
        self._repository, self._commit, self._prefix = repository, commit, prefix

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[str]:
        if depth is not None:
            return [path for path in self._files if path.count("/") <= depth and path.startswith(folder)]
        return [path for path in self._files if path.startswith(folder)] if folder else self._files

    def has(self, path: str) -> bool:
        return path in self._files

    def ids(self, paths: Collection[str]) -> dict[str, str]:
        return {path: self._files[path] for path in paths}

    def read(self, path: str) -> bytes | None:
        return next(self.read_each([path])) if path in self._files else None

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes]:
        objects = self._repository.objects.each([self._files[path] for path in paths])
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
        name = composed(name)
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
            path = composed(entry.partition("\t")[2])
            if not entry.startswith(REGULAR_FILE):
                opaque.add(path)
            while path and path not in names:
                names.add(path)
                path = path.rpartition("/")[0]
        return names, opaque

    def _entries(self, folder: str) -> tuple[list[str], slice, int]:
        """Git's listing, and where a regular file's entry has its id and its path."""
        repository, nothing = self._repository, object_id(self._repository.hash_name, b"")
        if self._commit:
            output = decode(
                repository.run(
                    "ls-tree", "-r", "-z", "--full-tree", self._commit, "--", *([literal(folder)] if folder else [])
                )
            )
            return output.split("\0")[:-1], slice(12, 12 + len(nothing)), 13 + len(nothing)
        output = decode(repository.run(*_index_listing(folder)))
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
            staged = set(decode(repository.run("diff-index", *options, "--", literal(folder))).split("\0"))
            entries = [entry for entry in entries if entry.partition("\t")[2] in staged]
        return entries, slice(7, 7 + len(nothing)), 10 + len(nothing)
