"""`mv`: moves a concept, an asset or a folder, and keeps every link to and from it working."""

import html
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from okf.bundle import documents, edits, index_files, links, path_fields
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.links import is_document, is_hidden
from okf.bundle.markdown.outline import escape_markdown
from okf.bundle.yaml import writer
from okf.editing import changeset
from okf.editing.changeset import Edited
from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.project import layout
from okf.project.model import Project
from okf.trees import DiskTree, Tree
from okf.util import files, text

Mover = Callable[[str], str]


class Moving(NamedTuple):
    """Paths are relative to the bundle. `moves` gives each file's new place."""

    moves: dict[str, str]
    before: dict[str, bytes | None]
    after: dict[str, bytes | None]
    notices: list[Notice]


def move(project: Project, source: str, target: str, *, dry_run: bool = False) -> Edited:
    tree = project.disk()
    moving = add_move(project, tree, *resolve_ends(project, tree, source, target))
    with keeping_modes(project, {} if dry_run else moving.moves):
        return changeset.write(project, moving.before, moving.after, moving.notices, dry_run=dry_run)


@contextmanager
def keeping_modes(project: Project, moves: Mapping[str, str]) -> Iterator[None]:
    modes = {new: project.file(old).stat().st_mode for old, new in moves.items() if project.file(old).exists()}
    yield
    for path, mode in modes.items():
        if project.file(path).exists():
            project.file(path).chmod(mode)


def add_move(project: Project, tree: Tree, old: str, new: str, unwritten: Collection[str] = ()) -> Moving:
    """`unwritten` are the files that `tree` has in memory only."""
    moves = {path: new + path[len(old) :] for path in ([old] if tree.has(old) else sorted(tree.paths(f"{old}/")))}
    if not moves:
        raise Refusal(f"nothing is left at {project.display_path(old)} to move", "Leave out one of the two items.")
    _require_possible(project, tree, old, new, moves, unwritten)

    def moved(path: str) -> str:
        start = text.nfc(old)
        return new + path[len(start) :] if path == start or path.startswith(f"{start}/") else path

    version, name = documents.version_of(tree), text.nfc(posixpath.basename(old))
    # From the disk where possible, since a tree cuts a large asset short.
    before = {path: tree.read(path) if path in unwritten else files.read(project.file(path)) for path in moves}
    after: dict[str, bytes | None] = {moves[path]: data for path, data in before.items()}
    is_source = (path for path in tree.paths() if is_document(path) and changeset.is_editable(project, path))
    for path in sorted(path for path in is_source if path in moves or _mentions(tree.read(path), name)):
        data, page = changeset.document(project, tree, path, version)
        with changeset.reading(project, path):
            before[path], after[moves.get(path, path)] = data, _relinked(tree, page, data, moves.get(path, path), moved)
    linked_from_journals = set(_journal_targets(project, tree, name))
    notices = []
    for path in moves:
        is_linked = text.nfc(path) in linked_from_journals
        after[path] = (
            _stub(project, tree, path, moves[path]) if is_linked and path.casefold() != moves[path].casefold() else None
        )
        if after[path]:
            notices.append(
                Notice(
                    f"a journal links to {project.display_path(path)}, "
                    "so a stub stays there and points to the new place"
                )
            )
        elif is_linked:
            notices.append(
                Notice(
                    f"a journal links to {project.display_path(path)}, and journals are not rewritten",
                    "Correct that link by hand and publish.",
                )
            )
    folder = posixpath.dirname(old)
    if (
        folder
        and all(path in after and after[path] is None for path in tree.paths(f"{folder}/"))
        and not new.startswith(f"{folder}/")
    ):
        notices.append(
            Notice(
                f"{project.display_path(folder)} is empty now, and is removed",
                "`okf validate` shows any link to the folder itself.",
            )
        )
    if old.casefold() == new.casefold():
        # On a disk that ignores case the two are one file, so the old name has to go first.
        after = dict(sorted(after.items(), key=lambda item: item[1] is not None))
    return Moving(moves, before, after, notices)


def resolve_ends(project: Project, tree: Tree, source: str, target: str) -> tuple[str, str]:
    """A target that is a folder takes the source into it."""
    old, new = changeset.existing(project, tree, source), changeset.in_bundle(project, target)
    if old == "." or not (tree.has(old) or tree.paths(f"{old}/")):
        raise OkfError(f"{source} is not a file or folder in the bundle", "Check the path.")
    if target.endswith(("/", "\\")) or new == "." or (tree.exists(new) and not tree.has(new)):
        return old, posixpath.normpath(f"{new}/{posixpath.basename(old)}")
    return old, f"{new}.md" if tree.has(old) and old.endswith(".md") and not new.endswith(".md") else new


def _require_possible(
    project: Project, tree: Tree, old: str, new: str, moves: Mapping[str, str], unwritten: Collection[str]
) -> None:
    if new == old or new.startswith(f"{old}/"):
        raise OkfError(f"{project.display_path(old)} cannot move into itself", "Name another place.")
    for entry in () if tree.has(old) else project.file(old).rglob("*"):
        inner = entry.relative_to(project.bundle_dir).as_posix()
        if inner not in moves and inner not in unwritten and (entry.is_symlink() or not entry.is_dir()):
            raise Refusal(
                f"{project.display_path(inner)} is a symlink or hidden, so it would stay behind",
                "Move or remove it first.",
            )
    for path, place in moves.items():
        is_dot_file = is_hidden(posixpath.basename(path)) and path != old
        if not is_dot_file and not (changeset.is_editable(project, path) and changeset.is_editable(project, place)):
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
        if "index.md" in (path, place) or (len(names) > 1 and names & set(documents.RESERVED)):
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

    splices = []
    for link in page.outline.links:
        destination = links.resolve(page.path, link.target)
        if (
            destination
            and not link.target.startswith("#")
            and link.target
            and retargeted(link.target, destination.path)
        ):
            if link.span is None:
                raise ParseError(
                    "okf cannot rewrite this link safely", "Write it as a plain [text](target) link.", link.position
                )
            written = page.text[slice(*link.span)]
            target = links.retarget(written, place, moved(destination.path))
            splices.append(Splice(*link.span, target.replace("%20", " ") if " " in written else target))
    data = edits.apply(data, splices)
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
    legacy = DiskTree(project.root, layout.LEGACY_JOURNALS)
    prefix = project.config.bundle_prefix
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


def _stub(project: Project, tree: Tree, path: str, place: str) -> bytes | None:
    page = changeset.document(project, tree, path, documents.DEFAULT_VERSION)[1] if path.endswith(".md") else None
    if page is None or not page.is_concept:
        return None
    title, target = page.fields.text("title") or posixpath.basename(place)[:-3], links.relative(path, place)
    fields = writer.dump({"type": page.type, "title": title, "status": "deprecated", "superseded_by": target})
    return f"---\n{fields}---\n\nMoved to [{escape_markdown(title)}]({target}).\n".encode()
