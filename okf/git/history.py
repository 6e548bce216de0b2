"""The names that a file or folder has had, and the commits that touched it. Paths start at the repository's top."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from okf.git import branches
from okf.git.repository import Repository, decode, literal_pathspec
from okf.git.tree import REGULAR_FILE
from okf.path_types import RepoPath

_LONGEST_CHAIN = 20
_MOST_NAMES = 500
_RENAMES = ("-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-ext-diff")


class Rename(NamedTuple):
    old: str
    new: str
    # Seconds since 1970, or None if it is only staged.
    time: int | None


def is_within(path: str, place: str) -> bool:
    return not place or path == place or path.startswith(f"{place}/")


def renames_leading_to(repository: Repository, place: str) -> list[Rename]:
    """The renames that brought files to `place`, and those that came before them."""
    head = repository.commit("HEAD")
    if head is None:
        return []
    staged = list(_parsed(repository.run("diff-index", "--cached", *_RENAMES, head)))
    found = [rename for rename in staged if is_within(rename.new, place) and not is_within(rename.old, place)]
    seen = {place, *(rename.old for rename in found)}
    pending = set(seen)
    for _ in range(_LONGEST_CHAIN):
        if not pending or len(seen) > _MOST_NAMES:
            break
        # Looking for renames is slow, so it is done only in the commits where one of these names first appears.
        adding = _log(repository, head, pending, "--diff-filter=A")
        output = repository.run("diff-tree", "--stdin", "--format=%ct", "--no-show-signature", *_RENAMES, stdin=adding)
        arrivals = [
            r
            for r in _parsed(output)
            if any(is_within(r.new, name) for name in pending) and not is_within(r.old, place)
        ]
        found += arrivals
        pending = {rename.old for rename in arrivals} - seen
        seen |= pending
    return found


def commits_touching(repository: Repository, places: Collection[str], also: str) -> list[dict[str, str]]:
    """For each commit that touched one of `places`: Git's status letter for its files there, and below `also`."""
    head, places = repository.commit("HEAD"), list(places)[:_MOST_NAMES]
    commits = _log(repository, head, places) if head else b""
    options = ("--stdin", "--root", "-r", "-z", "--no-renames", "--name-status")
    output = repository.run("diff-tree", *options, "--", *map(literal_pathspec, (also, *places)), stdin=commits)
    fields, found = iter(decode(output).split("\0")), list[dict[str, str]]()
    for field in fields:
        if len(field) == 1:
            found[-1][next(fields)] = field
        elif field:
            found.append({})
    return found


def _log(repository: Repository, head: str, places: Collection[str], *options: str) -> bytes:
    plain = ("--format=%H", "--no-patch", "--no-renames", "--no-merges", "--no-show-signature", "--max-count=2000")
    return repository.run(
        "-c", "log.follow=false", "log", *plain, *options, head, "--", *map(literal_pathspec, sorted(places))
    )


def _parsed(output: bytes) -> Iterator[Rename]:
    fields, time = iter(decode(output).split("\0")), None
    for field in map(str.strip, fields):
        if field.startswith("R"):
            yield Rename(next(fields), next(fields), time)
        elif field:
            time = int(field)


def versions_of_files(
    repository: Repository, tips: list[str], base: str | None, folders: list[str]
) -> dict[RepoPath, list[str]]:
    """The blob ids that each file below `folders` has had, oldest first.

    The base branch's history comes before that of `tips`: a merge from it can change a file on the way in.
    """
    target = branches.base_commit(repository, base)
    merge_bases = repository.line("merge-base", target, *tips).split() if target and tips else []
    found: dict[RepoPath, list[str]] = {}
    for commit in dict.fromkeys((*merge_bases, *tips[:1])):
        for _, path, blob in _written(repository, commit, folders, "--first-parent", "-m", "--reverse"):
            if blob not in found.setdefault(path, []):
                found[path].append(blob)
    return found


def additions(repository: Repository, commit: str, folder: str) -> dict[str, list[str]]:
    """The files below `folder` that each ancestor of `commit` added, newest commit first."""
    found: dict[str, list[str]] = {}
    for adding, path, _ in _written(repository, commit, [folder], "--diff-filter=A"):
        found.setdefault(adding, []).append(path)
    return found


def unreachable_blobs(repository: Repository) -> list[str]:
    """What was staged and then staged over, until Git prunes it."""
    lines = decode(repository.run("fsck", "--unreachable", "--connectivity-only", "--no-progress", accept=range(128)))
    return [words[-1] for words in map(str.split, lines.splitlines()) if len(words) == 3 and words[1] == "blob"]


def _written(
    repository: Repository, commit: str, folders: list[str], *options: str
) -> Iterator[tuple[str, RepoPath, str]]:
    plain = ("--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-color", "--format=%H")
    output = repository.run(
        "-c", "log.follow=false", "log", *plain, *options, commit, "--", *map(literal_pathspec, folders)
    )
    fields, current = iter(decode(output).split("\0")), ""
    for field in fields:
        words = field.split()
        if len(words) == 5:
            path = next(fields)
            if words[1].startswith(REGULAR_FILE):
                yield current, RepoPath(path), words[3]
        elif words:
            current = words[0]


def root_commits(repository: Repository) -> list[str]:
    """Return the first commit on HEAD's line of first parents, which every full clone shares. None before a commit."""
    head = repository.commit("HEAD")
    return decode(repository.run("rev-list", "--max-parents=0", "--first-parent", head)).split() if head else []


def read_messages(repository: Repository, revisions: str, folder: str, most: int) -> list[tuple[str, int, str]]:
    """Return the id, author's time and message of the newest `most` commits that touched `folder`, oldest first."""
    options = ("-z", "--no-merges", "--no-show-signature", f"--max-count={most}", "--reverse", "--encoding=UTF-8")
    places = [literal_pathspec(folder)] if folder else []
    output = repository.run("log", *options, "--format=%H %at %B", "--end-of-options", revisions, "--", *places)
    entries = (entry.split(" ", 2) for entry in decode(output).split("\0") if entry)
    return [(commit, int(time), message) for commit, time, message in entries]


def last_changed(repository: Repository, path: RepoPath) -> str:
    """Return the author's time of the last commit that changed a file, in ISO 8601. Empty if there is none."""
    head = repository.commit("HEAD")
    options = ("-1", "--no-show-signature", "--format=%aI")
    return repository.line("log", *options, head, "--", literal_pathspec(path)) if head else ""
