"""Reads what `publish --from` is given."""

from typing import Any

from okf.actions import items
from okf.actions.publish import Update
from okf.bundle import data_files
from okf.errors import OkfError, Unreadable

_SHAPE = "Give a mapping with any of summary, journal, set, unset, next, close, redo and stage."


def read(data: bytes, name: str) -> Update:
    try:
        value = data_files.read_input(data, typed_keys=("close", "redo", "stage"))
        fields: dict[str, Any] = data_files.conforming(data, value, "update", _SHAPE)
    except Unreadable as error:
        raise OkfError(error.describe(name), error.fix) from None
    settings, removals = fields.get("set") or {}, fields.get("unset") or []
    return Update(
        summary=fields.get("summary") or fields.get("message") or "",
        journal=fields.get("journal"),
        set=items.assignments(settings, "SECTION:ID=TEXT") if isinstance(settings, list) else settings,
        unset=[removals] if isinstance(removals, str) else removals,
        next=fields.get("next"),
        close=fields.get("close", False),
        redo=fields.get("redo", False),
        stage=fields.get("stage", True),
    )
