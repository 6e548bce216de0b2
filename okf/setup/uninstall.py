"""`uninstall`: removes okf's hooks and its blocks in other tools' settings. The bundle is never touched."""

from pathlib import Path

from okf.bundle import managed_blocks
from okf.errors import Notice
from okf.git.repository import Repository
from okf.project import discovery
from okf.project.transaction import Write
from okf.setup import formatters, git_hooks
from okf.setup.agents import connect
from okf.util import files


def uninstall(repository: Repository, *, dry_run: bool = False) -> tuple[list[Path], list[Notice]]:
    """The files that it changed or removed. It works even where `okf.toml` is broken."""
    changed, notices = git_hooks.uninstall(repository, dry_run=dry_run), list[Notice]()
    for folder in (repository.top, *discovery.projects_below(repository.top, repository)):
        writes, problems = connect.disconnect(folder)
        notices += problems
        for name in (formatters.PRETTIER_IGNORE, formatters.PRE_COMMIT_CONFIG):
            before = None if (folder / name).is_symlink() else files.read(folder / name)
            if before and b"okf" in before and (after := managed_blocks.set_block(name, before, ())) != before:
                writes.append(Write(name, before, after))
        changed += (folder / write.path for write in writes)
        for write in () if dry_run else writes:
            if write.after is None:
                files.remove(folder / write.path, keep=folder)
            else:
                files.write(folder / write.path, write.after)
    return changed, notices
