"""Keep Prettier and the pre-commit framework's fixers away from published files.

Records hold digests of those files, so even a change of white space breaks the contract. okf adds a marked block to
each tool's settings that excludes them.
"""

import re
from collections.abc import Iterator

from okf.bundle import managed_blocks
from okf.bundle.yaml.writer import quote
from okf.editing.changeset import ChangeSet
from okf.errors import Notice, ParseError
from okf.path_types import ProjectPath
from okf.project import discovery, layout
from okf.project.model import Project
from okf.util import files, globs, text
from okf.util.regex import lazy_compile

PRETTIER_IGNORE = ProjectPath(".prettierignore")
PRE_COMMIT_CONFIG = ProjectPath(".pre-commit-config.yaml")
_HIDDEN_FROM_PRETTIER = (*layout.IMMUTABLE, "journals/", "clineflow_*.yml", "log.md", "topics/*/index.md")
# The pre-commit framework's hooks that rewrite Markdown or YAML.
_FIXERS = lazy_compile(
    rb"id: *[\"']?(end-of-file-fixer|trailing-whitespace|fix-byte-order-marker|mdformat|markdownlint"
    rb"|yamlfmt|pretty-format|typos|codespell)"
)
_EXCLUDE_KEY = lazy_compile(rb"^exclude:", re.MULTILINE)
# No key can be appended to YAML that has an end marker or is one flow mapping.
_CLOSED_YAML = lazy_compile(rb"^\.\.\.|^\{", re.MULTILINE)


def exclude_published_files(project: Project) -> ChangeSet:
    """Work out the edits that keep each formatter in use away from this project's published files."""
    changes = ChangeSet(discovery.bare_folder(project.top, project.repository))
    # Prettier reads only the ignore file of the folder that it runs in: the repository's top, or the project's root.
    bundle_seen_from = {
        "": project.paths.bundle_in_repo,
        project.paths.project_in_repo: project.paths.bundle_in_project,
    }
    for folder, bundle in bundle_seen_from.items():
        if _uses_prettier(project, folder):
            path = ProjectPath(folder + PRETTIER_IGNORE)
            lines = [f"/{globs.escape(bundle)}{pattern}" for pattern in _HIDDEN_FROM_PRETTIER]
            # Other projects in the repository have their lines in the same block.
            content = managed_blocks.set_block(PRETTIER_IGNORE, changes.read(path), lines, also_keep=re.compile("/"))
            changes.write(path, content)
    config = changes.read(PRE_COMMIT_CONFIG)
    if config and _FIXERS.search(config) and not (_EXCLUDE_KEY.search(config) or _CLOSED_YAML.search(config)):
        lines = [f"exclude: {quote(_exclude_pattern(project))}"]
        changes.write(PRE_COMMIT_CONFIG, managed_blocks.set_block(PRE_COMMIT_CONFIG, config, lines))
    return changes


def remove_excludes(changes: ChangeSet) -> None:
    """Take okf's blocks out of the formatters' settings in the folder that `changes` is for."""
    for path in (PRETTIER_IGNORE, PRE_COMMIT_CONFIG):
        if (changes.project.root / path).is_symlink():
            continue
        content = changes.read(path)
        if content and b"okf" in content:
            changes.write(path, managed_blocks.set_block(path, content, ()))


def manual_steps(project: Project) -> Iterator[Notice]:
    """Tell the user what to add if the pre-commit framework's `exclude` pattern does not cover the published files.

    The framework has one such pattern for all its hooks, and okf does not rewrite a pattern that is already there.
    """
    from okf.bundle.yaml import reader

    config = files.read(project.top / PRE_COMMIT_CONFIG) or b""
    if not (_FIXERS.search(config) and _EXCLUDE_KEY.search(config)):
        return
    sample_snapshot = project.paths.bundle_to_repo(layout.snapshot_path("topic", "a"))
    try:
        pattern = reader.parse_yaml(text.decode(config)).text("exclude")
        is_covered = bool(pattern and re.search(pattern, sample_snapshot))
    except (ParseError, re.error):
        is_covered = False
    if not is_covered:
        yield Notice(
            f"a fixer in {PRE_COMMIT_CONFIG} may rewrite published files",
            f"Add this to its top-level exclude pattern: |{_exclude_pattern(project)}",
        )


def _exclude_pattern(project: Project) -> str:
    return f"^{re.escape(project.paths.bundle_in_repo)}(updates|baseline)/"


def _uses_prettier(project: Project, folder_in_repo: str) -> bool:
    folder = project.top / folder_in_repo
    # Editors run Prettier in any JavaScript project, configured or not.
    if any(next(folder.glob(pattern), None) for pattern in (".prettier*", "prettier.config.*", "package.json")):
        return True
    return any(b"prettier" in (files.read(folder / name) or b"") for name in (PRE_COMMIT_CONFIG, "lefthook.yml"))
