"""The index: staging, and listing."""

import time
from collections.abc import Collection

from okf.git.repository import GitError, Repository, decode, encode, literal_pathspec

_ATTEMPTS = 20
_FILES = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--")


def stage(repository: Repository, paths: Collection[str]) -> None:
    """Makes the index match the disk for exactly these paths, whether they are new, ignored or gone."""
    _update(repository, paths, "--add", "--remove")


def untrack(repository: Repository, paths: Collection[str]) -> None:
    """Takes paths out of the index, and leaves them on disk."""
    _update(repository, paths, "--force-remove")


def _update(repository: Repository, paths: Collection[str], *options: str) -> None:
    names = b"".join(encode(path) + b"\0" for path in paths)
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            repository.run("update-index", *options, "-z", "--stdin", stdin=names)
            return
        except GitError as error:
            # Editors poll Git in the background and hold the index for a moment.
            if ".lock" not in error.message or attempt == _ATTEMPTS:
                raise
            time.sleep(0.05)


def expect_list_files(repository: Repository, folder: str) -> None:
    repository.start(*_FILES, literal_pathspec(folder))


def list_files(repository: Repository, folder: str) -> list[str]:
    """The files below `folder`, relative to it: those that Git tracks, and the others that it does not ignore."""
    output = repository.run(*_FILES, literal_pathspec(folder))
    return [path[len(folder) :] for path in dict.fromkeys(decode(output).split("\0")) if path]
