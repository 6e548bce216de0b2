"""Finds a repository and runs Git's plumbing in it."""

import os
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from okf.errors import OkfError
from okf.git.objects import ObjectReader
from okf.path_types import RepoPath
from okf.util import files

# Git exports these to hooks. They describe the hook's repository, which may not be the one okf was pointed at.
_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_PATHSPEC_MODES = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
_REBASE_FOLDERS = ("rebase-merge", "rebase-apply")

T = TypeVar("T")
U = TypeVar("U")


class GitError(OkfError):
    """Git failed. That is never the same as "no changes"."""


class Pending(Generic[T]):
    """The answer to a query that Git may still be working on, while okf does something else."""

    def __init__(self, collect: Callable[[], T]) -> None:
        self._collect = cache(collect)

    def result(self) -> T:
        """Wait for the answer. Later calls return the same one."""
        return self._collect()

    def then(self, convert: Callable[[T], U]) -> "Pending[U]":
        return Pending(lambda: convert(self.result()))


@dataclass(frozen=True, eq=False)
class Repository:
    """A Git working tree, and the means to run Git in it. Made by `find`."""

    top: Path
    git_dir: Path
    common_dir: Path
    hooks_dir: Path
    hash_name: str
    environment: Mapping[str, str]
    _readers: dict[int, ObjectReader] = field(default_factory=dict)

    def start(self, *arguments: str, stdin: bytes = b"", accept: Collection[int] = (0,)) -> Pending[bytes]:
        """Start Git without waiting for it. The result raises `GitError` for an exit status that is not in `accept`."""
        process = _start(self.top, self.environment, arguments)
        _widen(process)

        def collect() -> bytes:
            done = _finish(process, stdin)
            if done.returncode not in accept:
                said = decode(done.stderr).strip() or f"exit status {done.returncode}"
                raise GitError(f"git {arguments[0]} failed: {said}", "Deal with what Git reports, then run this again.")
            return done.stdout

        return Pending(collect)

    def run(self, *arguments: str, stdin: bytes = b"", accept: Collection[int] = (0,)) -> bytes:
        """Run Git and return its output."""
        return self.start(*arguments, stdin=stdin, accept=accept).result()

    def line(self, *arguments: str) -> str:
        """The output of a query for which exit status 1 means "there is none"."""
        return decode(self.run(*arguments, accept=(0, 1))).strip()

    @property
    def objects(self) -> ObjectReader:
        """One for each process, since a forked one must not share its parent's pipes."""
        process = os.getpid()
        if process not in self._readers:
            self._readers[process] = ObjectReader(self.top, self.environment)
        return self._readers[process]

    def commit(self, revision: str) -> str | None:
        return self.objects.id_of(f"{revision}^{{commit}}")

    @property
    def branch(self) -> str:
        """The branch being worked on right now, also during a rebase. Empty on a detached HEAD."""
        head = decode(files.read(self.git_dir / "HEAD") or b"").strip()
        # The file usually says, which saves a process. With the reftable format it holds only a placeholder.
        if head.startswith("ref: ") and head != "ref: refs/heads/.invalid":
            name = head.removeprefix("ref: ")
        else:
            name = self.line("symbolic-ref", "--quiet", "HEAD")
        for folder in _REBASE_FOLDERS:
            name = name or decode(files.read(self.git_dir / folder / "head-name") or b"").strip()
        return name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else ""

    @property
    def is_rebasing(self) -> bool:
        return any((self.git_dir / folder).is_dir() for folder in _REBASE_FOLDERS)

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def parents(self) -> list[str]:
        """The parents that a commit made now would have: none for the first, several in a merge."""
        head = self.commit("HEAD")
        return [head, *decode(files.read(self.git_dir / "MERGE_HEAD") or b"").split()] if head else []

    def prefix_of(self, folder: Path) -> RepoPath:
        relative = folder.relative_to(self.top).as_posix()
        return RepoPath("" if relative == "." else f"{relative}/")


def decode(output: bytes) -> str:
    return output.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def literal_pathspec(path: str) -> str:
    return f":(top,literal){path}" if path else ":/"


def foreign_environment() -> dict[str, str]:
    """The environment for working in a repository other than the one whose hook may be running."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATION + _PATHSPEC_MODES}


def find(start: Path) -> Repository | None:
    """The repository whose working tree holds `start`, if any."""
    environment = foreign_environment()
    named_dir, named_tree = (os.environ.get(name) for name in ("GIT_DIR", "GIT_WORK_TREE"))
    if named_dir and named_tree and start.is_relative_to(Path(named_tree).resolve()):
        environment |= {"GIT_DIR": os.path.abspath(named_dir), "GIT_WORK_TREE": os.path.abspath(named_tree)}
    elif not any(os.path.lexists(folder / ".git") for folder in (start, *start.parents)):
        return None
    questions = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--git-path", "hooks")
    done = _finish(_start(start, {**environment, "LC_ALL": "C"}, ("rev-parse", *questions, "--show-object-format")))
    if done.returncode:
        said = decode(done.stderr).strip()
        if "not a git repository (or any" in said:
            return None
        raise GitError(f"Git cannot work in {start}: {said}", "Run okf inside a working tree that Git accepts.")
    *folders, hash_name = decode(done.stdout).splitlines()
    top, git_dir, common_dir, hooks_dir = ((start / folder).resolve() for folder in folders)
    # `commit -a` and `commit -- path` stage into a temporary index, and name it relative to the top.
    if index_file := os.environ.get("GIT_INDEX_FILE"):
        index = (top / index_file).resolve()
        if index.parent == git_dir or ".git" not in index.parts:
            environment["GIT_INDEX_FILE"] = str(index)
    environment["GIT_OPTIONAL_LOCKS"] = "0"
    return Repository(top, git_dir, common_dir, hooks_dir, hash_name, environment)


def require(start: Path) -> Repository:
    repository = find(start)
    if repository is None:
        raise not_a_repository(start)
    return repository


def not_a_repository(folder: Path) -> OkfError:
    return OkfError(f"{folder} is not in a Git repository", "Go to one, or create one with `git init`.")


def _start(folder: Path, environment: Mapping[str, str], arguments: tuple[str, ...]) -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(["git", *arguments], cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)
    except FileNotFoundError:
        raise GitError("git is not on the path", "Install Git 2.31 or later.") from None


def _widen(process: "subprocess.Popen[bytes]") -> None:
    """With the usual small pipe, Git would stop after 64 KB and wait until okf comes to read."""
    if sys.platform == "linux" and process.stdout:
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 1 << 20)


def _finish(process: "subprocess.Popen[bytes]", stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    output, errors = process.communicate(stdin)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)
