"""`mv`: moves a concept, an asset or a folder, and keeps every link to and from it working."""

import html
import posixpath
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from okf.bundle import documents, edits, index_files, links, path_fields, references
from okf.bundle.documents import Document
from okf.bundle.links import is_hidden
from okf.bundle.markdown.outline import escape_markdown
from okf.bundle.yaml import writer
from okf.editing.changeset import ChangeSet
from okf.editing.pages import read_page, resolve_existing, stop_if_unreadable
from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.trees import DiskTree, Tree
from okf.util import text

Mover = Callable[[str], str]


def move(project: Project, source: str, target: str, cwd: Path) -> ChangeSet:
    """Work out the edits for `okf mv`. `source` and `target` are as the user typed them in `cwd`."""
    changes = ChangeSet(project)
    add_move(changes, *resolve_ends(project, changes.tree, source, target, cwd))
    return changes


def add_move(changes: ChangeSet, old: BundlePath, new: BundlePath) -> None:
    """Add the move of a file or folder to `changes`, with the edits that keep its links working."""
    project, tree = changes.project, changes.tree
    moves = {
        path: BundlePath(new + path[len(old) :]) for path in ([old] if tree.has(old) else sorted(tree.paths(f"{old}/")))
    }
    if not moves:
        raise Refusal(f"nothing is left at {project.display_path(old)} to move", "Leave out one of the two items.")
    _require_possible(changes, old, new, moves)

    def moved(path: str) -> str:
        start = text.nfc(old)
        return new + path[len(start) :] if path == start or path.startswith(f"{start}/") else path

    # Everything is worked out before the first edit, since `tree` shows the edits.
    version, name = documents.version_of(tree), text.nfc(posixpath.basename(old))
    relinked = {}
    for path in sorted(path for path in tree.paths() if path.endswith(".md") and project.paths.is_editable(path)):
        if path in moves or _mentions(tree.read(path), name):
            data, page = read_page(project, tree, path, version)
            with stop_if_unreadable(project, path):
                relinked[moves.get(path, path)] = _relinked(tree, page, data, moves.get(path, path), moved)
    stubs = _stubs_for_journals(changes, moves, name)

    for path, place in moves.items():
        changes.move(project.paths.to_project(path), project.paths.to_project(place))
    for path, data in (relinked | stubs).items():
        changes.write_in_bundle(path, data)
    folder = BundlePath(posixpath.dirname(old))
    if folder and not tree.paths(f"{folder}/"):
        message = f"{project.display_path(folder)} is empty now, and is removed"
        changes.notices.append(Notice(message, "`okf validate` shows any link to the folder itself."))


def _stubs_for_journals(
    changes: ChangeSet, moves: Mapping[BundlePath, BundlePath], name: str
) -> dict[BundlePath, bytes]:
    """Return a stub for the old place of each moved concept that a journal links to. Journals are never rewritten."""
    project, stubs = changes.project, {}
    linked_from_journals = set(_journal_targets(project, changes.tree, name))
    for path, place in moves.items():
        if text.nfc(path) not in linked_from_journals:
            continue
        linked = f"a journal links to {project.display_path(path)}"
        if path.casefold() != place.casefold() and (stub := _stub(project, changes.tree, path, place)):
            stubs[path] = stub
            changes.notices.append(Notice(f"{linked}, so a stub stays there and points to the new place"))
        else:
            changes.notices.append(
                Notice(f"{linked}, and journals are not rewritten", "Correct that link by hand and publish.")
            )
    return stubs


def resolve_ends(project: Project, tree: Tree, source: str, target: str, cwd: Path) -> tuple[BundlePath, BundlePath]:
    """A target that is a folder takes the source into it."""
    old, new = resolve_existing(project, tree, source, cwd), project.paths.resolve_in_bundle(target, cwd)
    if old == "." or not (tree.has(old) or tree.paths(f"{old}/")):
        raise OkfError(f"{source} is not a file or folder in the bundle", "Check the path.")
    if target.endswith(("/", "\\")) or new == "." or (tree.exists(new) and not tree.has(new)):
        return old, BundlePath(posixpath.normpath(f"{new}/{posixpath.basename(old)}"))
    return old, BundlePath(f"{new}.md") if tree.has(old) and old.endswith(".md") and not new.endswith(".md") else new


