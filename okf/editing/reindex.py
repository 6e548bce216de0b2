"""`index`: keeps the listings in `index.md` files current, and everything else in them as it is."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from okf.bundle import documents, edits, frontmatter, index_files, links
from okf.bundle.documents import Document
from okf.bundle.index_files import IndexLine
from okf.bundle.markdown.outline import escape_markdown
from okf.editing.changeset import ChangeSet
from okf.editing.pages import list_editable, stop_if_unreadable
from okf.errors import Notice, ParseError
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.trees import Tree
from okf.util import text


class _Contents(NamedTuple):
    """Of one folder: its concepts, and the folders in it that have any."""

    concepts: list[IndexLine]
    folders: set[str]


def reindex(project: Project) -> ChangeSet:
    """Adds what is missing, drops entries whose file is gone, and gives an index to a folder that no other covers."""
    changes = ChangeSet(project)
    tree = changes.tree
    contents, changes.notices = _contents(project, tree)
    indexes = {}
    covered: set[str] = set()
    # Parents first: one may list a subfolder's concepts itself, and then that folder needs no index.
    for folder in sorted(contents):
        path = BundlePath(f"{folder}index.md")
        if not project.paths.is_editable(path) or (folder.startswith(tuple(covered)) and not tree.has(path)):
            continue
        heading = f"# {escape_markdown(folder.rstrip('/').rpartition('/')[2] or 'Contents')}\n".encode()
        with stop_if_unreadable(project, path):
            data = _without_dead_entries(project, tree, path, tree.read(path) or heading, changes.notices)
            indexes[path] = _with_entries(tree, path, data, contents, covered, creating=True)
    for path, data in indexes.items():
        changes.write_in_bundle(path, data)
    return changes


def complete_index(project: Project, tree: Tree, path: str) -> bytes:
    """One existing index with what it misses added, and no other file needed."""
    return _with_entries(
        tree,
        path,
        tree.read(path) or b"",
        _contents(project, tree, path.removesuffix("index.md"))[0],
        set(),
        creating=False,
    )


def _contents(project: Project, tree: Tree, below: str = "") -> tuple[dict[str, _Contents], list[Notice]]:
    contents, notices = {"": _Contents([], set())}, []
    for path in list_editable(project, tree):
        folder, _, name = path.rpartition("/")
        if not path.startswith(below) or (
            project.config.contract and layout.is_view(f"{path.partition('/')[0]}/index.md")
        ):
            continue
        try:
            fields = frontmatter.read(text.decode(tree.read(path) or b""))
        except ParseError as error:
            notices.append(Notice(f"left out {error.describe(project.display_path(path))}", error.fix))
            continue
        is_listed = (
            name not in links.RESERVED_NAMES
            and fields
            and (fields.text("type") or "").strip()
            and fields.get("status") != "deprecated"
        )
        if is_listed or name == "index.md":
            inner = ""
            for above in index_files.folders_above(path):
                contents.setdefault(above, _Contents([], set())).folders.update([inner] if inner else [])
                inner = above
        if is_listed and fields:
            entry = IndexLine(path, fields.text("title") or name.removesuffix(".md"), fields.text("description") or "")
            contents[f"{folder}/" if folder else ""].concepts.append(entry)
    return contents, notices


def _without_dead_entries(project: Project, tree: Tree, path: BundlePath, data: bytes, notices: list[Notice]) -> bytes:
    page = documents.read(path, data)
    block, dead = index_files.block_lines(page), []
    for line, target in index_files.entry_lines(page).items():
        is_view = project.config.contract and layout.is_generated_place(target)
        if (
            line not in block
            and not target.startswith("..")
            and not is_view
            and not tree.exists(target)
            and _folded(target) not in set(map(_folded, tree.paths()))
        ):
            entry = index_files.line_of(page, line).strip()
            dead.append(edits.Splice(page.line_starts[line], page.line_starts[line + 1], ""))
            notices.append(Notice(f"{project.display_path(path)}: dropped an entry whose file is gone: {entry}"))
    return edits.apply(data, dead)


def _folded(path: str) -> str:
    """An entry that is wrong only in its case or its backslashes is for `--fix` to repair, not for dropping."""
    return text.nfc(path).replace("\\", "/").casefold()


def _with_entries(
    tree: Tree, path: str, data: bytes, contents: Mapping[str, _Contents], covered: set[str], *, creating: bool
) -> bytes:
    page = documents.read(path, data)
    linked = set(_linked_by_hand(page))
    entries = list(_entries(tree, path.removesuffix("index.md"), contents, linked, covered, creating))
    edited = edits.apply(data, index_files.block_splices(page, entries))
    if edited != data and not index_files.block_lines(documents.read(path, edited)):
        raise ParseError("this index ends inside a code block or a comment", "Close it.")
    return edited


def _linked_by_hand(page: Document) -> Iterator[str]:
    block, generated = index_files.block_lines(page), index_files.entry_lines(page)
    for link in page.outline.links:
        destination = links.resolve(page.path, link.target)
        if destination and link.used and not (link.position.line in block and link.position.line in generated):
            yield destination.path


def _entries(
    tree: Tree,
    folder: str,
    contents: Mapping[str, _Contents],
    linked: Collection[str],
    covered: set[str],
    creating: bool,
) -> Iterator[IndexLine]:
    misspelled = {_folded(target) for target in linked if not tree.has(target)}
    here = contents.get(folder, _Contents([], set()))
    yield from (
        entry for entry in here.concepts if text.nfc(entry.path) not in linked and _folded(entry.path) not in misspelled
    )
    for inner in sorted(here.folders):
        name, has_index = text.nfc(inner), tree.has(f"{inner}index.md")
        if name[:-1] in linked or f"{name}index.md" in linked:
            continue
        is_entered = any(target.startswith(name) for target in linked)
        if not has_index and (is_entered or not creating):
            covered.add(inner)
            yield from _entries(tree, inner, contents, linked, covered, creating)
        elif not is_entered:
            yield IndexLine(f"{inner}index.md", inner[:-1].rpartition("/")[2])
