"""Earlier versions of files. Only repairs, and findings that explain one, need these."""

from collections.abc import Iterator

from okf.git import branches
from okf.git.repository import Repository, decode, literal
from okf.git.trees import REGULAR_FILE


def published(repository: Repository, tips: list[str], base: str | None, folders: list[str]) -> dict[str, list[str]]:
    """The blob ids that each file below `folders` has had, oldest first.

    The base branch's history comes before that of `tips`: a merge from it can change a file on the way in.
    """
    target = branches.base_commit(repository, base)
    merge_bases = repository.line("merge-base", target, *tips).split() if target and tips else []
    found: dict[str, list[str]] = {}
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


def _written(repository: Repository, commit: str, folders: list[str], *options: str) -> Iterator[tuple[str, str, str]]:
    plain = ("--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-color", "--format=%H")
    output = repository.run("-c", "log.follow=false", "log", *plain, *options, commit, "--", *map(literal, folders))
    fields, current = iter(decode(output).split("\0")), ""
    for field in fields:
        words = field.split()
        if len(words) == 5:
            path = next(fields)
            if words[1].startswith(REGULAR_FILE):
                yield current, path, words[3]
        elif words:
            current = words[0]
