"""Inspect a merge, rebase, cherry-pick or revert that stopped at a conflict, and merge texts as Git does."""

import re
from pathlib import Path
from typing import NamedTuple

from okf.git.repository import Pending, Repository, decode, literal_pathspec
from okf.path_types import BundlePath, RepoPath
from okf.util import files

# The length of the conflict markers from `merge_text`. It is longer than any marker in a person's text.
MARKER_LENGTH = 41


class Stages(NamedTuple):
    """The three versions of a conflicted file. A version is None where that side does not have the file."""

    base: bytes | None
    ours: bytes | None
    theirs: bytes | None


def start_unmerged(repository: Repository, folder: RepoPath) -> Pending[dict[BundlePath, Stages]]:
    """Start `unmerged_files`."""
    listing = repository.start("ls-files", "--unmerged", "-z", "--", literal_pathspec(folder))
    return listing.then(lambda output: _parse_unmerged(repository, folder, output))


def unmerged_files(repository: Repository, folder: RepoPath) -> dict[BundlePath, Stages]:
    """Return the three versions of each conflicted file in the bundle at `folder`."""
    return start_unmerged(repository, folder).result()


def _parse_unmerged(repository: Repository, folder: RepoPath, output: bytes) -> dict[BundlePath, Stages]:
    found: dict[BundlePath, dict[str, bytes | None]] = {}
    for entry in decode(output).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        _, blob, stage = details.split()
        found.setdefault(BundlePath(path[len(folder) :]), {})[stage] = repository.objects.data_of(blob)
    return {
        path: Stages(base=by_stage.get("1"), ours=by_stage.get("2"), theirs=by_stage.get("3"))
        for path, by_stage in found.items()
    }


def incoming_commit(repository: Repository) -> str | None:
    """Return the commit whose changes are being brought in, or None if Git has not noted one."""
    refs = ["MERGE_HEAD", "CHERRY_PICK_HEAD"]
    # A rebase can leave REBASE_HEAD behind when it ends.
    if repository.is_rebasing:
        refs.append("REBASE_HEAD")
    for ref in refs:
        if commit := repository.commit(ref):
            return commit
    # `git merge --squash` sets no ref, but names the commits in the message that it prepares.
    squash_message = files.read(repository.git_dir / "SQUASH_MSG") or b""
    match = re.search(rb"^commit ([0-9a-f]{40,64})$", squash_message, re.MULTILINE)
    return match[1].decode() if match else None


def is_reverting(repository: Repository) -> bool:
    return repository.commit("REVERT_HEAD") is not None


def merge_text(repository: Repository, base: str, ours: str, theirs: str) -> str:
    """Return the three-way merge of some texts, with any conflicts between markers of `MARKER_LENGTH`."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        inputs = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, content in zip(inputs, (ours, base, theirs), strict=True):
            file.write_bytes(content.encode())
        # With --diff3 Git does not fuse nearby conflicts, which would repeat the lines between them.
        options = ("--stdout", "--diff3", f"--marker-size={MARKER_LENGTH}")
        return decode(repository.run("merge-file", *options, *map(str, inputs), accept=range(128)))
