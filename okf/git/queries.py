"""Questions about everything that Git has: all branches' file names, and all files' text and ids."""

from collections.abc import Collection, Iterator

from okf.git.diff import ON_DISK, Comparison
from okf.git.repository import Repository, decode, encode, literal_pathspec
from okf.git.tree import GitTree
from okf.util import globs


def names_ever_added(repository: Repository, folder: str, pattern: str) -> list[str]:
    """The files below `folder` whose name matches, in the history of every local and remote-tracking branch."""
    head = repository.commit("HEAD")
    plain = ("--format=", "--name-only", "-z", "--root", "--no-renames", "--no-show-signature", "--diff-filter=A")
    everywhere = ("--full-history", "--diff-merges=first-parent", "--branches", "--remotes", *([head] if head else []))
    if not (head or repository.line("for-each-ref", "--count=1", "refs/heads", "refs/remotes")):
        return []
    wanted = f":(top,glob){globs.escape(folder)}**/{pattern}"
    output = repository.run("-c", "log.follow=false", "log", *plain, *everywhere, "--", wanted)
    return [name.strip() for name in decode(output).split("\0") if name.strip()]


def arrival_times(repository: Repository, folder: str, skipped: str) -> dict[str, int]:
    """When each file below `folder` last came to this branch, in seconds since 1970. A merge is when its files came."""
    head = repository.commit("HEAD")
    options = (
        "--format=%x01%ct",
        "--name-only",
        "-z",
        "--root",
        "--no-renames",
        "--no-show-signature",
        "--diff-filter=A",
    )
    places = (literal_pathspec(folder), f":(top,literal,exclude){skipped}")
    output = (
        repository.run("-c", "log.follow=false", "log", *options, "--first-parent", "-m", head, "--", *places)
        if head
        else b""
    )
    commits = (commit.split("\0") for commit in reversed(decode(output).split("\x01")[1:]))
    return {name.removeprefix("\n"): int(time) for time, *names in commits for name in names if name}


def grep(repository: Repository, word: str, folder: str, skipped: Collection[str]) -> Iterator[tuple[str, int, str]]:
    """Path, line number and line, in the text files on disk that Git does not ignore. Paths start at `folder`."""
    options = (
        "-z",
        "-n",
        "-I",
        "-F",
        "--untracked",
        "--no-color",
        "--no-column",
        "--full-name",
        "--no-recurse-submodules",
    )
    exclusions = (f":(top,literal,exclude){path}" for path in skipped)
    output = decode(
        repository.run("grep", *options, "-e", word, "--", literal_pathspec(folder), *exclusions, accept=(0, 1))
    )
    start = 0
    while start < len(output):
        end = output.index("\n", output.index("\0", start))
        path, number, line = output[start:end].split("\0", 2)
        yield path[len(folder) :], int(number), line
        start = end + 1


def ids_in(repository: Repository, commit: str | None, folder: str) -> dict[str, str]:
    """The blob id of each file below `folder` in a commit, or in the index."""
    tree = GitTree(repository, commit, folder)
    return tree.ids(tree.paths())


def ids_on_disk(repository: Repository, working: Comparison, folder: str) -> dict[str, str]:
    """The same for the working tree. A file that Git has not hashed yet has `ON_DISK`."""
    base = working.bases[0]
    found = ids_in(repository, base.commit, folder)
    for path, delta in base.deltas.items():
        found.pop(path[len(folder) :], None)
        if delta.is_file and delta.new:
            found[path[len(folder) :]] = delta.new
    return found


def hash_unstaged(repository: Repository, ids: dict[str, str], folder: str) -> dict[str, str]:
    """With the id that staging would give in place of `ON_DISK`, so that line endings make no difference."""
    paths = [path for path, blob in ids.items() if blob == ON_DISK]
    quoted = ((folder + path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for path in paths)
    output = (
        repository.run("hash-object", "--stdin-paths", stdin=encode("".join(f'"{path}"\n' for path in quoted)))
        if paths
        else b""
    )
    return ids | dict(zip(paths, decode(output).split(), strict=True))
