"""Name the revisions that a run of `validate` looks at, and read files from any of them in the same way.

A revision here is a commit id, `STAGING_AREA` or `DISK`.
"""

from dataclasses import dataclass, field
from pathlib import Path

from okf.git.diff import start_ignored
from okf.git.repository import Pending, Repository
from okf.git.tree import GitTree
from okf.path_types import RepoPath
from okf.project import config, discovery
from okf.trees import DiskTree, Tree
from okf.util import files

# Git reads `:0:PATH` as the staged file, just as it reads `COMMIT:PATH` as the committed one.
STAGING_AREA = ":0"
DISK = "disk"


@dataclass(frozen=True, eq=False, repr=False)
class Revisions:
    """The revisions of one run, which all its projects share. Outside Git, every revision is the disk."""

    # The top of the repository, or the folder checked.
    top: Path
    repository: Repository | None
    # The revision that is being checked.
    head: str
    # The commits that the change started from. A merge has several.
    bases: tuple[str, ...] = ()
    # With `--base`, the commit that the change is to be merged into.
    target: str | None = None
    # Lines for the report, collected as the run goes.
    notices: list[str] = field(default_factory=list)
    _git_trees: dict[tuple[str, str], GitTree] = field(default_factory=dict)
    _ignored: dict[str, Pending[tuple[str, ...]]] = field(default_factory=dict)

    def tree(self, revision: str, folder: RepoPath) -> Tree:
        if revision == DISK or self.repository is None:
            return DiskTree(self.top, folder)
        return self.git_tree(revision, folder)

    def git_tree(self, revision: str, folder: RepoPath) -> GitTree:
        """Return a folder of a commit or of the staging area. Git lists each at most once."""
        assert self.repository
        tree: GitTree = GitTree(self.repository, None if revision == STAGING_AREA else revision, folder)
        return self._git_trees.setdefault((revision, folder), tree)

    def start_ignored(self, folder: RepoPath) -> Pending[tuple[str, ...]]:
        """Start listing the paths that Git ignores below `folder`, unless that is already under way."""
        assert self.repository
        if folder not in self._ignored:
            self._ignored[folder] = start_ignored(self.repository, folder)
        return self._ignored[folder]

    def read(self, revision: str, file: Path) -> bytes | None:
        """Return a file's content in a revision, cut off just past the size limit, or None if it is absent."""
        if revision == DISK or self.repository is None:
            return config.read_file(files.safe_join(file.parent, file.name))
        [found] = self.repository.objects.each([f"{revision}:{file.relative_to(self.top).as_posix()}"])
        return found.data if found else None

    def keeps_records(self, revision: str, bundle: Path) -> bool:
        """Tell whether the folder `bundle` holds records or ledgers in a revision."""
        if revision == DISK or self.repository is None:
            return discovery.keeps_records_on_disk(bundle)
        # Ask first whether the folder exists, so that most folders are never listed. The staging area cannot be asked
        # about a folder, so there its index file stands in.
        probe = bundle / "index.md" if revision == STAGING_AREA or bundle == self.top else bundle
        if self.read(revision, probe) is None:
            return False
        return discovery.keeps_records(self.tree(revision, self.repository.prefix_of(bundle)))
