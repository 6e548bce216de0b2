"""What differs between the thing being checked and its bases. Paths are relative to the top of the repository."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from okf.errors import OkfError
from okf.git.repository import Pending, Repository, decode, literal_pathspec
from okf.git.tree import REGULAR_FILE, empty_tree
from okf.path_types import RepoPath
from okf.trees import object_id
from okf.util import files
from okf.util.text import join_some, with_lf

# Stands for the id of content that is on disk and that Git has not hashed.
ON_DISK = "on-disk"
# Symlinks and submodules get ids with this prefix: they change, but they are not files.
_NOT_A_FILE = "link:"


class Delta(NamedTuple):
    """Content ids before and after; None where the path is absent."""

    old: str | None
    new: str | None

    @property
    def was_file(self) -> bool:
        return self.old is not None and not self.old.startswith(_NOT_A_FILE)

    @property
    def is_file(self) -> bool:
        return self.new is not None and not self.new.startswith(_NOT_A_FILE)


class Base(NamedTuple):
    commit: str
    deltas: Mapping[RepoPath, Delta]


@dataclass(frozen=True)
class Comparison:
    """`head` is a commit, or None for the index or the disk. `target` is the branch it would be merged into."""

    head: str | None
    on_disk: bool
    bases: tuple[Base, ...]
    target: Base | None = None
    unmerged: tuple[RepoPath, ...] = ()
    untracked: tuple[RepoPath, ...] = ()

    @cached_property
    def introduced(self) -> dict[RepoPath, Delta]:
        """What differs from every base and from the target: the part that this change is answerable for."""
        first, *others = (*self.bases, self.target) if self.target else self.bases
        own = {}
        for path, delta in first.deltas.items():
            if all(path in other.deltas for other in others):
                versions = (base.deltas[path].old for base in (first, *others))
                own[path] = Delta(next(filter(None, versions), None), delta.new)
        return own

    @cached_property
    def touched(self) -> set[RepoPath]:
        return {path for base in self.bases for path in base.deltas}


def compare_staged(repository: Repository) -> Comparison:
    parents = repository.parents() or [empty_tree(repository)]
    return Comparison(
        None, False, tuple(Base(parent, _resolved(changed_files(repository, parent))) for parent in parents)
    )


def compare_with_base(repository: Repository, revision: str, head: str | None) -> Comparison:
    """The commit `head`, or the index, against its merge base with `revision`."""
    target = commit_or_error(repository, revision)
    tips = [commit_or_error(repository, head)] if head else repository.parents()
    merge_bases = repository.line("merge-base", "--all", target, *tips).split() if tips else []
    if not merge_bases:
        if repository.is_shallow:
            message = f"this clone is shallow, and holds no commit that {revision} and HEAD share"
            raise OkfError(message, "Run `git fetch --unshallow`. In GitHub Actions, check out with fetch-depth: 0.")
        raise OkfError(f"{revision} and HEAD have no history in common", "Name the branch that this one started from.")
    tip = tips[0] if head else None
    against = {base: Base(base, _resolved(changed_files(repository, base, tip))) for base in {*merge_bases, target}}
    return Comparison(tip, False, tuple(against[base] for base in merge_bases), against[target])


def start_working_comparison(repository: Repository, folder: str = "") -> Pending[Comparison]:
    """Start `compare_working_tree`. Collect the result before writing any file."""
    options = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    status = repository.start("status", *options, "--", literal_pathspec(folder))
    return status.then(lambda output: _from_status(repository, decode(output).split("\0")))


def compare_working_tree(repository: Repository, folder: str = "") -> Comparison:
    """Compare the files on disk below `folder`, untracked ones included, with HEAD."""
    return start_working_comparison(repository, folder).result()


def _from_status(repository: Repository, entries: list[str]) -> Comparison:
    deltas: dict[RepoPath, Delta] = {}
    unstaged: set[RepoPath] = set()
    for entry in entries:
        if entry.startswith("1 "):
            _, states, _, old_mode, _, disk_mode, old, in_index, name = entry.split(" ", 8)
            path = RepoPath(name)
            deltas[path] = Delta(
                _content(old_mode, old), _content(disk_mode, in_index if states[1] == "." else ON_DISK)
            )
            if states[1] != ".":
                unstaged.add(path)
        elif entry.startswith("u "):
            _, _, _, _, our_mode, _, disk_mode, _, ours, _, name = entry.split(" ", 10)
            path = RepoPath(name)
            deltas[path] = Delta(_content(our_mode, ours), _content(disk_mode, ON_DISK))
            unstaged.add(path)
        elif entry.startswith("? "):
            path = RepoPath(entry[2:])
            is_file = not path.endswith("/") and not (repository.top / path).is_symlink()
            deltas[path] = Delta(deltas[path].old if path in deltas else None, ON_DISK if is_file else _NOT_A_FILE)
            unstaged.add(path)
    head, *merged = repository.parents() or [empty_tree(repository)]
    bases = [Base(head, {path: delta for path, delta in deltas.items() if _differs(repository, path, delta)})]
    for parent in merged:
        theirs = changed_files(repository, parent)
        for path in unstaged:
            before = theirs[path].old if path in theirs else repository.objects.id_of(f"{parent}:{path}")
            theirs[path] = Delta(before, deltas[path].new)
        bases.append(Base(parent, {path: delta for path, delta in theirs.items() if _differs(repository, path, delta)}))
    unmerged = tuple(RepoPath(entry.split(" ", 10)[10]) for entry in entries if entry.startswith("u "))
    return Comparison(
        None,
        True,
        tuple(bases),
        unmerged=unmerged,
        untracked=tuple(RepoPath(e[2:]) for e in entries if e.startswith("? ")),
    )


def start_last_deletions(repository: Repository, folder: str) -> Pending[list[RepoPath]]:
    """Start listing what the last commit deleted below `folder`, as a plain `git revert` does without any hook."""
    options = ("-r", "-z", "--name-only", "--no-commit-id", "--no-renames", "--diff-filter=D")
    accept = (0,) if repository.parents() else (128,)
    listing = repository.start("diff-tree", *options, "HEAD", "--", literal_pathspec(folder), accept=accept)
    return listing.then(lambda output: list(map(RepoPath, decode(output).split("\0")[:-1])))


def start_ignored(repository: Repository, folder: str) -> Pending[tuple[str, ...]]:
    """Start listing what Git ignores strictly below `folder`, relative to it. A whole folder ends in `/`."""

    def parse(output: bytes) -> tuple[str, ...]:
        names = decode(output).split("\0")
        return tuple(name[len(folder) :] for name in names if name.startswith(folder) and name != folder)

    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    # Git 2.39 fails, instead of listing nothing, when a folder above this one is ignored.
    return repository.start("ls-files", *options, "--", literal_pathspec(folder), accept=(0, 128)).then(parse)


def is_ignored(ignored_paths: tuple[str, ...], path: str) -> bool:
    return any(path == name or (name.endswith("/") and path.startswith(name)) for name in ignored_paths)


def changed_files(repository: Repository, old: str, new: str | None = None, folder: str = "") -> dict[RepoPath, Delta]:
    """From the commit `old` to the commit `new`, or to the index."""
    options = ("-z", "--no-renames", "--no-ext-diff")
    if new:
        output = repository.run("diff-tree", "-r", *options, old, new, "--", literal_pathspec(folder))
    else:
        output = repository.run(
            "diff-index", "--cached", "--ita-invisible-in-index", *options, old, "--", literal_pathspec(folder)
        )
    fields = decode(output).split("\0")
    deltas = {}
    for details, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, old_id, new_id, status = details[1:].split()
        deltas[RepoPath(path)] = Delta(
            _content(old_mode, old_id), ON_DISK if status == "U" else _content(new_mode, new_id)
        )
    return deltas


def commit_or_error(repository: Repository, revision: str) -> str:
    if len(revision) >= 7 and not revision.strip("0"):
        message = "the base is all zeros, which is how CI says that a pushed branch is new"
        raise OkfError(message, "Compare with the default branch instead: `okf validate --base origin/main`.")
    commit = repository.commit(revision) if revision else None
    if commit:
        return commit
    if revision == "HEAD":
        raise OkfError("this repository has no commit yet", "Commit first, or use `okf validate --staged`.")
    fix = "Check the name, or run `git fetch`."
    if repository.is_shallow:
        fix = "This clone is shallow: fetch that branch with its history. In GitHub Actions, set fetch-depth: 0."
    raise OkfError(f"Git knows no commit called {revision!r}", fix)


def _content(mode: str, content_id: str) -> str | None:
    if mode == "000000":
        return None
    return content_id if mode.startswith(REGULAR_FILE) else _NOT_A_FILE + content_id


def _resolved(deltas: dict[RepoPath, Delta]) -> dict[RepoPath, Delta]:
    if unmerged := [path for path, delta in deltas.items() if delta.new == ON_DISK]:
        fix = "Run `okf sync`, which settles journals and views. Resolve and `git add` any other file."
        raise OkfError(f"the index still has conflicts in {join_some(unmerged)}", fix)
    return deltas


def _differs(repository: Repository, path: str, delta: Delta) -> bool:
    """False for a file that was changed in the index and then changed back on disk."""
    if delta.new != ON_DISK or not delta.was_file:
        return delta.old != delta.new
    file = repository.top / path
    data = files.read(file) if file.is_file() and file.stat().st_size < 1 << 24 else None
    return data is None or all(delta.old != object_id(repository.hash_name, form) for form in (data, with_lf(data)))
