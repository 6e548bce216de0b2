"""Bring the views up to date after Git has changed the working tree.

The post-checkout, post-merge and post-rewrite hooks run this. Nothing here may block Git or leave a checkout dirty.
"""

from collections.abc import Iterator
from pathlib import Path

from okf.errors import Notice, OkfError
from okf.git import repository as repositories
from okf.git.repository import Repository
from okf.git.tree import GitTree
from okf.project import discovery, layout
from okf.project.config import FILE_NAME
from okf.project.model import Project
from okf.trees import DiskTree
from okf.util import files
from okf.util.text import join_some
from okf.views import compare, header, last_written, rebuild
from okf.views.header import ViewOrigin


def refresh(start: Path, event: str) -> Iterator[tuple[Notice, Path]]:
    """Rebuild the views of every project in the repository. Yield each notice with the folder that it is about."""
    repository = repositories.find(start)
    if repository is None:
        return
    projects = [project for project in discovery.every_project(repository.top, repository) if _has_sources(project)]
    for notice in _remove_orphaned_views(repository, projects):
        yield notice, repository.top
    for project in projects:
        try:
            notices = _sync_project(project, event)
        except OkfError as error:
            notices = [Notice(error.message, error.fix)]
        for notice in notices:
            yield notice, project.root


def _has_sources(project: Project) -> bool:
    """Tell whether a project exists on this branch. Views that another branch left behind do not count."""
    if not project.bundle_dir.is_dir():
        return False
    return (project.root / FILE_NAME).exists() or (project.bundle_dir / layout.UPDATES).is_dir()


def _sync_project(project: Project, event: str) -> list[Notice]:
    # Committed views come with the checkout, and rewriting them would get in the way of a rebase.
    if project.config.views == "committed" and event == "post-checkout":
        return []
    if header.is_schema_1(project.disk()):
        return []
    result = rebuild.sync(project, repair=False)
    notices = list(result.problems)
    if result.conflicts and result.written and event != "post-checkout":
        message = f"in conflict: {join_some(list(result.conflicts))}"
        notices.append(Notice(message, "`okf status` shows how to settle it."))
    return notices


def _remove_orphaned_views(repository: Repository, projects: list[Project]) -> Iterator[Notice]:
    """Remove the untracked views of bundles that this branch does not have, and warn of any that was edited.

    On a branch from before okf nothing ignores the views, so `git add -A` would commit them.
    """
    absent_bundles = set(last_written.known_bundles(repository)) - {
        project.paths.bundle_in_repo for project in projects
    }
    for bundle in absent_bundles:
        staging_area = GitTree(repository, None, bundle)
        for path, view in compare.read_views(DiskTree(repository.top, bundle)):
            is_unedited = view.origin is ViewOrigin.GENERATED and header.claimed_digest(view.content)
            if is_unedited and not staging_area.has(path):
                files.remove(files.safe_join(repository.top, bundle + path), keep=repository.top)
            elif view.origin is ViewOrigin.EDITED and not staging_area.has(path):
                message = f"{bundle}{path} holds an unpublished edit, and this branch has no okf project"
                yield Notice(message, "Leave it out of your commits here, and publish it when you switch back.")
