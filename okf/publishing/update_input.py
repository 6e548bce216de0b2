"""Reads what `publish --from` is given."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from okf import limits
from okf.bundle import data_files
from okf.errors import OkfError, ParseError, Refusal
from okf.project import layout
from okf.records import item_keys
from okf.records.draft import Run
from okf.records.fold import State
from okf.records.item_keys import ItemKey
from okf.records.record import ItemChange
from okf.util import schema, text
from okf.util.text import require_text

_SHAPE = "Give a mapping with any of summary, journal, set, unset, next, close, redo and stage."


@dataclass(frozen=True)
class Update:
    """What to publish. `set` maps `SECTION:ID` to text, and `run` maps an id to a shell command.

    With `redo` and an empty summary, the new record says all that the replaced one did.
    """

    summary: str
    journal: str | None = None
    set: Mapping[str, str] = field(default_factory=dict)
    unset: Sequence[str] = ()
    run: Mapping[str, str] = field(default_factory=dict)
    next: str | None = None
    close: bool = False
    redo: bool = False
    stage: bool = True
    allow_secret: bool = False


def read_update_file(data: bytes, name: str) -> Update:
    try:
        value = data_files.read_input(data, typed_keys=("close", "redo", "stage"))
        fields: dict[str, Any] = data_files.require_schema(data, value, "update", _SHAPE)
    except ParseError as error:
        raise OkfError(error.describe(name), error.fix) from None
    settings, removals = fields.get("set") or {}, fields.get("unset") or []
    return Update(
        summary=fields.get("summary") or fields.get("message") or "",
        journal=fields.get("journal"),
        set=parse_assignments(settings, "SECTION:ID=TEXT") if isinstance(settings, list) else settings,
        unset=[removals] if isinstance(removals, str) else removals,
        next=fields.get("next"),
        close=fields.get("close", False),
        redo=fields.get("redo", False),
        stage=fields.get("stage", True),
    )


def require_valid_id(name: str) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9-]*", name) or len(name) > limits.NAME_CHARACTERS:
        example = text.slug(name) or "sso"
        fix = f"Use up to {limits.NAME_CHARACTERS} lower-case letters, digits and hyphens, as in {example}."
        raise OkfError(f"{text.one_line(name, 120)!r} cannot be an item's id", fix)
    return name


def parse_item_key(key: str) -> ItemKey:
    """Parse `SECTION:ID` for a change, refusing an id that a record cannot hold."""
    parsed = item_keys.parse(key)
    require_valid_id(parsed.id)
    return parsed


def parse_assignments(values: Iterable[str], form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for value in values:
        key, equals, rest = value.partition("=")
        if not equals:
            raise OkfError(f"{text.one_line(value, 60)!r} has no =", f"Write {form}.")
        if key in found:
            raise OkfError(f"{text.one_line(key, 60)} is given twice", "Give each item once.")
        found[key] = rest
    return found


def set_change(state: State, key: str, statement: str, settling: Container[str] = ()) -> ItemChange:
    """Given only a ledger, an item stays in its section, and a new one goes in the ledger's first.

    An item in conflict is refused, unless `settling` names one of its versions' records.
    """
    ledger, section, name = parse_item_key(key)
    item, statement = f"{ledger}:{name}", require_text(statement, f"the text of {key}")
    if ledger not in layout.SECTIONS:
        return ItemChange(ledger, name, statement)
    if not any(record in settling for record in state.live_records(item)):
        require_no_conflict(state, item)
    shown = state.current(item)
    section = section or (shown.section if shown else layout.SECTIONS[ledger][0])
    return ItemChange(ledger, name, statement, section, state.live_records(item))


def unset_change(state: State, key: str) -> ItemChange:
    """It also ends a conflict: removing the item is a decision about every version."""
    ledger, _, name = parse_item_key(key)
    item = f"{ledger}:{name}"
    stated = [version for version in state.items.get(item, ()) if not version.removed]
    if not stated:
        known = [other for other in state.items if state.current(other)]
        raise Refusal(
            f"there is no item {item} to unset{schema.did_you_mean(item, known)}",
            f"`okf show {ledger}` lists the items.",
        )
    return ItemChange(ledger, name, stated[-1].statement, stated[-1].section, state.live_records(item), removed=True)


def run_change(state: State, run: Run) -> ItemChange:
    """Says only what ran and whether it passed, so that two green branches agree."""
    verdict, section = ("passed", "evidence_refs") if run.exit == 0 else ("failed", "open_verification")
    return ItemChange(
        "verification", run.id, f"`{run.command}` {verdict}", section, state.live_records(f"verification:{run.id}")
    )


def require_no_conflict(state: State, item: str) -> None:
    if item in state.conflicts:
        fix = f"See them with `okf show {item}`, then run `okf resolve {item} --text TEXT` or keep one with --keep."
        raise Refusal(f"{item} has competing versions", fix)


def require_distinct(changes: list[ItemChange]) -> list[ItemChange]:
    if len(changes) > limits.CHANGES_PER_RECORD:
        raise OkfError(f"one record can change {limits.CHANGES_PER_RECORD:,} items at most", "Publish them in parts.")
    seen = set()
    for change in changes:
        if change.item in seen:
            raise OkfError(f"{change.item} is changed twice", "Give each item once.")
        seen.add(change.item)
    return changes