def _require_possible(
    changes: ChangeSet, old: BundlePath, new: BundlePath, moves: Mapping[BundlePath, BundlePath]
) -> None:
    project, tree = changes.project, changes.tree
    edited = {project.paths.to_bundle(write.path) for write in changes.writes}
    if new == old or new.startswith(f"{old}/"):
        raise OkfError(f"{project.display_path(old)} cannot move into itself", "Name another place.")
    for entry in () if tree.has(old) else project.file(old).rglob("*"):
        inner = BundlePath(entry.relative_to(project.bundle_dir).as_posix())
        if inner not in moves and inner not in edited and (entry.is_symlink() or not entry.is_dir()):
            raise Refusal(
                f"{project.display_path(inner)} is a symlink or hidden, so it would stay behind",
                "Move or remove it first.",
            )
    for path, place in moves.items():
        is_dot_file = is_hidden(posixpath.basename(path)) and path != old
        if not is_dot_file and not (project.paths.is_editable(path) and project.paths.is_editable(place)):
            raise Refusal(
                f"{project.display_path(path)} cannot move to {project.display_path(place)}",
                "Journals, published files and views have fixed places, and dot-paths are not part of the bundle.",
            )
        if tree.exists(place) or any(
            map(tree.has, (folder[:-1] for folder in index_files.folders_above(place) if folder))
        ):
            raise Refusal(
                f"{project.display_path(place)} already exists, or a file is in its way", "Choose another name."
            )
        names = {posixpath.basename(path), posixpath.basename(place)}
        if "index.md" in (path, place) or (len(names) > 1 and names & set(links.RESERVED_NAMES)):
            raise Refusal(
                "index.md and log.md are reserved names, and the root index stays where it is", "Choose another name."
            )


def _mentions(data: bytes | None, name: str) -> bool:
    """A quick way to pass over most files. A link to something has its name in it, however that is escaped."""
    content = (data or b"").replace(b"\0", b"").decode(errors="replace").replace("\\", "")
    return name in text.nfc(unquote(html.unescape(content)))


def _relinked(tree: Tree, page: Document, data: bytes, place: str, moved: Mover) -> bytes:
    """The file as it must read at `place`."""

    def retargeted(written: str, path: str, *, from_root: bool = False) -> str | None:
        still = links.resolve("" if from_root else place, written)
        return (
            None
            if still and still.path == text.nfc(moved(path))
            else links.retarget(written, place, moved(path), from_root=from_root)
        )

    data = edits.apply(data, references.rebase(page.text, page.outline.links, page.path, place, moved))
    for field in path_fields.find(page):
        destination = links.resolve(page.path, field.value)
        if destination is None:
            continue
        is_near = tree.exists(destination.path) is True
        if not is_near and field.from_root and page.version < "0.3" and tree.exists(field.from_root):
            # It stays a path from the root, unless something beside the new place would now answer to it.
            value = retargeted(field.value, field.from_root, from_root=True) or field.value
            beside = links.resolve(place, value)
            shadowed = beside and beside.path != moved(field.from_root) and tree.exists(beside.path)
            data = (
                edits.set_field(data, field.keys, f"/{value}" if shadowed else value)
                if shadowed or value != field.value
                else data
            )
        elif (is_near or field.must_exist) and (rebased := retargeted(field.value, destination.path)):
            data = edits.set_field(data, field.keys, rebased)
    return data


def _journal_targets(project: Project, tree: Tree, name: str) -> Iterator[str]:
    if not project.config.contract:
        return
    legacy: Tree[str] = DiskTree(project.root, layout.LEGACY_JOURNALS)
    prefix = project.paths.bundle_in_project
    journals = [(prefix + path, tree.read(path)) for path in tree.paths("journals/") if layout.is_journal(path)]
    journals += ((layout.LEGACY_JOURNALS + path, legacy.read(path)) for path in legacy.paths() if path.endswith(".md"))
    for path, data in journals:
        try:
            page = documents.read(path, data or b"") if _mentions(data, name) else None
        except ParseError:
            continue
        for target in (
            (*(link.target for link in page.outline.links), *(field.value for field in path_fields.find(page)))
            if page
            else ()
        ):
            destination = links.resolve(path, f"/{prefix}{target[1:]}" if target.startswith("/") else target)
            if destination and destination.path.startswith(prefix):
                yield destination.path[len(prefix) :]


def _stub(project: Project, tree: Tree, path: BundlePath, place: str) -> bytes | None:
    page = read_page(project, tree, path, documents.DEFAULT_VERSION)[1] if path.endswith(".md") else None
    if page is None or not page.is_concept:
        return None
    title, target = page.fields.text("title") or posixpath.basename(place)[:-3], links.relative(path, place)
    fields = writer.dump({"type": page.type, "title": title, "status": "deprecated", "superseded_by": target})
    return f"---\n{fields}---\n\nMoved to [{escape_markdown(title)}]({target}).\n".encode()
