"""Rewrite one document's links and frontmatter paths when it moves, or when the files that it refers to move."""

from collections.abc import Callable

from okf.bundle import edits, links, references
from okf.bundle.documents import Document
from okf.bundle.references import Reference
from okf.editing.relink_wiki import WikiMove
from okf.path_types import BundlePath
from okf.trees import Tree
from okf.util import text

# Gives the path that a file will have after the move, which for most files is the path that it has now.
PlaceOf = Callable[[str], str]


def wiki_move(tree: Tree, place_of: PlaceOf) -> WikiMove:
    """Return what `relink` needs for wiki links. It lists the bundle, so make one for all the pages of a move."""
    return WikiMove(tree, place_of)


def relink(
    tree: Tree, page: Document, data: bytes, place: BundlePath, place_of: PlaceOf, wiki: WikiMove | None = None
) -> bytes:
    """Return `data`, the bytes of `page`, as they must read at `place`. `tree` is the bundle before the move."""
    splices = references.rebase(page.text, [*page.outline.links, *page.outline.html_links], page.path, place, place_of)
    splices += (wiki or wiki_move(tree, place_of)).splices(page, place)
    if splices:
        data = edits.apply(data, splices)
    fields = (reference for reference in references.find(page) if reference.link is None)
    values = {field.keys: value for field in fields if (value := _new_field_value(tree, page, field, place, place_of))}
    return edits.replace_fields(data, values)


def _new_field_value(tree: Tree, page: Document, field: Reference, place: BundlePath, place_of: PlaceOf) -> str | None:
    """Return what a path in the frontmatter must become, or None if it can stay."""
    is_near = tree.exists(field.path) is True
    # Before OKF 0.3, a path that leads nowhere from its own file is tried from the bundle's root.
    if not is_near and field.from_root and page.version < "0.3" and tree.exists(field.from_root):
        return _new_path_from_root(tree, field.target, place, place_of(field.from_root))
    if is_near or field.must_exist:
        return _new_target(field.target, place, place_of(field.path))
    return None


def _new_path_from_root(tree: Tree, written: str, place: BundlePath, destination: str) -> str | None:
    """Keep a path relative to the root, but start it with `/` if a file beside `place` would now answer to it."""
    value = _new_target(written, place, destination, from_root=True) or written
    beside = links.resolve(place, value)
    if beside and beside.path != destination and tree.exists(beside.path):
        return f"/{value}"
    return value if value != written else None


def _new_target(written: str, place: BundlePath, destination: str, *, from_root: bool = False) -> str | None:
    """Return a target that leads from `place` to `destination`, or None if `written` already does."""
    current = links.resolve("" if from_root else place, written)
    if current and current.path == text.nfc(destination):
        return None
    return links.retarget(written, place, destination, from_root=from_root)
