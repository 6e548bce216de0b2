"""Keeps formatters away from published files, whose bytes their digests vouch for."""

import re
from collections.abc import Iterator

from okf.bundle import managed_blocks
from okf.bundle.yaml import writer
from okf.errors import Notice, ParseError
from okf.project import layout
from okf.project.model import Project
from okf.util import files, globs, text
from okf.util.regex import lazy_compile

PRETTIER_IGNORE = ".prettierignore"
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
_FIXERS = lazy_compile(
    rb"id: *[\"']?(end-of-file-fixer|trailing-whitespace|fix-byte-order-marker|mdformat|markdownlint"
    rb"|yamlfmt|pretty-format|typos|codespell)"
)


def excludes(project: Project) -> Iterator[tuple[str, bytes | None, bytes | None]]:
    """For each formatter in use: its settings file, from the top of the repository, as it is and as it should be."""
    # Prettier reads only the ignore file of the folder it runs in, which is the top or a package's own.
    for folder in dict.fromkeys(("", project.prefix)):
        if _uses_prettier(project, folder):
            bundle = globs.escape(project.bundle_prefix[len(folder) :])
            names = (*layout.IMMUTABLE, "journals/", "clineflow_*.yml", "log.md", "topics/*/index.md")
            before = files.read(files.safe_join(project.top, folder + PRETTIER_IGNORE))
            yield (
                folder + PRETTIER_IGNORE,
                before,
                managed_blocks.set_block(
                    PRETTIER_IGNORE, before, [f"/{bundle}{name}" for name in names], also_keep=re.compile("/")
                ),
            )
    before = files.read(files.safe_join(project.top, PRE_COMMIT_CONFIG))
    if before and _FIXERS.search(before) and not re.search(rb"^exclude:|^\.\.\.|^\{", before, re.MULTILINE):
        yield (
            PRE_COMMIT_CONFIG,
            before,
            managed_blocks.set_block(PRE_COMMIT_CONFIG, before, [f"exclude: {writer.quote(_pattern(project))}"]),
        )


def advice(project: Project) -> Iterator[Notice]:
    """pre-commit has one pattern for all hooks, and okf does not rewrite one that is there."""
    from okf.bundle.yaml import reader

    content = files.read(project.top / PRE_COMMIT_CONFIG) or b""
    if not (_FIXERS.search(content) and re.search(rb"^exclude:", content, re.MULTILINE)):
        return
    try:
        covered = re.search(
            reader.parse_yaml(text.decode(content)).text("exclude") or "^$",
            f"{project.bundle_prefix}updates/topic/snapshots/a.md",
        )
    except (ParseError, re.error):
        covered = None
    if not covered:
        yield Notice(
            f"a fixer in {PRE_COMMIT_CONFIG} may rewrite published files",
            f"Add this to its top-level exclude pattern: |{_pattern(project)}",
        )


def _pattern(project: Project) -> str:
    return f"^{re.escape(project.bundle_prefix)}(updates|baseline)/"


def _uses_prettier(project: Project, folder: str) -> bool:
    place = project.top / folder
    # Editors run it in any JavaScript project, configured or not.
    if any(next(place.glob(pattern), None) for pattern in (".prettier*", "prettier.config.*", "package.json")):
        return True
    return any(b"prettier" in (files.read(place / name) or b"") for name in (PRE_COMMIT_CONFIG, "lefthook.yml"))
