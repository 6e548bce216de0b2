"""Loads a bundle's records from a tree."""

import heapq
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from okf.errors import OkfError, ParseError, Refusal
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.records import fold, incremental, record
from okf.records.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from okf.records.fold import JournalState, State
from okf.records.record import Record, UnreadableRecord
from okf.trees import Tree
from okf.util import parallel, text

# A checkpoint leaves out this many of the newest records, so that it still serves on a branch that lacks them.
HELD_BACK = 20
# It is renewed once this many have been added to it.
RENEWED_AFTER = 80


def record_paths(tree: Tree) -> list[BundlePath]:
    return [
        path
        for path in tree.paths(layout.UPDATES, layout.RECORD_DEPTH)
        if path.endswith((".yml", ".yaml")) and "/." not in path
    ]


def read(tree: Tree, paths: Collection[BundlePath] | None = None) -> list[Record | UnreadableRecord]:
    wanted = record_paths(tree) if paths is None else list(paths)
    if len(wanted) < parallel.FORK_FROM:
        return list(map(record.read_record, wanted, tree.read_each(wanted)))

    def work(batch: Sequence[BundlePath]) -> list[Any]:
        return list(map(record.pack_record, map(record.read_record, batch, list(tree.read_each(batch)))))

    packed = parallel.map_batches("Reading records", work, wanted)
    return [
        record.unpack_record(entry) if entry else record.read_record(path, tree.read(path) or b"")
        for path, entry in zip(wanted, packed, strict=True)
    ]


def read_valid(tree: Tree, paths: Collection[BundlePath] | None = None) -> list[Record]:
    """In display order, retracted ones included."""
    return fold.split_usable(read(tree, paths))[0]


def load_state(project: Project, tree: Tree, *, without: BundlePath | None = None) -> State:
    """Return the project's current state, with every journal's title. It keeps only the events that views show."""
    return fill_journal_titles(fold_records(project, tree, without=without), tree)


def load_whole_state(tree: Tree, also: Sequence[Record | UnreadableRecord] = ()) -> State:
    """Like `load_state`, but with every event, which takes reading every record. `also` adds unwritten records."""
    return fill_journal_titles(fold.fold([*read(tree), *also]), tree)


def fold_records(
    project: Project,
    tree: Tree,
    *,
    also: Sequence[Record | UnreadableRecord] = (),
    without: str | None = None,
    files: Mapping[BundlePath, str] | None = None,
) -> State:
    """The fold of the tree's records, and of those in `also`. `files` is their content ids, if the caller has them."""
    files = files or tree.ids([path for path in record_paths(tree) if path != without])
    keep, paths = _events_kept(project), list(files)
    checkpoint = load_checkpoint(project.cache, tree.kind, keep)
    if checkpoint and checkpoint.files.items() <= files.items():
        added = [path for path in paths if path not in checkpoint.files]
        if len(added) <= RENEWED_AFTER and (
            state := add_to_state(project, checkpoint.state, checkpoint.files, [*read(tree, added), *also])
        ):
            return state
    found = read(tree, paths)
    if without or project.repository is None:
        return fold.fold([*found, *also], keep)

    def folded_without(held_back: list[Record]) -> Checkpoint:
        held = {record.path for record in held_back}
        older = [entry for entry in found if entry.path not in held]
        return Checkpoint({entry.path: files[entry.path] for entry in older}, fold.fold(older, keep))

    newest = heapq.nlargest(HELD_BACK, (entry for entry in found if isinstance(entry, Record)))
    checkpoint = folded_without(newest)
    if not add_to_state(project, checkpoint.state, checkpoint.files, newest):
        checkpoint, newest = folded_without([]), []
    save_checkpoint(project.cache, tree.kind, keep, checkpoint)
    return add_to_state(project, checkpoint.state, checkpoint.files, [*newest, *also]) or fold.fold(
        [*found, *also], keep
    )


def _events_kept(project: Project) -> int:
    return max(project.config.events, project.config.log_entries)


def add_to_state(
    project: Project, state: State, paths: Iterable[str], found: Sequence[Record | UnreadableRecord]
) -> State | None:
    """`state`, which was folded from the files at `paths`, with `found` added. None where only a full fold will do."""
    if not found:
        return state
    return incremental.apply_records(
        state, {path[layout.ID_IN_RECORD_PATH] for path in paths}, found, _events_kept(project)
    )


def fill_journal_titles(state: State, tree: Tree) -> State:
    """ClineFlow's records do not hold their journal's title and status, so take those from the snapshots."""
    untitled = {path: stream for path, stream in state.streams.items() if stream.title is None or stream.status is None}
    if not untitled:
        return state
    return replace(state, streams={**state.streams, **{path: _described(s, tree) for path, s in untitled.items()}})


def _described(stream: JournalState, tree: Tree) -> JournalState:
    from okf.bundle import frontmatter

    fields = frontmatter.read_if_readable(tree.read(stream.snapshot)) if stream.snapshot else None
    title, status = (fields.text("title"), fields.text("status") or "stable") if fields else (None, None)
    return stream._replace(title=stream.title or title or stream.topic, status=stream.status or status or "draft")


def snapshot_of(stream: JournalState, tree: Tree) -> bytes | None:
    """The journal as it was last published, if that snapshot is here and intact."""
    data = tree.read(stream.snapshot) if stream.snapshot else None
    return data if data is not None and text.has_digest(data, stream.snapshot_digest or "") else None


def require_readable(project: Project, state: State) -> None:
    require_known_format(project, state)
    for entry in state.broken:
        raise Refusal(describe(project, entry), fix_hint(entry))


def require_known_format(project: Project, state: State) -> None:
    for entry in state.broken:
        if entry.newer_format:
            raise OkfError(describe(project, entry), fix_hint(entry))


def describe(project: Project, entry: UnreadableRecord) -> str:
    return ParseError(entry.message, "", entry.position).describe(project.display_path(entry.path))


def fix_hint(entry: UnreadableRecord) -> str:
    if entry.newer_format:
        return "Upgrade okf: a later version wrote this record."
    name = shlex.quote(layout.record_id(entry.path))
    return (
        "If the file was edited, run `okf record restore`. If it is not committed, delete it and publish again. "
        f"Otherwise set it aside with `okf record retract {name}`."
    )


def find_by_prefix(paths: Collection[BundlePath], prefix: str) -> BundlePath | None:
    """The path of the one record whose id starts with `prefix`."""
    matches = sorted(path for path in paths if prefix and layout.record_id(path).startswith(prefix))
    names = sorted({layout.record_id(path) for path in matches})
    if len(names) > 1 and prefix not in names:
        raise OkfError(f"{prefix} could mean {text.join_some(names)}", "Give more of the id.")
    return next((path for path in matches if layout.record_id(path) == names[0]), None)


def require_record(paths: Collection[BundlePath], name: str) -> BundlePath:
    """Like `by_prefix`, for a command that needs one. It also takes the path that `publish` printed."""
    path = find_by_prefix(paths, layout.record_id(name.replace("\\", "/")) if name.endswith(".yml") else name)
    if path is None:
        raise OkfError(f"no record's id starts with {text.one_line(name, 60)}", "`okf log` shows the ids.")
    return path
