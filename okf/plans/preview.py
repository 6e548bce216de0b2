"""What a plan's items would do to the bundle as it is now. Nothing here writes."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from okf.authoring import add, allocate
from okf.bundle import edits, frontmatter
from okf.bundle.edits import Splice
from okf.concepts import kinds
from okf.drift import lost_facts
from okf.editing import move
from okf.editing.changeset import ChangeSet
from okf.editing.pages import stop_if_unreadable
from okf.errors import OkfError, Refusal
from okf.path_types import BundlePath
from okf.plans.items import Item
from okf.project.model import Project
from okf.trees import Tree
from okf.util import text

ABSENT = "absent"


@dataclass
class Preview:
    """The edits that a plan's items come to, and what applying them must remember."""

    changes: ChangeSet
    # The path and text of each line that is removed on purpose.
    removed: list[tuple[BundlePath, str]] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)

    @property
    def moves(self) -> dict[str, str]:
        """The new place of each moved file. Both paths start at the bundle."""
        in_bundle = self.changes.project.paths.as_seen_from_bundle
        return {in_bundle(old): in_bundle(new) for old, new in self.changes.moves.items()}


def resolve_item(project: Project, tree: Tree, item: Item, cwd: Path) -> Item:
    """The item with its path and line settled, and with what it found there."""
    if item.kind:
        kind = kinds.KINDS[item.kind]
        name = f"{kind.prefix}-NNN" if kind.prefix else add.choose_name(project, kind, item.fields)
        path, data = _concept(item, name)
        if tree.exists(path):
            raise Refusal(f"{project.display_path(path)} already exists", "Give it another name.")
        return replace(item, path=path, text=data.decode().rstrip("\n"), key=item.fingerprint)
    if item.verb == "move":
        old, new = move.resolve_ends(project, tree, item.path, item.to, cwd)
        return replace(item, path=old, to=new)
    path = project.paths.resolve_in_bundle(item.path, cwd)
    if not (path.endswith(".md") and project.paths.is_editable(path)):
        raise Refusal(
            f"a plan cannot edit {project.display_path(path)}",
            "Name a Markdown file that is no journal, view or published file.",
        )
    project.file(path)  # Which refuses a symlink.
    if not tree.has(path) and (item.verb != "write" or tree.exists(path)):
        raise Refusal(f"{project.display_path(path)} is not a file in the bundle", "Check the path.")
    item = replace(item, path=path)
    places = _find_lines(_lines(project, tree, path), item.quoted) if item.quoted else [0]
    if item.quoted and (not places or (len(places) > 1 and item.line not in places)):
        raise _unplaced(project, tree, item, places)
    item = replace(item, line=item.line if len(places) > 1 else places[0])
    return replace(item, seen=_precondition(project, tree, item, places.index(item.line)))


def has_changed(project: Project, tree: Tree, item: Item) -> bool:
    """Whether what the item was made for is no longer there."""
    if item.kind:
        return bool(tree.exists(item.path))
    if item.verb == "move":
        return not (tree.has(item.path) or tree.paths(f"{item.path}/")) or bool(tree.exists(item.to))
    try:
        return _precondition(project, tree, item, _which(item)) != item.seen
    except Refusal:
        return True


def compute(changes: ChangeSet, items: Mapping[int, Item], *, numbered: bool = False) -> Preview:
    """Add the edits of the items, given by number, to `changes`.

    Moves come last, so that every item's path is one that the bundle has now. Decisions and pitfalls are left out
    unless `numbered`, since they get their numbers only when the plan is applied.
    """
    project, effects = changes.project, Preview(changes)
    by_path: dict[BundlePath, list[tuple[int, Item]]] = {}
    for number, item in items.items():
        if item.verb != "move" and not (item.kind and kinds.KINDS[item.kind].prefix):
            by_path.setdefault(item.path, []).append((number, item))
    for path, own in by_path.items():
        changes.write_in_bundle(path, _edited(project, changes.tree, path, own, effects))
    for kind in kinds.BY_PREFIX.values():
        new = [item for item in items.values() if item.kind == kind.name]
        if numbered and new:
            for name, item in zip(allocate.next_numbers(project, kind, len(new)), new, strict=True):
                changes.write_in_bundle(*_concept(item, name))
                effects.numbers.append(name)
    add.list_in_indexes(changes)
    for number, item in items.items():
        if item.verb == "move":
            try:
                move.add_move(changes, item.path, item.to)
            except OkfError as error:
                raise Refusal(f"item {number}: {error.message}", error.fix) from None
    return effects


def _concept(item: Item, name: str) -> tuple[BundlePath, bytes]:
    more = {key: value for key, value in item.provenance.items() if key != "ending"}
    return add.render_concept(kinds.KINDS[item.kind], name, item.fields, more, item.provenance.get("ending", ""))


