"""A project: a folder, its settings and the repository it lives in."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from okf.git import diff
from okf.git import repository as repositories
from okf.git.repository import Repository
from okf.project import config
from okf.project.config import Config
from okf.trees import DiskTree
from okf.util import files, globs
from okf.util.cache import Cache
from okf.util.files import relative_to_cwd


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
        return files.safe_join(self.root, self.config.bundle_prefix + path)

    def display_path(self, path: str) -> str:
        """A bundle-relative path as the user would type it here."""
        return relative_to_cwd(self.bundle_dir / path)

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

    def exclusion_filter(self) -> Callable[[str], bool]:
        """Tells whether a path in the project is excluded in `okf.toml`, or is in the bundle and ignored by Git."""
        excluded, prefix = globs.matcher(self.config.exclude), self.config.bundle_prefix
        ignored = diff.list_ignored(self.git, self.bundle_prefix) if self.repository else ()
        return lambda path: (
            excluded(path)
            or (bool(ignored) and path.startswith(prefix) and diff.is_ignored(ignored, path[len(prefix) :]))
        )

    def disk(self) -> DiskTree:
        return DiskTree(self.top, self.bundle_prefix)
