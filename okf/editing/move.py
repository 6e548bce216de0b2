"""Work out the edits for `okf mv`: move a concept, an asset or a folder, and keep the links to and from it working.

Journals are never rewritten. Where a journal links to a moved concept, a deprecated stub stays at the old place.
"""

import html
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from okf.bundle import documents, index_files, links, references
from okf.bundle.markdown.writer import escape_markdown
from okf.bundle.yaml import writer
from okf.editing.changeset import ChangeSet
from okf.editing.pages import read_page, resolve_existing, stop_if_unreadable
from okf.editing.relink import relink
from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout
from okf.project.model import Project
from okf.project.paths import Role
from okf.trees import DiskTree, Tree
from okf.util import text

# The new place of each file, by its old place.
_Moves = Mapping[BundlePath, BundlePath]


def move(project: Project, source: str, target: str, cwd: Path) -> ChangeSet:
    """Work out the edits for `okf mv`. `source` and `target` are as the user typed them in `cwd`."""
    changes = ChangeSet(project)
    add_move(changes, *resolve_ends(project, changes.tree, source, target, cwd))
    return changes


def resolve_ends(project: Project, tree: Tree, source: str, target: str, cwd: Path) -> tuple[BundlePath, BundlePath]:
    """Return the old and the new path of a move that was typed in `cwd`. A target folder takes the source into it."""
    old = resolve_existing(project, tree, source, cwd)
    new = project.paths.resolve_in_bundle(target, cwd)
    if old == "." or not (tree.has(old) or tree.paths(f"{old}/")):
        raise OkfError(f"{source} is not a file or folder in the bundle", "Check the path.")
    is_folder = target.endswith(("/", "\\")) or new == "." or (tree.exists(new) and not tree.has(new))
    if is_folder:
        return old, BundlePath(posixpath.normpath(f"{new}/{posixpath.basename(old)}"))
    if tree.has(old) and old.endswith(".md") and not new.endswith(".md"):
        return old, BundlePath(f"{new}.md")
    return old, new


def add_move(changes: ChangeSet, old: BundlePath, new: BundlePath) -> None:
    """Add the move of a file or folder to `changes`, with the edits that keep its links working."""
    project, tree = changes.project, changes.tree
    sources = [old] if tree.has(old) else sorted(tree.paths(f"{old}/"))
    moves = {path: BundlePath(new + path.removeprefix(old)) for path in sources}
    if not moves:
        raise Refusal(f"nothing is left at {project.display_path(old)} to move", "Leave out one of the two items.")
    if new == old or new.startswith(f"{old}/"):
        raise OkfError(f"{project.display_path(old)} cannot move into itself", "Name another place.")
    if not tree.has(old):
        _require_nothing_left_behind(changes, old, moves)
    for path, place in moves.items():
        # A dot-file such as .gitkeep is no part of the bundle, but goes along with its folder.
        if path == old or not links.is_hidden(posixpath.basename(path)):
            _require_editable(project, path, place)
        _require_free_name(project, tree, path, place)

    # Everything is worked out before the first edit, since `tree` shows the edits.
    relinked = _relink_pages(project, tree, old, new, moves)
    stubs = _stubs_for_journals(changes, moves, posixpath.basename(old))

    for path, place in moves.items():
        changes.move(project.paths.to_project(path), project.paths.to_project(place))
    for path, data in (relinked | stubs).items():
        changes.write_in_bundle(path, data)
    folder = BundlePath(posixpath.dirname(old))
    if folder and not tree.paths(f"{folder}/"):
        message = f"{project.display_path(folder)} is empty now, and is removed"
        changes.notices.append(Notice(message, "`okf validate` shows any link to the folder itself."))


def _require_nothing_left_behind(changes: ChangeSet, folder: BundlePath, moves: _Moves) -> None:
    """Refuse to move a folder that holds something that a tree does not list."""
    project = changes.project
    edited = {project.paths.to_bundle(write.path) for write in changes.writes}
    for entry in project.file(folder).rglob("*"):
        path = BundlePath(entry.relative_to(project.bundle_dir).as_posix())
        if path not in moves and path not in edited and (entry.is_symlink() or not entry.is_dir()):
            raise Refusal(
                f"{project.display_path(path)} is a symlink or hidden, so it would stay behind",
                "Move or remove it first.",
            )


def _require_editable(project: Project, path: BundlePath, place: BundlePath) -> None:
    if not (project.paths.is_editable(path) and project.paths.is_editable(place)):
        raise Refusal(
            f"{project.display_path(path)} cannot move to {project.display_path(place)}",
            "Journals, published files and views have fixed places, and dot-paths are not part of the bundle.",
        )