def _lines(project: Project, tree: Tree, path: BundlePath) -> list[str]:
    with stop_if_unreadable(project, path):
        return text.decode(tree.read(path) or b"").split("\n")


def _find_lines(lines: Sequence[str], quoted: str) -> list[int]:
    """Where these whole lines stand, counting from 1. Spaces at the end of a line do not count."""
    wanted, present = ([text.nfc(line.rstrip()) for line in side] for side in (quoted.split("\n"), lines))
    return [n + 1 for n, line in enumerate(present) if line == wanted[0] and present[n : n + len(wanted)] == wanted]


def _unplaced(project: Project, tree: Tree, item: Item, places: list[int]) -> Refusal:
    shown, first = project.display_path(item.path), item.quoted.partition("\n")[0]
    if places:
        return Refusal(
            f"{shown} has those lines at {text.join_some(list(map(str, places)), 6)}",
            "Say which with `line`, or quote more.",
        )
    lines = _lines(project, tree, item.path)
    near = [line for line in lines if first.strip() in line] or difflib.get_close_matches(
        first[:300], [line[:300] for line in lines[:5000]], n=1
    )
    hint = f" The nearest is: {text.one_line(near[0], 300)}" if near else ""
    return Refusal(
        f"{shown} does not have the lines that begin {text.one_line(first, 80)!r}",
        f"Quote whole lines, indents included.{hint}",
    )


def _precondition(project: Project, tree: Tree, item: Item, which: int) -> str:
    data = tree.read(item.path)
    if data is None or not item.is_about_lines:
        return ABSENT if data is None else text.digest(data)
    lines = _lines(project, tree, item.path)
    # Counting what it adds too keeps an item from being applied twice.
    counts = (
        len(_find_lines(lines, part.strip("\n"))) if part else 0
        for part in (item.quoted, item.text * (item.verb == "add"))
    )
    return " ".join(map(str, (which, *counts)))


def _which(item: Item) -> int:
    return int(item.seen.partition(" ")[0]) if item.is_about_lines else 0


def _edited(
    project: Project, tree: Tree, path: BundlePath, own: Sequence[tuple[int, Item]], effects: Preview
) -> bytes | None:
    data, (number, first) = tree.read(path), own[0]
    if len(own) > 1 and not all(item.is_about_lines for _, item in own):
        raise Refusal(
            f"items {number} and {own[1][0]} both concern {project.display_path(path)}, and one of them the whole file",
            "Make them one item.",
        )
    if first.verb == "remove" and not first.quoted:
        effects.removed.append((path, lost_facts.WHOLE_FILE))
        return None
    with stop_if_unreadable(project, path):
        if first.verb == "write":
            content = _concept(first, path.rpartition("/")[2][:-3])[1].decode() if first.kind else first.text + "\n"
            after = edits.apply(
                data or b"", [Splice(0, len(text.decode(data or b"")), content.encode(errors="replace").decode())]
            )
        else:
            after = edits.apply(data or b"", _splices(project, tree, path, own, effects))
        if data is None or frontmatter.read_if_readable(data):
            frontmatter.read(text.decode(after))
    return after


def _splices(
    project: Project, tree: Tree, path: BundlePath, own: Sequence[tuple[int, Item]], effects: Preview
) -> list[Splice]:
    lines = _lines(project, tree, path)
    source = "\n".join(lines)
    starts = [0, *text.Lines(source).starts, len(source)]
    placed = []
    for number, item in own:
        first = _find_lines(lines, item.quoted)[_which(item)] if item.quoted else len(lines) + 1
        start, end = starts[first], starts[first + item.quoted.count("\n") + 1] if item.quoted else len(source)
        placed.append((end if item.verb == "add" else start, end, number, f"{item.text}\n" if item.text else ""))
        effects.removed += (
            (path, line.strip()) for line in item.quoted.split("\n") if item.verb == "remove" and line.strip()
        )
    placed.sort()
    for earlier, later in (pair for pair in pairwise(placed) if pair[1][0] < pair[0][1]):
        raise Refusal(
            f"items {earlier[2]} and {later[2]} concern the same lines of {project.display_path(path)}",
            "Make them one item.",
        )
    merged: dict[tuple[int, int], str] = {}
    is_ended = source.endswith("\n") or not source or any(start < end == len(source) for start, end, *_ in placed)
    for start, end, _, content in placed:
        merged[start, end] = merged.get((start, end), "" if is_ended or start < len(source) else "\n") + content
    return [Splice(*span, content.encode(errors="replace").decode()) for span, content in merged.items()]
