"""A project: a folder, its settings and the repository it lives in."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from okf import config, files, globs
from okf.cache import Cache
from okf.config import Config
from okf.errors import OkfError
from okf.git import changes
from okf.git import repository as repositories
from okf.git.disk import DiskTree
from okf.git.repository import Repository
from okf.git.trees import Tree

LEDGERS = ("goals", "specification", "verification", "last_session", "timeline")


@dataclass(frozen=True)
class Project:
    """Made by `open_project`. `root` is the folder that holds `okf.toml`."""

    root: Path
    config: Config
    repository: Repository | None

    @property
    def git(self) -> Repository:
        if self.repository is None:
            raise repositories.not_a_repository(self.root)
        return self.repository

    @property
    def top(self) -> Path:
        return self.repository.top if self.repository else self.root

    @cached_property
    def prefix(self) -> str:
        """From the top of the repository to the project: empty, or ending in `/`."""
        return self.repository.prefix_of(self.root) if self.repository else ""

    @property
    def bundle_prefix(self) -> str:
        return self.prefix + self.config.bundle_prefix

    @property
    def bundle_dir(self) -> Path:
        return self.root / self.config.bundle

    @property
    def state_dir(self) -> Path:
        """Local and per worktree. Unlike the cache, it cannot be rebuilt."""
        return self._local("state")

    @property
    def clone_state_dir(self) -> Path:
        """Like `state_dir`, but shared by the clone's worktrees, and kept when one is removed."""
        return self.git.common_dir / self.state_dir.relative_to(self.git.git_dir)

    @property
    def cache(self) -> Cache:
        return Cache(self._local("cache"), self.scratch_dir) if self.repository else Cache(None)

    @property
    def scratch_dir(self) -> Path | None:
        return self.state_dir / "scratch" if self.repository else None

    def _local(self, name: str) -> Path:
        folder = self.git.git_dir / "okf" / name
        return folder / "projects" / self.prefix[:-1].replace("%", "%25").replace("/", "%2F") if self.prefix else folder

    def file(self, path: str) -> Path:
        """The place of a bundle-relative path, which is refused if it would leave the bundle."""
        return files.confined(self.root, self.config.bundle_prefix + path)

    def shown(self, path: str) -> str:
        """A bundle-relative path as the user would type it here."""
        return relative_to_here(self.bundle_dir / path)

    def meanings(self, typed: str, start: Path | None = None) -> list[str]:
        """What a typed path may mean, relative to the project: from here, from the project, or from the bundle."""
        starts = (
            (start or Path.cwd()) / typed,
            self.root / typed,
            self.bundle_dir / typed,
            self.bundle_dir / typed.lstrip("/"),
        )
        places = (Path(os.path.normpath(place)) for place in starts)
        return [place.relative_to(self.root).as_posix() for place in places if place.is_relative_to(self.root)]

    def excludes_project(self, root: Path) -> bool:
        """An `okf.toml` among excluded paths, such as test data, does not make a project."""
        return globs.matcher(self.config.exclude)((root / config.FILE_NAME).relative_to(self.root).as_posix())

    def left_out(self) -> Callable[[str], bool]:
        """Tells whether a path in the project is excluded in `okf.toml`, or is in the bundle and ignored by Git."""
        excluded, prefix = globs.matcher(self.config.exclude), self.config.bundle_prefix
        ignored = changes.ignored(self.git, self.bundle_prefix) if self.repository else ()
        return lambda path: (
            excluded(path)
            or (bool(ignored) and path.startswith(prefix) and changes.covers(ignored, path[len(prefix) :]))
        )

    def disk(self) -> DiskTree:
        return DiskTree(self.top, self.bundle_prefix)


def open_project(path: str | os.PathLike[str] = ".") -> Project:
    """The project that holds `path`."""
    start = folder_or_error(path)
    repository = repositories.find(start)
    project = find(start, repository)
    if project:
        return project
    if repository is None:
        raise OkfError(f"{start} is not in a Git repository or an okf project", "Run `git init`, then `okf init`.")
    if below := projects_below(start, repository):
        fix = f"Go to one, or name it: `okf -C {relative_to_here(below[0])} ...`."
        raise OkfError(f"the okf projects here are in subfolders of {start}", fix)
    raise OkfError(f"{start} is not in an okf project", "Run `okf init` to start one.")


def folder_or_error(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).resolve()
    if not folder.is_dir():
        raise OkfError(f"{os.fspath(path)} is not a folder", "Name a project or a bundle.")
    return folder


def upwards(start: Path, repository: Repository | None) -> list[Path]:
    return [folder for folder in (start, *start.parents) if not repository or folder.is_relative_to(repository.top)]


def find(start: Path, repository: Repository | None) -> Project | None:
    for folder in upwards(start, repository):
        if os.path.lexists(folder / config.FILE_NAME) or keeps_records_on_disk(folder / config.DEFAULT_BUNDLE):
            return load(folder, repository)
    return None


def load(root: Path, repository: Repository | None) -> Project:
    """ClineFlow's projects have no `okf.toml`, and get the defaults."""
    file = files.confined(root, config.FILE_NAME)
    data = files.read(file)
    unconfigured = Project(root, Config(), repository)
    return (
        unconfigured
        if data is None
        else Project(root, config.parse(data, relative_to_here(file), unconfigured.cache), repository)
    )


def listed_below(folder: Path, repository: Repository, *, untracked: bool) -> list[Path]:
    """The folders strictly below `folder` in which Git knows of an `okf.toml`."""
    options = ("--others", "--exclude-standard") if untracked else ()
    output = repository.run("ls-files", "-z", "--cached", *options, "--", f":(top)*/{config.FILE_NAME}")
    found = {(repository.top / name).parent for name in repositories.decode(output).split("\0") if name}
    return sorted(root for root in found if folder in root.parents)


def projects_below(folder: Path, repository: Repository, *, untracked: bool = True) -> list[Path]:
    return [
        root for root in listed_below(folder, repository, untracked=untracked) if (root / config.FILE_NAME).is_file()
    ]


def every_project(start: Path, repository: Repository | None) -> list[Project]:
    """The project that holds `start`. At the top of a repository, or outside any project, those below it too."""
    nearest = find(start, repository)
    projects = [nearest] if nearest else []
    if repository and (not nearest or start == repository.top):
        roots = projects_below(start, repository, untracked=not nearest)
        try:
            projects += (load(root, repository) for root in roots if not (nearest and nearest.excludes_project(root)))
        except OkfError as error:
            first = "" if nearest else "run `okf init --bundle knowledge` here, and "
            raise OkfError(
                error.message, f"{error.fix} If it is no project's, {first}list it under exclude in okf.toml."
            ) from None
    return projects


def keeps_records(bundle: Tree) -> bool:
    """What sets a project without `okf.toml` apart from a plain OKF bundle."""
    ledgers = (f"clineflow_{ledger}.yml" for ledger in LEDGERS)
    return any(map(bundle.has, ledgers)) or any("--t-" in path for path in bundle.paths("updates/"))


def keeps_records_on_disk(bundle: Path) -> bool:
    return bundle.is_dir() and keeps_records(DiskTree(bundle))


def relative_to_here(path: Path) -> str:
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # Another drive, on Windows.
        return path.as_posix()
