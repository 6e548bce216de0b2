"""Keeps formatters away from published files, whose bytes their digests vouch for."""

import re
from collections.abc import Iterator

from okf.bundle import managed_blocks
from okf.bundle.yaml import writer
from okf.editing.changeset import ChangeSet
from okf.errors import Notice, ParseError
from okf.path_types import ProjectPath
from okf.project import discovery, layout
from okf.project.model import Project
from okf.util import files, globs, text
from okf.util.regex import lazy_compile

PRETTIER_IGNORE = ProjectPath(".prettierignore")
PRE_COMMIT_CONFIG = ProjectPath(".pre-commit-config.yaml")
_FIXERS = lazy_compile(
    rb"id: *[\"']?(end-of-file-fixer|trailing-whitespace|fix-byte-order-marker|mdformat|markdownlint"
    rb"|yamlfmt|pretty-format|typos|codespell)"
)


def exclude_published_files(project: Project) -> ChangeSet:
    """Work out the edits that keep each formatter in use away from this project's published files."""
    changes = ChangeSet(discovery.bare_folder(project.top, project.repository))
    # Prettier reads only the ignore file of the folder it runs in, which is the top or a package's own.
    for folder in dict.fromkeys(("", project.paths.project_in_repo)):
        if _uses_prettier(project, folder):
            bundle = globs.escape(project.paths.bundle_in_repo[len(folder) :])
            names = (*layout.IMMUTABLE, "journals/", "clineflow_*.yml", "log.md", "topics/*/index.md")
            path, lines = ProjectPath(folder + PRETTIER_IGNORE), [f"/{bundle}{name}" for name in names]
            # Other projects in the repository have their lines in the same block.
            changes.write(
                path, managed_blocks.set_block(PRETTIER_IGNORE, changes.read(path), lines, also_keep=re.compile("/"))
            )
    before = changes.read(PRE_COMMIT_CONFIG)
    if before and _FIXERS.search(before) and not re.search(rb"^exclude:|^\.\.\.|^\{", before, re.MULTILINE):
        lines = [f"exclude: {writer.quote(_pattern(project))}"]
        changes.write(PRE_COMMIT_CONFIG, managed_blocks.set_block(PRE_COMMIT_CONFIG, before, lines))
    return changes


def remove_excludes(changes: ChangeSet) -> None:
    """Take okf's blocks out of the formatters' settings in the folder that `changes` is for."""
    for name in (PRETTIER_IGNORE, PRE_COMMIT_CONFIG):
        before = None if (changes.project.root / name).is_symlink() else changes.read(name)
        if before and b"okf" in before:
            changes.write(name, managed_blocks.set_block(name, before, ()))


def advice(project: Project) -> Iterator[Notice]:
    """pre-commit has one pattern for all hooks, and okf does not rewrite one that is there."""
    from okf.bundle.yaml import reader

    content = files.read(project.top / PRE_COMMIT_CONFIG) or b""
    if not (_FIXERS.search(content) and re.search(rb"^exclude:", content, re.MULTILINE)):
        return
    try:
        covered = re.search(
            reader.parse_yaml(text.decode(content)).text("exclude") or "^$",
            f"{project.paths.bundle_in_repo}updates/topic/snapshots/a.md",
        )
    except (ParseError, re.error):
        covered = None
    if not covered:
        yield Notice(
            f"a fixer in {PRE_COMMIT_CONFIG} may rewrite published files",
            f"Add this to its top-level exclude pattern: |{_pattern(project)}",
        )


def _pattern(project: Project) -> str:
    return f"^{re.escape(project.paths.bundle_in_repo)}(updates|baseline)/"


def _uses_prettier(project: Project, folder: str) -> bool:
    place = project.top / folder
    # Editors run it in any JavaScript project, configured or not.
    if any(next(place.glob(pattern), None) for pattern in (".prettier*", "prettier.config.*", "package.json")):
        return True
    return any(b"prettier" in (files.read(place / name) or b"") for name in (PRE_COMMIT_CONFIG, "lefthook.yml"))
