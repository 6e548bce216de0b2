"""Turn a plan's items into edits to the bundle as it is now. Nothing here writes."""

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from okf.authoring import add, allocate
from okf.bundle import edits, frontmatter
from okf.bundle.edits import Splice
from okf.concepts import kinds
from okf.drift import lost_facts
from okf.editing import move
from okf.editing.changeset import ChangeSet
from okf.editing.move_places import Moves
from okf.editing.pages import stop_if_unreadable
from okf.errors import OkfError, Refusal
from okf.path_types import BundlePath
from okf.plans import matching
from okf.plans.items import Item
from okf.project.transaction import Write
from okf.util import text


@dataclass
class Preview:
    """The edits that a plan's items come to, and what applying them must remember."""

    changes: ChangeSet
    # The path and text of each line that is removed on purpose.
    removed: list[tuple[BundlePath, str]] = field(default_factory=list)
    # The numbers that new decisions and pitfalls get.
    numbers: list[str] = field(default_factory=list)
    # The edits before any move. Only these can lose a fact, so the pages that merely move need no comparing.
    text_edits: list[Write] = field(default_factory=list)

    @property
    def moves(self) -> dict[str, str]:
        """The new place of each moved file. Both paths start at the bundle."""
        in_bundle = self.changes.project.paths.as_seen_from_bundle
        return {in_bundle(old): in_bundle(new) for old, new in self.changes.moves.items()}


class _LineEdit(NamedTuple):
    """The edit of item `number`: `content` replaces the characters from `start` to `end`. Sorts by place."""

    start: int
    end: int
    number: int
    content: str


def compute(changes: ChangeSet, items: Mapping[int, Item], *, numbered: bool = False) -> Preview:
    """Add the edits of the resolved items, given by number, to `changes`.

    Moves come last, so that every item's path is one that the bundle has now. Decisions and pitfalls are left out
    unless `numbered`, since they get their numbers only when the plan is applied.
    """
    outcome = Preview(changes)
    by_path: dict[BundlePath, dict[int, Item]] = {}
    for number, item in items.items():
        needs_number = item.kind and kinds.KINDS[item.kind].prefix
        if item.verb != "move" and not needs_number:
            by_path.setdefault(item.path, {})[number] = item
    for path, file_items in by_path.items():
        changes.write_in_bundle(path, _new_content(changes, path, file_items))
        outcome.removed += ((path, line) for item in file_items.values() for line in _removed_lines(item))
    if numbered:
        outcome.numbers = _add_numbered_concepts(changes, items)
    add.list_in_indexes(changes)
    outcome.text_edits = changes.writes
    moves = Moves(changes)
    for number, item in items.items():
        if item.verb == "move":
            try:
                moves.add(item.path, item.to)
            except OkfError as error:
                raise Refusal(f"item {number}: {error.message}", error.fix) from None
    move.add_moves(changes, moves)
    return outcome


def _removed_lines(item: Item) -> list[str]:
    """List the lines that an item removes on purpose, so that their facts do not count as lost."""
    if item.verb != "remove":
        return []
    if not item.quoted:
        return [lost_facts.WHOLE_FILE]
    return [line.strip() for line in item.quoted.split("\n") if line.strip()]


def _add_numbered_concepts(changes: ChangeSet, items: Mapping[int, Item]) -> list[str]:
    """Add the items' new decisions and pitfalls to `changes`, and return the numbers that they got."""
    given_out = []
    for kind in kinds.BY_PREFIX.values():
        if new := [item for item in items.values() if item.kind == kind.name]:
            free = allocate.next_numbers(changes.project, kind, len(new))
            for item, name in zip(new, free, strict=True):
                changes.write_in_bundle(*item.render_concept(name))
            given_out += free
    return given_out


def _new_content(changes: ChangeSet, path: BundlePath, items: Mapping[int, Item]) -> bytes | None:
    """Return what a file holds after all the items about it, or None if it is removed."""
    project = changes.project
    data = changes.tree.read(path)
    numbers = list(items)
    if len(items) > 1 and not all(item.is_about_lines for item in items.values()):
        shown = project.display_path(path)
        raise Refusal(
            f"items {numbers[0]} and {numbers[1]} both concern {shown}, and one of them the whole file",
            "Make them one item.",
        )
    first = items[numbers[0]]
    if first.verb == "remove" and not first.quoted:
        return None
    with stop_if_unreadable(project, path):
        if first.verb == "write":
            # As a splice, so that an existing file keeps its line endings and its byte order mark.
            splices = [Splice(0, len(text.decode(data or b"")), _without_surrogates(_whole_text(first)))]
        else:
            splices = _line_splices(changes, path, items)
        after = edits.apply(data or b"", splices)
        # Refuse to break the frontmatter, unless the file had none that could be read.
        if data is None or frontmatter.read_if_readable(data):
            frontmatter.read(text.decode(after))
    return after


def _whole_text(item: Item) -> str:
    if not item.kind:
        return item.text + "\n"
    _, data = item.render_concept(posixpath.basename(item.path).removesuffix(".md"))
    return data.decode()


def _line_splices(changes: ChangeSet, path: BundlePath, items: Mapping[int, Item]) -> list[Splice]:
    """Return the edits of items that add, change or remove lines in one file. Refuse items that overlap."""
    lines = matching.read_lines(changes.project, changes.tree, path)
    source = "\n".join(lines)
    line_starts = [0, *text.Lines(source).starts, len(source)]
    line_edits = []
    for number, item in items.items():
        start = end = len(source)
        if item.quoted:
            first = matching.quoted_line(lines, item)
            end = line_starts[first + item.quoted.count("\n") + 1]
            start = end if item.verb == "add" else line_starts[first]
        line_edits.append(_LineEdit(start, end, number, f"{item.text}\n" if item.text else ""))
    line_edits.sort()
    for earlier, later in pairwise(line_edits):
        if later.start < earlier.end:
            shown = changes.project.display_path(path)
            raise Refusal(
                f"items {earlier.number} and {later.number} concern the same lines of {shown}", "Make them one item."
            )
    replaces_last_line = any(edit.start < edit.end == len(source) for edit in line_edits)
    ends_mid_line = bool(source) and not source.endswith("\n") and not replaces_last_line
    return _merge_edits(line_edits, newline_at=len(source) if ends_mid_line else None)


def _merge_edits(line_edits: Iterable[_LineEdit], newline_at: int | None) -> list[Splice]:
    """Join additions at one place, in the order given. Text added at the offset `newline_at` starts a new line."""
    merged: dict[tuple[int, int], str] = {}
    for edit in line_edits:
        merged.setdefault((edit.start, edit.end), "\n" if edit.start == newline_at else "")
        merged[edit.start, edit.end] += edit.content
    return [Splice(start, end, _without_surrogates(content)) for (start, end), content in merged.items()]


def _without_surrogates(content: str) -> str:
    """Replace the lone surrogates that JSON input can hold and UTF-8 cannot."""
    return content.encode(errors="replace").decode()
