"""Remove okf's Git hooks and its entries in other tools' settings, for `okf uninstall`. The bundle is never touched."""

from pathlib import Path

from okf.editing.changeset import ChangeSet
from okf.errors import Notice
from okf.git.repository import Repository
from okf.project import discovery
from okf.setup import formatters, git_hooks
from okf.setup.agents import connect


def uninstall(repository: Repository, *, dry_run: bool = False) -> tuple[list[Path], list[Notice]]:
    """Take okf out of the whole repository, even where `okf.toml` is broken. Return the changed or removed files."""
    changed = git_hooks.uninstall(repository, dry_run=dry_run)
    notices: list[Notice] = []
    for folder in (repository.top, *discovery.projects_below(repository.top, repository)):
        changes = ChangeSet(discovery.bare_folder(folder, repository))
        connect.disconnect(changes)
        formatters.remove_excludes(changes)
        if not dry_run:
            changes.commit()
        changed += [folder / write.path for write in changes.writes]
        notices += changes.notices
    return changed, notices
