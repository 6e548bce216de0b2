"""Find and read the Markdown files that an editing command works on."""

from contextlib import AbstractContextManager
from pathlib import Path

from okf.bundle import documents, frontmatter
from okf.bundle.documents import Document
from okf.errors import refuse_unreadable
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.search import lookup
from okf.trees import Tree


def list_editable(project: Project, tree: Tree) -> list[BundlePath]:
    """List the Markdown files that an edit of the whole bundle covers: not those excluded, or ignored by Git."""
    paths = project.paths
    is_left_out = project.exclusion_filter()
    editable = (path for path in tree.paths() if path.endswith(".md") and paths.is_editable(path))
    return sorted(path for path in editable if not is_left_out(paths.to_project(path)))


def stop_if_unreadable(project: Project, path: BundlePath) -> AbstractContextManager[None]:
    """Refuse the whole command if, inside the block, the file cannot be parsed or edited safely."""
    return refuse_unreadable(project.display_path(path), "Nothing was changed.")


def read_page(project: Project, tree: Tree, path: BundlePath, version: str) -> tuple[bytes, Document]:
    """Return a file's bytes and its parsed form. Refuse one whose frontmatter is broken or misplaced."""
    data = tree.read(path) or b""
    with stop_if_unreadable(project, path):
        page = documents.read(path, data, version)
        if not page.has_frontmatter and (error := frontmatter.find_misplaced(page.text)):
            raise error
        return data, page


def resolve_existing(project: Project, tree: Tree, typed: str, cwd: Path) -> BundlePath:
    """Find the file or folder that a user named. A concept may be named without `.md`, or by its number or name."""
    path = project.paths.resolve_in_bundle(typed, cwd)
    if tree.has(f"{path}.md") and not tree.has(path):
        return BundlePath(f"{path}.md")
    if tree.exists(path) or "/" in typed:
        return path
    named = lookup.path_by_name(project, typed)
    return project.paths.as_seen_from_bundle(named) if named else path
