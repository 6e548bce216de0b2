"""Match a plan's item to the bundle when the plan is made, and tell later whether the item still fits.

An item quotes the lines that it is about, so it survives edits elsewhere in the file. What it found is stored as its
precondition, in `Item.seen`:

- for an item about a whole file, the file's digest, or `absent`;
- for an item about lines, three numbers: which occurrence of the quote it means (from 0), how often the quote occurs,
  and how often the text that it adds occurs.
"""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from okf.authoring import add
from okf.concepts import kinds
from okf.editing import move
from okf.editing.pages import stop_if_unreadable
from okf.errors import Refusal
from okf.path_types import BundlePath
from okf.plans.items import Item
from okf.project.model import Project
from okf.trees import Tree
from okf.util import text

ABSENT = "absent"


def resolve_item(project: Project, tree: Tree, item: Item, cwd: Path) -> Item:
    """Return an item whose paths were typed in `cwd`, with its paths in the bundle, its line and its precondition."""
    if item.kind:
        return _resolve_new_concept(project, tree, item)
    if item.verb == "move":
        old, new = move.resolve_ends(project, tree, item.path, item.to, cwd)
        # Even if another item takes that file away: `has_changed` could not tell it from one that came later.
        if new != old and tree.exists(new):
            fix = "Choose another name, or free this one in a plan of its own first."
            raise Refusal(f"{project.display_path(new)} already exists", fix)
        return replace(item, path=old, to=new)
    path = project.paths.resolve_in_bundle(item.path, cwd)
    if not (path.endswith(".md") and project.paths.is_editable(path)):
        raise Refusal(
            f"a plan cannot edit {project.display_path(path)}",
            "Name a Markdown file that is no journal, view or published file.",
        )
    project.file(path)  # Refuses a symlink.
    if not tree.has(path) and (item.verb != "write" or tree.exists(path)):
        raise Refusal(f"{project.display_path(path)} is not a file in the bundle", "Check the path.")
    item = replace(item, path=path)
    line, occurrence = _locate_quote(project, tree, item) if item.quoted else (0, 0)
    return replace(item, line=line, seen=_precondition(project, tree, item, occurrence))


def has_changed(project: Project, tree: Tree, item: Item) -> bool:
    """Tell whether the bundle no longer holds what a resolved item was made for."""
    if item.kind:
        return bool(tree.exists(item.path))
    if item.verb == "move":
        has_source = tree.has(item.path) or tree.paths(f"{item.path}/")
        return not has_source or bool(tree.exists(item.to))
    try:
        return _precondition(project, tree, item, _occurrence(item)) != item.seen
    except Refusal:
        return True


def quoted_line(lines: Sequence[str], item: Item) -> int:
    """Return the number of the line at which a resolved item's quote starts now."""
    return _find_lines(lines, item.quoted)[_occurrence(item)]


def read_lines(project: Project, tree: Tree, path: BundlePath) -> list[str]:
    with stop_if_unreadable(project, path):
        return text.decode(tree.read(path) or b"").split("\n")


def _resolve_new_concept(project: Project, tree: Tree, item: Item) -> Item:
    """Fill in the path and text that the plan shows for a new concept, with NNN in place of any number."""
    kind = kinds.KINDS[item.kind]
    name = f"{kind.prefix}-NNN" if kind.prefix else add.choose_name(project, kind, item.fields)
    path, data = item.render_concept(name)
    if tree.exists(path):
        raise Refusal(f"{project.display_path(path)} already exists", "Give it another name.")
    # The text has the current time in it, so the fingerprint is fixed before the text is added.
    return replace(item, path=path, text=data.decode().rstrip("\n"), key=item.fingerprint)


def _locate_quote(project: Project, tree: Tree, item: Item) -> tuple[int, int]:
    """Return the line at which the item's quote starts, and which occurrence that is. Refuse an unclear quote."""
    lines = read_lines(project, tree, item.path)
    starts = _find_lines(lines, item.quoted)
    if not starts:
        raise _quote_not_found(project.display_path(item.path), lines, item.quoted)
    if len(starts) == 1:
        return starts[0], 0
    if item.line not in starts:
        raise Refusal(
            f"{project.display_path(item.path)} has those lines at {text.join_some(list(map(str, starts)), 6)}",
            "Say which with `line`, or quote more.",
        )
    return item.line, starts.index(item.line)


def _find_lines(lines: Sequence[str], quoted: str) -> list[int]:
    """List the lines, counting from 1, at which `quoted` occurs as whole lines. Trailing spaces do not count."""
    wanted = [text.nfc(line.rstrip()) for line in quoted.split("\n")]
    present = [text.nfc(line.rstrip()) for line in lines]
    return [n + 1 for n, line in enumerate(present) if line == wanted[0] and present[n : n + len(wanted)] == wanted]


def _quote_not_found(shown_path: str, lines: Sequence[str], quoted: str) -> Refusal:
    first = quoted.partition("\n")[0]
    near = [line for line in lines if first.strip() in line]
    if not near:
        # difflib is slow, so it gets only the start of each line and of the file.
        near = difflib.get_close_matches(first[:300], [line[:300] for line in lines[:5000]], n=1)
    hint = f" The nearest is: {text.one_line(near[0], 300)}" if near else ""
    return Refusal(
        f"{shown_path} does not have the lines that begin {text.one_line(first, 80)!r}",
        f"Quote whole lines, indents included.{hint}",
    )


def _precondition(project: Project, tree: Tree, item: Item, occurrence: int) -> str:
    data = tree.read(item.path)
    if data is None:
        return ABSENT
    if not item.is_about_lines:
        return text.digest(data)
    lines = read_lines(project, tree, item.path)

    def count(part: str) -> int:
        return len(_find_lines(lines, part.strip("\n"))) if part else 0

    # Counting the added text too keeps an item from being applied twice.
    added = item.text if item.verb == "add" else ""
    return f"{occurrence} {count(item.quoted)} {count(added)}"


def _occurrence(item: Item) -> int:
    return int(item.seen.partition(" ")[0]) if item.is_about_lines else 0
