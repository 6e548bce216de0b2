"""Which projects a run covers, and whose settings judge each. In the Git modes this reads no file on disk."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from okf.check import registry
from okf.errors import OkfError
from okf.git import diff
from okf.git.repository import Pending, Repository
from okf.git.tree import GitTree
from okf.project import config, discovery
from okf.project.config import Config
from okf.project.model import Project
from okf.trees import DiskTree, Tree
from okf.util import files

# In place of a commit id.
INDEX = ":0"
DISK = "disk"


@dataclass(frozen=True)
class Revisions:
    """What is being judged (a commit, `INDEX` or `DISK`), what it started from, and what it is to be merged into."""

    top: Path
    repository: Repository | None
    head: str
    bases: tuple[str, ...] = ()
    target: str | None = None
    notices: list[str] = field(default_factory=list)
    _git_trees: dict[tuple[str, str], GitTree] = field(default_factory=dict)
    _ignored: dict[str, Pending[tuple[str, ...]]] = field(default_factory=dict)

    def tree(self, side: str, prefix: str) -> Tree:
        if side == DISK or self.repository is None:
            return DiskTree(self.top, prefix)
        return self.git_tree(side, prefix)

    def git_tree(self, side: str, prefix: str) -> GitTree:
        """Return the folder `prefix` in a commit or the staging area. Git lists each at most once."""
        assert self.repository
        tree: GitTree = GitTree(self.repository, None if side == INDEX else side, prefix)
        return self._git_trees.setdefault((side, prefix), tree)

    def ignored(self, prefix: str) -> Pending[tuple[str, ...]]:
        """Start listing what Git ignores below the folder `prefix`, unless that is already under way."""
        assert self.repository
        if prefix not in self._ignored:
            self._ignored[prefix] = diff.start_ignored(self.repository, prefix)
        return self._ignored[prefix]

    def read(self, side: str, file: Path) -> bytes | None:
        if side == DISK or self.repository is None:
            return files.read(files.safe_join(file.parent, file.name))
        return self.repository.objects.data_of(f"{side}:{file.relative_to(self.top).as_posix()}")

    def keeps_records(self, side: str, bundle: Path) -> bool:
        if side == DISK or self.repository is None:
            return discovery.keeps_records_on_disk(bundle)
        # One cheap question first, so that most folders are never listed. The index cannot be asked about a folder.
        probe = bundle / "index.md" if side == INDEX or bundle == self.top else bundle
        return self.read(side, probe) is not None and discovery.keeps_records(
            self.tree(side, self.repository.prefix_of(bundle))
        )


def select(start: Path, revisions: Revisions, *, named: bool, changed: Iterable[str] | None) -> list[Project]:
    """`named` says that the user gave the path. Without `changed`, every project below counts as affected."""
    repository = revisions.repository
    found = (_project(root, revisions) for root in discovery.folders_upwards(start, repository))
    nearest = next(filter(None, found), None)
    if nearest and named and start != nearest.root and not start.is_relative_to(nearest.bundle_dir):
        nearest = None
    if repository is None or (nearest and start != repository.top):
        return [nearest or plain_bundle(start, revisions)]
    listed = (
        []
        if nearest and changed is not None
        else discovery.config_folders_below(start, repository, untracked=revisions.head == DISK)
    )
    roots = listed if changed is None else _folders_of(changed, start, repository)
    below = (
        _project(root, revisions, marked=True) for root in roots if not (nearest and nearest.excludes_project(root))
    )
    chosen = [project for project in (nearest, *below) if project]
    return chosen if chosen or listed else [plain_bundle(start, revisions)]


def plain_bundle(start: Path, revisions: Revisions) -> Project:
    """Treat `start` as a bundle, judging by the revisions that are being checked."""
    return discovery.as_plain_bundle(
        start,
        revisions.repository,
        exists=lambda file: revisions.read(revisions.head, file) is not None,
        has_records=lambda folder: any(
            revisions.keeps_records(side, folder) for side in (revisions.head, *revisions.bases)
        ),
    )


def type_schemas(project: Project, revisions: Revisions) -> dict[str, bytes]:
    found = {}
    for name, path in project.config.types.items():
        file = files.safe_join(project.root, path) if revisions.head == DISK else project.root / path
        # The target's settings may name a schema that this change does not have yet, or any more.
        versions = (revisions.read(side, file) for side in (revisions.head, revisions.target) if side)
        data = next((data for data in versions if data is not None), None)
        if data is None:
            raise OkfError(f"{path}, the schema for {name}, does not exist", "Add it, or correct [types] in okf.toml.")
        found[name] = data
    return found


def _folders_of(changed: Iterable[str], start: Path, repository: Repository) -> list[Path]:
    prefix, folders = repository.prefix_of(start), set()
    for path in changed:
        while (path := path.rpartition("/")[0]) not in folders and path.startswith(prefix) and path:
            folders.add(path)
    return [repository.top / folder for folder in sorted(folders)]


def _project(root: Path, revisions: Revisions, *, marked: bool = False) -> Project | None:
    """`marked` asks for an `okf.toml`, and does not settle for a ClineFlow bundle."""

    def settings(side: str) -> Config | None:
        file = root / config.FILE_NAME
        data = revisions.read(side, file)
        if data is not None:
            where = "" if side == revisions.head else f" in {side[:12]}"
            name, cache = files.relative_to_cwd(file) + where, Project(root, Config(), revisions.repository).cache
            return registry.require_known_rules(config.parse(data, name, cache), name)
        return Config() if not marked and revisions.keeps_records(side, root / config.DEFAULT_BUNDLE) else None

    def settled(side: str) -> Config | None:
        try:
            return settings(side)
        except OkfError as error:
            # Otherwise the change that repairs the file could never pass.
            if revisions.target:
                revisions.notices.append(f"{error.message}; the default settings were used instead")
            return Config(bundle=head.bundle if head else config.DEFAULT_BUNDLE)

    head = settings(revisions.head)
    base = next(filter(None, map(settled, revisions.bases)), None)
    judge = head or base
    if revisions.target:
        judge = settled(revisions.target) or base or head
    if judge is None:
        return None
    # How views are kept is part of the change itself.
    own = head or judge
    judge = replace(judge, views=own.views, entries=own.entries, events=own.events, log_entries=own.log_entries)
    allowing = (judge,) if revisions.target or base is None else (judge, base)
    may_move = any(not c.contract or c.rules.get("record-immutable", c.max_severity) != "error" for c in allowing)
    return Project(root, replace(judge, bundle=(own if may_move else base or own).bundle), revisions.repository)
