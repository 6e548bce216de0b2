"""What the hooks do once Git has changed the working tree. Nothing here may block Git or dirty a checkout."""

from collections.abc import Iterator
from pathlib import Path

from okf.errors import Notice, OkfError
from okf.git import repository as repositories
from okf.git.repository import Repository
from okf.git.tree import GitTree
from okf.project import discovery
from okf.project.config import FILE_NAME
from okf.project.model import Project
from okf.trees import DiskTree
from okf.util import files
from okf.util.text import join_some
from okf.views import compare, header, last_written, rebuild


def refresh(start: Path, event: str) -> Iterator[tuple[Notice, Path]]:
    """Yields what needs saying, each with its project's root."""
    repository = repositories.find(start)
    if repository is None:
        return
    found = [project for project in discovery.every_project(repository.top, repository) if _has_sources(project)]
    yield from ((notice, repository.top) for notice in _remove_orphans(repository, found))
    for project in found:
        # Committed views come with the checkout, and rewriting them would get in the way of a rebase.
        if project.config.views == "committed" and event == "post-checkout":
            continue
        try:
            if not header.is_schema_1(project.disk()):
                result = rebuild.sync(project, repair=False)
                yield from ((problem, project.root) for problem in result.problems)
                if result.conflicts and result.written and event != "post-checkout":
                    yield (
                        Notice(
                            f"in conflict: {join_some(list(result.conflicts))}", "`okf status` shows how to settle it."
                        ),
                        project.root,
                    )
        except OkfError as error:
            yield Notice(error.message, error.fix), project.root


def _remove_orphans(repository: Repository, found: list[Project]) -> Iterator[Notice]:
    """On a branch from before okf nothing ignores the views, and `git add -A` would commit them."""
    for prefix in set(last_written.bundles(repository)) - {project.paths.bundle_in_repo for project in found}:
        tracked = GitTree(repository, None, prefix)
        for path, view in compare.read_views(DiskTree(repository.top, prefix)):
            if (
                view.origin is header.ViewOrigin.GENERATED
                and header.claimed_digest(view.content)
                and not tracked.has(path)
            ):
                files.remove(files.safe_join(repository.top, prefix + path), keep=repository.top)
            elif view.origin is header.ViewOrigin.EDITED and not tracked.has(path):
                message = f"{prefix}{path} holds an unpublished edit, and this branch has no okf project"
                yield Notice(message, "Leave it out of your commits here, and publish it when you switch back.")


def _has_sources(project: Project) -> bool:
    """Views that were left behind do not make a project."""
    return project.bundle_dir.is_dir() and (
        (project.root / FILE_NAME).exists() or (project.bundle_dir / "updates").is_dir()
    )
