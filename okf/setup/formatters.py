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
from okf.project import discovery, layout, symlinks
from okf.project.model import Project
from okf.util import files, globs, text
from okf.util.regex import lazy_compile

PRETTIER_IGNORE = ProjectPath(".prettierignore")
PRE_COMMIT_CONFIG = ProjectPath(".pre-commit-config.yaml")
_HIDDEN_FROM_PRETTIER = (*layout.IMMUTABLE, "journals/", "clineflow_*.yml", "log.md", "topics/*/index.md")
# Those of okf's lines that nobody else would write, and that so show where a bundle is.
_BUNDLE_LINE = lazy_compile(r"(?P<bundle>/.*)(?:clineflow_\*\.yml|topics/\*/index\.md)")
# The line that okf adds to the pre-commit framework's settings, unless someone has added to its pattern.
_OKFS_EXCLUDE = lazy_compile(r"""exclude: ["']?\^(?:\\++.|[^\\|()])*\(updates\|baseline\)/["']?""")
# The pre-commit framework's hooks that rewrite Markdown or YAML.
_FIXERS = lazy_compile(
    rb"id: *[\"']?(end-of-file-fixer|trailing-whitespace|fix-byte-order-marker|mdformat|markdownlint"
    rb"|yamlfmt|pretty-format|typos|codespell)"
)
_EXCLUDE_KEY = lazy_compile(rb"^[\"']?exclude[\"']? *:", re.MULTILINE)
# No key can be appended to YAML that has an end marker or is one flow mapping.
_CLOSED_YAML = lazy_compile(rb"^\.\.\.|^\{", re.MULTILINE)


def exclude_published_files(project: Project) -> ChangeSet:
    """Work out the edits that keep each formatter in use away from this project's published files."""
    changes = ChangeSet(discovery.bare_folder(project.top, project.repository))
    for path, lines in _prettier_lines(project).items():
        if not symlinks.is_link(changes.project, path):
            changes.write(path, managed_blocks.set_block(path, changes.read(path), lines))
    if symlinks.is_link(changes.project, PRE_COMMIT_CONFIG):
        return changes
    config = changes.read(PRE_COMMIT_CONFIG) or b""
    if _FIXERS.search(config) and _can_add_exclude(config):
        lines = [f"exclude: {quote(_exclude_pattern(project))}"]
        changes.write(PRE_COMMIT_CONFIG, managed_blocks.set_block(PRE_COMMIT_CONFIG, config, lines))
    elif len(_EXCLUDE_KEY.findall(config)) > 1:
        # Someone has added an `exclude` of their own since. Only the last counts, so okf's must give way.
        without_okfs = managed_blocks.set_block(PRE_COMMIT_CONFIG, config, (), is_obsolete=_OKFS_EXCLUDE.fullmatch)
        changes.write(PRE_COMMIT_CONFIG, without_okfs)
    return changes


def _prettier_lines(project: Project) -> dict[ProjectPath, list[str]]:
    """Return the lines that each of Prettier's ignore files needs, by the file's path in the repository."""
    # Prettier reads only the ignore file of the folder that it runs in: the repository's top, or the project's root.
    bundle_seen_from = {
        "": project.paths.bundle_in_repo,
        project.paths.project_in_repo: project.paths.bundle_in_project,
    }
    return {
        ProjectPath(folder + PRETTIER_IGNORE): [f"/{globs.escape(bundle)}{name}" for name in _HIDDEN_FROM_PRETTIER]
        for folder, bundle in bundle_seen_from.items()
        if _uses_prettier(project, folder)
    }


def _can_add_exclude(config: bytes) -> bool:
    return not (_EXCLUDE_KEY.search(config) or _CLOSED_YAML.search(config))


def remove_excludes(changes: ChangeSet) -> None:
    """Take okf's lines out of the formatters' settings in the folder that `changes` is for."""
    for path in (PRETTIER_IGNORE, PRE_COMMIT_CONFIG):
        if (changes.project.root / path).is_symlink():
            continue
        content = changes.read(path)
        if content and b"okf" in content:
            is_okfs = _prettier_lines_in(content).__contains__ if path == PRETTIER_IGNORE else _OKFS_EXCLUDE.fullmatch
            changes.write(path, managed_blocks.set_block(path, content, (), is_obsolete=is_okfs))


def _prettier_lines_in(content: bytes) -> set[str]:
    """Return okf's lines for each bundle that the block names. All the projects in a repository share one block."""
    matches = filter(None, map(_BUNDLE_LINE.fullmatch, managed_blocks.lines_in_block(content)))
    return {match["bundle"] + pattern for match in matches for pattern in _HIDDEN_FROM_PRETTIER}


def manual_steps(project: Project) -> Iterator[Notice]:
    """Tell the user what to change in the formatters' settings that okf cannot edit."""
    if not project.config.contract:
        return
    top = discovery.bare_folder(project.top, project.repository)
    for path, lines in _prettier_lines(project).items():
        if not symlinks.is_link(top, path):
            continue
        target = symlinks.follow(top, path)
        if not (target and (top.root / target).is_file() and lines[0].encode() in (top.root / target).read_bytes()):
            message = f"{top.display_project_path(path)} is a symlink, so okf cannot keep Prettier from published files"
            yield Notice(message, "Put a real file in its place, stage that, and run `okf init`.")
    yield from _pre_commit_steps(project, is_link=symlinks.is_link(top, PRE_COMMIT_CONFIG))


def _pre_commit_steps(project: Project, *, is_link: bool) -> Iterator[Notice]:
    """Tell the user what to add if the pre-commit framework's `exclude` pattern does not cover the published files.

    The framework has one such pattern for all its hooks, and okf does not rewrite a pattern that is already there.
    """
    from okf.bundle.yaml import reader

    config = files.read(project.top / PRE_COMMIT_CONFIG) or b""
    if not _FIXERS.search(config) or (_can_add_exclude(config) and not is_link):
        return
    sample_snapshot = project.paths.bundle_to_repo(layout.snapshot_path("topic", "a"))
    try:
        pattern = reader.parse_yaml(text.decode(config)).text("exclude")
        is_covered = bool(pattern and re.search(pattern, sample_snapshot))
    except (ParseError, re.error):
        is_covered = False
    if not is_covered:
        if _EXCLUDE_KEY.search(config):
            fix = f"Add this to its top-level exclude pattern: |{_exclude_pattern(project)}"
        else:
            fix = f"Add this at its top level: exclude: {quote(_exclude_pattern(project))}"
        yield Notice(f"a fixer in {PRE_COMMIT_CONFIG} may rewrite published files", fix)


def _exclude_pattern(project: Project) -> str:
    return f"^{re.escape(project.paths.bundle_in_repo)}(updates|baseline)/"


def _uses_prettier(project: Project, folder_in_repo: str) -> bool:
    folder = project.top / folder_in_repo
    # Editors run Prettier in any JavaScript project, configured or not.
    if any(next(folder.glob(pattern), None) for pattern in (".prettier*", "prettier.config.*", "package.json")):
        return True
    return any(b"prettier" in (files.read(folder / name) or b"") for name in (PRE_COMMIT_CONFIG, "lefthook.yml"))
