"""`uninstall`: removes okf's hooks and its blocks in other tools' settings. The bundle is never touched."""

from pathlib import Path

from okf import files
from okf import project as projects
from okf.actions import blocks, formatters
from okf.git import hooks
from okf.git.repository import Repository


def uninstall(repository: Repository, *, dry_run: bool = False) -> list[Path]:
    """The files that it changed or removed. It works even where `okf.toml` is broken."""
    changed = hooks.uninstall(repository, dry_run=dry_run)
    for folder in (repository.top, *projects.projects_below(repository.top, repository)):
        for name in (formatters.PRETTIER_IGNORE, formatters.PRE_COMMIT_CONFIG):
            before = None if (folder / name).is_symlink() else files.read(folder / name)
            after = blocks.updated(name, before, ()) if before and b"okf" in before else before
            if after != before:
                changed.append(folder / name)
                if not dry_run and after is None:
                    (folder / name).unlink()
                elif not dry_run and after is not None:
                    files.write(folder / name, after)
    return changed
