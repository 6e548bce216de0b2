"""A merge, rebase, cherry-pick or revert that stopped at a conflict."""

import re
from pathlib import Path
from typing import NamedTuple

from okf.git.repository import Pending, Repository, decode, literal_pathspec
from okf.path_types import BundlePath
from okf.util import files

# Longer than any marker in a person's text.
MARKER_LENGTH = 41


class Stages(NamedTuple):
    """None where that side does not have the file."""

    base: bytes | None
    ours: bytes | None
    theirs: bytes | None


def start_unmerged(repository: Repository, folder: str) -> Pending[dict[BundlePath, Stages]]:
    """Start `unmerged_files`."""
    listing = repository.start("ls-files", "--unmerged", "-z", "--", literal_pathspec(folder))
    return listing.then(lambda output: _parse_unmerged(repository, folder, output))


def unmerged_files(repository: Repository, folder: str) -> dict[BundlePath, Stages]:
    """Return the three versions of each conflicted file in the bundle at `folder`."""
    return start_unmerged(repository, folder).result()


def _parse_unmerged(repository: Repository, folder: str, output: bytes) -> dict[BundlePath, Stages]:
    found: dict[str, list[bytes | None]] = {}
    for entry in decode(output).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        _, blob, stage = details.split()
        found.setdefault(path[len(folder) :], [None] * 3)[int(stage) - 1] = repository.objects.data_of(blob)
    return {BundlePath(path): Stages(*stages) for path, stages in found.items()}


def incoming_commit(repository: Repository) -> str | None:
    """The commit whose changes are being brought in, if Git says."""
    # A rebase can leave REBASE_HEAD behind when it ends.
    rebasing = repository.is_rebasing
    for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", *(["REBASE_HEAD"] if rebasing else [])):
        if commit := repository.commit(name):
            return commit
    squashed = re.search(
        rb"^commit ([0-9a-f]{40,64})$", files.read(repository.git_dir / "SQUASH_MSG") or b"", re.MULTILINE
    )
    return squashed[1].decode() if squashed else None


def is_reverting(repository: Repository) -> bool:
    return repository.commit("REVERT_HEAD") is not None


def merge_text(repository: Repository, base: str, ours: str, theirs: str) -> str:
    """A three-way merge, with conflicts between markers of `MARKER_LENGTH`."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        places = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for place, content in zip(places, (ours, base, theirs), strict=True):
            place.write_bytes(content.encode())
        # With --diff3 Git does not fuse nearby conflicts, which would repeat the lines between them.
        options = ("--stdout", "--diff3", f"--marker-size={MARKER_LENGTH}")
        return decode(repository.run("merge-file", *options, *map(str, places), accept=range(128)))
