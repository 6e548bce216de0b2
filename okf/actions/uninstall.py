"""`uninstall`: removes okf's hooks and its blocks in other tools' settings. The bundle is never touched."""

from pathlib import Path

from okf import files
from okf import project as projects
from okf.actions import agent_setup, blocks, formatters
from okf.errors import Notice
from okf.git import hooks
from okf.git.repository import Repository
from okf.ledger.transaction import Write


def uninstall(repository: Repository, *, dry_run: bool = False) -> tuple[list[Path], list[Notice]]:
    """The files that it changed or removed. It works even where `okf.toml` is broken."""
    changed, notices = hooks.uninstall(repository, dry_run=dry_run), list[Notice]()
    for folder in (repository.top, *projects.projects_below(repository.top, repository)):
        writes, problems = agent_setup.disconnect(folder)
        notices += problems
        for name in (formatters.PRETTIER_IGNORE, formatters.PRE_COMMIT_CONFIG):
            before = None if (folder / name).is_symlink() else files.read(folder / name)
            if before and b"okf" in before and (after := blocks.updated(name, before, ())) != before:
                writes.append(Write(name, before, after))
        changed += (folder / write.path for write in writes)
        for write in () if dry_run else writes:
            if write.after is None:
                files.remove(folder / write.path, keep=folder)
            else:
                files.write(folder / write.path, write.after)
    return changed, notices
