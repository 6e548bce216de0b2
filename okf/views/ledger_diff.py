"""Compare an edited ledger with the text that okf rendered, and turn the difference into changes for a record.

A record can add, reword, move or remove an entry, and set the next step. Any other edit would be lost when the ledger
is next rendered, so it raises a `ParseError` that points at the edit.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError
from okf.project import layout
from okf.records.fold import State
from okf.records.record import ItemChange
from okf.util import text
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath

# The only key of the last_session ledger that can be edited.
NEXT_STEP = "next_recommended_step"
# okf works these keys out again, so deleting them loses nothing.
_DERIVED_KEYS = ("omitted", "journal_refs")
_ENTRY_KEYS = ("id", "statement", "record")
_COMMENT = lazy_compile("#.*")


class _ShownEntry(NamedTuple):
    """An entry as okf rendered it."""

    section: str
    statement: str
    record: str


class _EditedEntry(NamedTuple):
    """An entry as it is in the edited file. One that is a plain string has no id."""

    section: str
    position: int
    id: str | None
    statement: str


def require_publishable(ledger: str, before: YamlDocument, after: YamlDocument) -> None:
    """Refuse a new comment, a deleted section, and any edit to a key that only okf fills in."""
    # Only okf's own comments pass. Text such as `#41` may also be in the old file as part of a statement.
    own_comments = {comment for comment, _ in _find_comments(before)}
    for comment, offset in _find_comments(after):
        follows_a_value = bool(after.source[after.source.rfind("\n", 0, offset) + 1 : offset].strip())
        if follows_a_value or not any(comment in own for own in own_comments):
            fix = "Delete it, or put it in the journal. If the # is part of a statement, put the statement in quotes."
            raise ParseError("comments in a ledger cannot be published", fix, text.position_at(after.source, offset))

    editable = layout.SECTIONS.get(ledger, (NEXT_STEP,))
    for key in {**before.data, **after.data}:
        is_deleted = key not in after.data
        if key in editable:
            if is_deleted and before.data[key]:
                empty = "null" if key == NEXT_STEP else "[]"
                raise ParseError(f"{key} is missing", f"To empty it, write `{key}: {empty}`.")
            continue
        if key == "updated_at" or (is_deleted and key in _DERIVED_KEYS):
            continue
        if (before.data.get(key) or None) != (after.data.get(key) or None):
            action = "edited" if key in before.data else "added"
            if key == "conflicts":
                fix = "Undo that edit. To end a conflict, run `okf resolve`."
            else:
                fix = f"Undo that edit. Only {', '.join(editable)} can be edited here."
            raise _error_at(after, (key,), f"the key {text.one_line(key, 60)} cannot be {action} by hand", fix)


def edited_next_step(before: YamlDocument, after: YamlDocument) -> str | None:
    """Return the new next step: empty if it was cleared, and None if it is unchanged."""
    if (after.get(NEXT_STEP) or None) == before.get(NEXT_STEP):
        return None
    return _require_text(after, (NEXT_STEP,)) if after.get(NEXT_STEP) else ""


def item_changes(ledger: str, before: YamlDocument, after: YamlDocument, state: State) -> list[ItemChange]:
    """Return a change for each entry that was added, reworded, moved to another section or removed."""
    sections = layout.SECTIONS[ledger]
    shown = {
        entry["id"]: _ShownEntry(section, entry["statement"], entry["record"])
        for section in sections
        for entry in before.data[section]
    }
    edited = _assign_ids(ledger, after, shown, state)

    changes = []
    for item_id, entry in edited.items():
        item = f"{ledger}:{item_id}"
        statement = entry.statement.strip()
        old = shown.get(item_id)
        if old is None:
            if _exists(state, item):
                fix = f"Choose another id, or take the entry out and use --set {entry.section}:{item_id}=TEXT."
                message = f"{item} already exists, though this file did not show it"
                raise _error_at(after, (entry.section, entry.position), message, fix)
            changes.append(ItemChange(ledger, item_id, statement, entry.section, state.live_records(item)))
        elif (old.section, old.statement.strip()) != (entry.section, statement):
            changes.append(ItemChange(ledger, item_id, statement, entry.section, _records_seen(state, item, old)))
    for section in sections:
        _require_same_order(after, section, shown, edited)
    for item_id, old in shown.items():
        if item_id not in edited:
            supersedes = _records_seen(state, f"{ledger}:{item_id}", old)
            changes.append(ItemChange(ledger, item_id, old.statement, old.section, supersedes, removed=True))
    return changes


def _assign_ids(
    ledger: str, after: YamlDocument, shown: Mapping[str, _ShownEntry], state: State
) -> dict[str, _EditedEntry]:
    """Return the edited file's entries by id, in the file's order, finding an id for each entry that has none."""
    entries = list(_read_entries(after, layout.SECTIONS[ledger]))
    taken = {entry.id for entry in entries if entry.id}
    by_id: dict[str, _EditedEntry] = {}
    for entry in entries:
        # An entry that was retyped as a plain string is still that entry.
        retyped = (old_id for old_id, old in shown.items() if old.statement == entry.statement and old_id not in taken)
        item_id = entry.id or next(retyped, None) or _new_id(ledger, entry.statement, state, taken | shown.keys())
        if item_id in by_id:
            fix = "Keep one entry, or give the other a new id."
            raise _error_at(after, (entry.section, entry.position), f"the id {item_id} is used twice", fix)
        taken.add(item_id)
        by_id[item_id] = entry
    return by_id


def _read_entries(after: YamlDocument, sections: Sequence[str]) -> Iterator[_EditedEntry]:
    for section in sections:
        entries: Any = after.get(section) or []
        if not isinstance(entries, list):
            fix = "Start each entry on its own line, with a hyphen."
            raise _error_at(after, (section,), f"{section} is not a list", fix)
        for position, entry in enumerate(entries):
            keys = (section, position)
            if not isinstance(entry, dict):
                yield _EditedEntry(section, position, None, _require_text(after, keys))
                continue
            if unknown := [key for key in entry if key not in _ENTRY_KEYS]:
                message = f"an entry cannot have the key {text.one_line(unknown[0], 60)}"
                fix = "An entry has an id and a statement, or is a plain string. Put text with a colon in quotes."
                raise _error_at(after, (*keys, unknown[0]), message, fix)
            item_id = entry.get("id")
            if item_id is not None and not (isinstance(item_id, str) and re.fullmatch("[a-z0-9][a-z0-9-]*", item_id)):
                fix = "Use lower-case letters, digits and hyphens."
                raise _error_at(after, (*keys, "id"), "this is not a valid id", fix)
            yield _EditedEntry(section, position, item_id, _require_text(after, (*keys, "statement")))


def _require_same_order(
    after: YamlDocument, section: str, shown: Mapping[str, _ShownEntry], edited: Mapping[str, _EditedEntry]
) -> None:
    """Refuse a new order among the entries that stayed in a section."""
    old_order = [item_id for item_id, entry in shown.items() if entry.section == section]
    new_order = [item_id for item_id, entry in edited.items() if entry.section == section]
    stayed = [item_id for item_id in old_order if item_id in new_order]
    if stayed != sorted(stayed, key=new_order.index):
        fix = "Move them back: okf lists entries from the oldest to the newest."
        raise _error_at(after, (section,), f"the order of the entries in {section} cannot be changed", fix)


def _require_text(after: YamlDocument, keys: KeyPath) -> str:
    value = after.get(*keys)
    if not isinstance(value, str):
        fix = "Write some, in quotes if it has a colon, or delete the entry."
        raise _error_at(after, keys, "text is expected here", fix)
    return value


def _records_seen(state: State, item: str, old: _ShownEntry) -> tuple[str, ...]:
    """Return the records that an edit replaces: the one that was shown, and any live one that says the same.

    A teammate's different version is left live, and so becomes a conflict.
    """
    equal = (version.record for version in state.items.get(item, ()) if version.meaning == (old.section, old.statement))
    return tuple(dict.fromkeys((old.record, *equal)))


def _new_id(ledger: str, statement: str, state: State, taken: Collection[str]) -> str:
    """Return an unused id. It ends in a digest, so that two branches pick the same id only for the same statement."""
    item_id = layout.make_item_id(statement)
    while item_id in taken or _exists(state, f"{ledger}:{item_id}"):
        item_id = layout.make_item_id(statement, salt=item_id)
    return item_id


def _exists(state: State, item: str) -> bool:
    return any(not version.removed for version in state.items.get(item, ()))


def _find_comments(document: YamlDocument) -> Iterator[tuple[str, int]]:
    """Yield each comment with its offset. A comment is a `#` in the gaps between the document's scalars."""
    source = document.source
    scalars = sorted((span.start, span.end) for span in document.spans.values() if span.style not in ("block", "flow"))
    gap_start = 0
    for start, end in (*scalars, (len(source), len(source))):
        for match in _COMMENT.finditer(source, gap_start, max(start, gap_start)):
            yield match[0].rstrip(), match.start()
        gap_start = max(end, gap_start)


def _error_at(document: YamlDocument, keys: KeyPath, message: str, fix: str) -> ParseError:
    return ParseError(message, fix, document.position(keys, of_key=True))
