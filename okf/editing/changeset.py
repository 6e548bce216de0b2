"""What the commands that edit concepts share: which files they may touch, and writing all or nothing."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from okf.bundle import documents, frontmatter
from okf.bundle.documents import Document
from okf.bundle.links import is_hidden
from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.search import lookup
from okf.trees import Tree
from okf.util import files
from okf.util.files import relative_to_cwd


@dataclass(frozen=True)
class Edited:
    project: Project
    writes: Sequence[Write]
    notices: Sequence[Notice]

    @property
    def paths(self) -> list[str]:
        """Relative to the current folder."""
        return [relative_to_cwd(self.project.root / write.path) for write in self.writes]


def is_editable(project: Project, path: str) -> bool:
    """Never what was published or generated. A journal is someone's account of the past, and changes only by hand."""
    is_legacy = (project.config.bundle_prefix + path).startswith(
        layout.LEGACY_JOURNALS
    ) and project.config.bundle != "docs"
    is_ours = (
        not layout.is_source(path)
        or path.startswith(layout.IMMUTABLE)
        or layout.is_journal(path)
        or path == layout.TEMPLATE
    )
    return not is_hidden(path) and not (project.config.contract and (is_ours or is_legacy))


def pages(project: Project, tree: Tree) -> list[str]:
    """The Markdown files that an edit of the whole bundle covers: not what is excluded, or ignored by Git."""
    is_left_out, prefix = project.exclusion_filter(), project.config.bundle_prefix
    return sorted(
        p for p in tree.paths() if p.endswith(".md") and is_editable(project, p) and not is_left_out(prefix + p)
    )


@contextmanager
def reading(project: Project, path: str) -> Iterator[None]:
    """Makes a file that cannot be parsed, or edited safely, stop the command."""
    try:
        yield
    except ParseError as error:
        raise Refusal(error.describe(project.display_path(path)), f"{error.fix} Nothing was changed.") from None


def document(project: Project, tree: Tree, path: str, version: str) -> tuple[bytes, Document]:
    data = tree.read(path) or b""
    with reading(project, path):
        page = documents.read(path, data, version)
        if not page.has_frontmatter and (error := frontmatter.find_misplaced(page.text)):
            raise error
        return data, page


def in_bundle(project: Project, typed: str) -> str:
    """A path that the user typed, made relative to the bundle. From outside the bundle it may start at its root."""
    for path in project.meanings(typed) if not os.path.isabs(typed) or Path(typed).is_relative_to(project.root) else ():
        if (place := project.root / path).is_relative_to(project.bundle_dir):
            return place.relative_to(project.bundle_dir).as_posix()
    raise OkfError(f"{typed} is outside the bundle", f"Name a path in {project.display_path('')}.")


def existing(project: Project, tree: Tree, typed: str) -> str:
    """Like `in_bundle`, and a concept may be named without `.md`, or by its number or name."""
    path = in_bundle(project, typed)
    if tree.has(f"{path}.md") and not tree.has(path):
        return f"{path}.md"
    named = None if tree.exists(path) or "/" in typed else lookup.path_by_name(project, typed)
    return named.removeprefix(project.config.bundle_prefix) if named else path


def write(
    project: Project,
    before: Mapping[str, bytes | None],
    after: Mapping[str, bytes | None],
    notices: Iterable[Notice],
    *,
    dry_run: bool,
) -> Edited:
    """Writes in the order of `after`. A file that has changed since it was read stops everything."""
    writes = [
        transaction.in_bundle(project, path, before.get(path), data)
        for path, data in after.items()
        if before.get(path) != data
    ]
    for planned in writes:
        files.safe_join(project.root, planned.path)
    said = list(notices)
    if writes and not dry_run:
        with transaction.lock(project):
            said += transaction.commit(project, writes)
    return Edited(project, writes, said)
