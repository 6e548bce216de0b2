"""Read a folder in a commit or in the staging area as an `okf.trees.Tree`."""

import posixpath
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Generic, cast

from okf import limits
from okf.errors import OkfError
from okf.git.repository import Pending, Repository, decode, encode, literal_pathspec
from okf.trees import K, P, from_top, object_id
from okf.util.text import nfc

# How the mode of a regular file starts in Git's listings. Symlinks and submodules have other modes.
REGULAR_FILE = "100"


def empty_tree(repository: Repository) -> str:
    """Return the id of the tree with no files, which the first commit is compared with."""
    return object_id(repository.hash_name, b"", b"tree")


class GitTree(Generic[P]):
    """The folder `prefix` in a commit, or in the staging area when `commit` is None. It is listed on first use."""

    kind = "git"

    def __init__(self, repository: Repository, commit: str | None, prefix: str = "") -> None:
        self._repository = repository
        self._commit = commit
        self._prefix = prefix
        self._listing: Pending[bytes] | None = None

    def start_listing(self) -> None:
        """Let Git list the folder now, for a caller that has other work to do before it uses this tree."""
        self._listing = self._listing or self._start_listing(self._prefix)

    def _start_listing(self, folder: str) -> Pending[bytes]:
        if self._commit is None:
            return self._repository.start("ls-files", "--stage", "-z", "--", literal_pathspec(folder))
        pathspecs = [literal_pathspec(folder)] if folder else []
        return self._repository.start("ls-tree", "-r", "-z", "--full-tree", self._commit, "--", *pathspecs)

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[P]:
        listed = cast("Collection[P]", self._blob_ids)
        if folder:
            # Git lists in the order of the bytes, so a folder's files are together. A `0` comes just after a `/`.
            first, end = (
                bisect_left(self._sorted_paths, encode(name), key=encode) for name in (folder, f"{folder[:-1]}0")
            )
            listed = cast("Collection[P]", self._sorted_paths[first:end])
        return listed if depth is None else [path for path in listed if path.count("/") <= depth]

    def has(self, path: str) -> bool:
        return path in self._blob_ids

    def ids(self, paths: Collection[K]) -> dict[K, str]:
        return {path: self._blob_ids[path] for path in paths}

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
        return next(self.read_each([path], limit)) if path in self._blob_ids else None

    def read_each(self, paths: Sequence[str], limit: int = limits.FILE_BYTES) -> Iterator[bytes]:
        objects = self._repository.objects.each([self._blob_ids[path] for path in paths], limit)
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
        all_names, links = self._whole_repository
        if name in all_names:
            return True
        # What lies behind a symlink or in a submodule cannot be seen, so it cannot be called missing.
        while name := posixpath.dirname(name):
            if name in links:
                return True
        return False

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return list(self._blob_ids)

    @cached_property
    def _blob_ids(self) -> dict[str, str]:
        """The id of each regular file in the folder, by its path there."""
        # Entries are cut at fixed offsets, which is faster than splitting thousands of them.
        id_length = len(empty_tree(self._repository))
        if self._commit:
            before_id, after_id = "100644 blob ", "\t"
        else:
            before_id, after_id = "100644 ", " 0\t"
        blob = slice(len(before_id), len(before_id) + id_length)
        path = slice(blob.stop + len(after_id) + len(self._prefix), None)
        files = [entry for entry in self._entries(self._prefix) if entry[:3] == REGULAR_FILE]
        return dict(zip(map(itemgetter(path), files), map(itemgetter(blob), files), strict=True))

    @cached_property
    def _whole_repository(self) -> tuple[set[str], set[str]]:
        """Every file and folder in the repository, and those of them that are symlinks or submodules."""
        names = {"."}
        links = set()
        for entry in self._entries(""):
            path = nfc(entry.partition("\t")[2])
            if not entry.startswith(REGULAR_FILE):
                links.add(path)
            while path and path not in names:
                names.add(path)
                path = path.rpartition("/")[0]
        return names, links

    def _entries(self, folder: str) -> list[str]:
        """Return Git's listing of `folder`. Each entry starts with a mode, and ends with a tab and a path."""
        listing = self._listing if self._listing and folder == self._prefix else self._start_listing(folder)
        output = decode(listing.result())
        entries = output.split("\0")[:-1]
        # After `git add --intent-to-add`, a path is listed as an empty file, though nothing is staged.
        if not self._commit and object_id(self._repository.hash_name, b"") in output:
            staged = self._staged_paths(folder)
            return [entry for entry in entries if entry.partition("\t")[2] in staged]
        return entries

    def _staged_paths(self, folder: str) -> set[str]:
        options = (
            "--cached",
            "--name-only",
            "-z",
            "--no-renames",
            "--ita-invisible-in-index",
            "--ignore-submodules=none",
        )
        nothing = empty_tree(self._repository)
        output = self._repository.run("diff-index", *options, nothing, "--", literal_pathspec(folder))
        return set(decode(output).split("\0"))