def _require_free_name(project: Project, tree: Tree, path: BundlePath, place: BundlePath) -> None:
    """Refuse a new place that is taken, and a move to or from a reserved name."""
    folders = [folder.rstrip("/") for folder in index_files.folders_above(place) if folder]
    if tree.exists(place) or any(map(tree.has, folders)):
        raise Refusal(f"{project.display_path(place)} already exists, or a file is in its way", "Choose another name.")
    old_name, new_name = posixpath.basename(path), posixpath.basename(place)
    is_reserved = old_name in links.RESERVED_NAMES or new_name in links.RESERVED_NAMES
    if "index.md" in (path, place) or (is_reserved and old_name != new_name):
        raise Refusal(
            "index.md and log.md are reserved names, and the root index stays where it is", "Choose another name."
        )


def _relink_pages(
    project: Project, tree: Tree, old: BundlePath, new: BundlePath, moves: _Moves
) -> dict[BundlePath, bytes]:
    """Return the new content, by new path, of each Markdown file that moves or may link to something that does."""
    # Resolved links are in NFC, whatever the disk has.
    start = text.nfc(old)
    name = posixpath.basename(start)

    def place_of(path: str) -> str:
        return new + path.removeprefix(start) if path == start or path.startswith(f"{start}/") else path

    version = documents.version_of(tree)
    relinked = {}
    for path in sorted(path for path in tree.paths() if path.endswith(".md") and project.paths.is_editable(path)):
        if path in moves or _mentions(tree.read(path), name):
            place = moves.get(path, path)
            data, page = read_page(project, tree, path, version)
            with stop_if_unreadable(project, path):
                relinked[place] = relink(tree, page, data, place, place_of)
    return relinked


def _mentions(data: bytes | None, name: str) -> bool:
    """Tell whether a file has `name` in it, however that is escaped. If not, it cannot link there and is not parsed."""
    content = (data or b"").replace(b"\0", b"").decode(errors="replace").replace("\\", "")
    return name in text.nfc(unquote(html.unescape(content)))


def _stubs_for_journals(changes: ChangeSet, moves: _Moves, name: str) -> dict[BundlePath, bytes]:
    """Return a stub for the old place of each moved concept that a journal links to, and add a notice for each."""
    project = changes.project
    linked_from_journals = set(_journal_targets(project, changes.tree, text.nfc(name)))
    stubs = {}
    for path, place in moves.items():
        if text.nfc(path) not in linked_from_journals:
            continue
        linked = f"a journal links to {project.display_path(path)}"
        # On a disk that ignores case, a stub whose name differs only in case would replace the moved file.
        if path.casefold() != place.casefold() and (stub := _render_stub(project, changes.tree, path, place)):
            stubs[path] = stub
            changes.notices.append(Notice(f"{linked}, so a stub stays there and points to the new place"))
        else:
            changes.notices.append(
                Notice(f"{linked}, and journals are not rewritten", "Correct that link by hand and publish.")
            )
    return stubs


def _journal_targets(project: Project, tree: Tree, name: str) -> Iterator[BundlePath]:
    """Yield the paths in the bundle that are referred to by the journals that mention `name`."""
    for path, data in _read_journals(project, tree):
        if not _mentions(data, name):
            continue
        try:
            journal = documents.read(path, data or b"")
        except ParseError:
            continue
        for reference in references.find(journal):
            # A journal may lie outside the bundle, so its links start at the project, except for absolute ones.
            if reference.target.startswith("/"):
                target = posixpath.normpath(project.paths.to_project(BundlePath(reference.path)))
            else:
                target = reference.path
            if inside := project.paths.to_bundle(ProjectPath(target)):
                yield inside


def _read_journals(project: Project, tree: Tree) -> Iterator[tuple[ProjectPath, bytes | None]]:
    """Yield the path and content of each journal, including those in ClineFlow's old folder."""
    if not project.config.contract:
        return
    for path in tree.paths("journals/"):
        if project.paths.bundle_role(path) is Role.JOURNAL:
            yield project.paths.to_project(path), tree.read(path)
    legacy: Tree[str] = DiskTree(project.root, layout.LEGACY_JOURNALS)
    for name in legacy.paths():
        if name.endswith(".md"):
            yield ProjectPath(layout.LEGACY_JOURNALS + name), legacy.read(name)


def _render_stub(project: Project, tree: Tree, path: BundlePath, place: BundlePath) -> bytes | None:
    """Return a deprecated concept for `path` that points to `place`, or None if the file there is no concept."""
    if not path.endswith(".md"):
        return None
    _, page = read_page(project, tree, path, documents.DEFAULT_VERSION)
    if not page.is_concept:
        return None
    title = page.fields.text("title") or posixpath.basename(place).removesuffix(".md")
    target = links.relative(path, place)
    fields = writer.dump({"type": page.type, "title": title, "status": "deprecated", "superseded_by": target})
    return f"---\n{fields}---\n\nMoved to [{escape_markdown(title)}]({target}).\n".encode()
