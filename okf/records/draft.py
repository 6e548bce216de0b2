"""Writes down a new record."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from okf.errors import OkfError
from okf.path_types import BundlePath
from okf.project import layout
from okf.records.journal_text import Header
from okf.records.record import FORMAT, ItemChange, Redaction, UnreadableRecord, read_record
from okf.util import files, text

# ClineFlow's order.
_REVIEWS = ("specification", "verification", "goals", "last_session", "timeline")


class Run(NamedTuple):
    id: str
    command: str
    exit: int
    seconds: float
    revision: str | None


@dataclass(frozen=True)
class Draft:
    """What a record is to say."""

    summary: str
    changes: Sequence[ItemChange] = ()
    next: str | None = None
    runs: Sequence[Run] = ()
    retracts: Sequence[str] = ()
    redactions: Sequence[Redaction] = ()
    allowed: Sequence[str] = ()
    disallowed: Sequence[str] = ()
    # As they are stored.
    confirms: Sequence[dict[str, Any]] = ()
    # Only ClineFlow's command line sets these.
    timeline: str | None = None
    revises: Sequence[str] = ()
    resolves: Sequence[str] = ()
    reviewed_as_changed: Sequence[str] = ()


class RecordMeta(NamedTuple):
    """Who publishes a record, when, and in which journal."""

    id: str
    at: str
    seq: int
    tenant: str
    topic: str
    stream: str

    @property
    def path(self) -> BundlePath:
        return layout.record_path(self.topic, self.id, self.tenant)

    @property
    def snapshot(self) -> BundlePath:
        return layout.snapshot_path(self.topic, self.id)


def journal_entry(prefix: str, path: str, data: bytes, snapshot: str | None) -> dict[str, str]:
    entry = {"path": prefix + path, "sha256": text.digest(data)}
    return {**entry, "snapshot": prefix + snapshot} if snapshot else entry


def to_dict(
    draft: Draft, stamp: RecordMeta, journal: dict[str, str], header: Header, prefix: str, touched: Sequence[str] = ()
) -> dict[str, Any]:
    """`prefix` leads from the project to the bundle."""
    changed = {"last_session", "timeline", *draft.reviewed_as_changed, *(change.ledger for change in draft.changes)}
    ours: dict[str, Any] = {"format": FORMAT, "seq": stamp.seq, **header._asdict()}
    if draft.next is not None:
        ours["next"] = draft.next
    ours["files"] = list(touched)
    if draft.runs:
        ours["runs"] = [run._asdict() for run in draft.runs]
    if draft.confirms:
        ours["confirms"] = list(draft.confirms)
    if draft.redactions:
        ours["redactions"] = [{**entry._asdict(), "path": prefix + entry.path} for entry in draft.redactions]
    if draft.disallowed:
        ours["disallowed"] = list(draft.disallowed)
    return {
        "schema": 3,
        "id": stamp.id,
        "at": stamp.at,
        "author": {"id": stamp.tenant},
        "topic": stamp.topic,
        "stream": stamp.stream,
        "journal": journal,
        "reviews": {ledger: "changed" if ledger in changed else "unchanged" for ledger in _REVIEWS},
        "ledger_changes": [_stored_change(change) for change in draft.changes],
        "timeline": {"summary": draft.timeline or draft.summary},
        "log": {"summary": draft.summary},
        "revises": list(draft.revises),
        "retracts": list(draft.retracts),
        "resolves": list(draft.resolves),
        "okf": ours,
    }


def serialize(stamp: RecordMeta, record: dict[str, Any]) -> bytes:
    """The file's bytes. They are read back first: a record that okf cannot read must never be written."""
    data = files.to_json(record)
    found = read_record(stamp.path, data)
    if isinstance(found, UnreadableRecord):
        raise OkfError(f"the record would be invalid: {found.message}", "Correct that and publish again.")
    return data


def _stored_change(change: ItemChange) -> dict[str, object]:
    entry: dict[str, object] = {"ledger": change.ledger, "id": change.id, "statement": change.statement}
    if change.section:
        entry["section"] = change.section
    entry["supersedes"] = list(change.supersedes or ())
    return {**entry, "removed": True} if change.removed else entry
