"""The fold: a set of records in, the project's state out. Order of arrival, locale and time zone change nothing."""

import zlib
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from okf.errors import START
from okf.path_types import BundlePath
from okf.project import layout
from okf.records import liveness
from okf.records.record import ItemChange, Record, Redaction, UnreadableRecord
from okf.util import parallel


class ItemVersion(NamedTuple):
    """One statement of an item. The first three fields are the display order."""

    at: str
    seq: int
    record: str
    path: BundlePath
    author: str
    section: str
    statement: str
    removed: bool
    # Records that it meant to replace and that are not here, as after a cherry-pick.
    absent: Sequence[str]

    @property
    def meaning(self) -> tuple[str, str] | None:
        return None if self.removed else (self.section, self.statement)


class Event(NamedTuple):
    at: str
    seq: int
    record: str
    actor: str
    topic: str
    summary: str
    log: str
    # The journal first.
    refs: Sequence[str]
    retracted: bool


class JournalState(NamedTuple):
    """A journal as its newest unretracted record left it."""

    at: str
    seq: int
    record: str
    journal: BundlePath
    topic: str
    author: str
    summary: str
    title: str | None
    status: str | None
    digest: str
    legacy: bool
    # From the newest record that has one.
    snapshot: BundlePath | None
    snapshot_digest: str | None
    next: str | None

    @property
    def is_open(self) -> bool:
        return self.status not in ("stable", "deprecated") and not self.legacy


class Confirmation(NamedTuple):
    """That a record confirms a feature note. The content ids are many, so they stay in the record."""

    at: str
    seq: int
    record: str
    path: BundlePath
    name: str
    supersedes: Sequence[str]


@dataclass(frozen=True)
class State:
    # The live versions of each item, oldest first. A key is `ledger:id`.
    items: Mapping[str, Sequence[ItemVersion]]
    # By journal.
    streams: Mapping[BundlePath, JournalState]
    # The newest events, oldest first, and how many there are in all.
    events: Sequence[Event]
    count: int
    highest_seq: int
    retracted: frozenset[str]
    cyclic_items: Sequence[str]
    redactions: Sequence[Redaction]
    allowed: frozenset[str]
    # What a schema-1 last_session ledger summed up, as (key, text).
    summaries: Sequence[tuple[str, str]]
    # Flat journals from before a migration, with their titles.
    listed: Mapping[str, str]
    # Oldest first, retracted ones included.
    confirmations: Sequence[Confirmation]
    # Records that cannot be read and have not been retracted.
    broken: Sequence[UnreadableRecord]
    # The ids that some version links to and no record has.
    dangling: frozenset[str]
    # Stands for the set of records.
    fingerprint: int

    @cached_property
    def conflicts(self) -> dict[str, list[ItemVersion]]:
        competing = ((item, alternatives(versions)) for item, versions in self.items.items() if len(versions) > 1)
        return {item: versions for item, versions in sorted(competing) if len(versions) > 1}

    @cached_property
    def newest_streams(self) -> list[JournalState]:
        return sorted(self.streams.values(), key=lambda stream: stream[:3], reverse=True)

    @property
    def active(self) -> JournalState | None:
        return self.newest_streams[0] if self.streams else None

    def current(self, item: str) -> ItemVersion | None:
        """What the ledger says of an item; None if it is unknown, removed or in conflict."""
        versions = self.items.get(item)
        return versions[-1] if versions and not versions[-1].removed and item not in self.conflicts else None

    def live_records(self, item: str) -> tuple[str, ...]:
        return tuple(version.record for version in self.items.get(item, ()))


def alternatives(versions: Iterable[ItemVersion]) -> list[ItemVersion]:
    """The last version of each distinct meaning, oldest first."""
    return sorted({version.meaning: version for version in versions}.values())


def fold(found: Iterable[Record | UnreadableRecord], keep_events: int | None = None) -> State:
    records, broken, retracted = split_usable(found)
    present, named = {record.id for record in records}, set[str]()
    items, cyclic_items, streams = {}, [], dict[BundlePath, JournalState]()
    for item, stated in chain.from_iterable(parallel.batches("Folding records", list(item_histories(records).items()))):
        outcome = liveness.find_live_versions(stated, retracted)
        if outcome.live:
            items[item] = [version_of(*stated[number], section, present) for number, section in outcome.live]
        if outcome.cyclic:
            cyclic_items.append(item)
        if not outcome.is_whole:
            named.update(name for version in stated for name in liveness.replaced_ids(*version))
    standing = [record for record in records if record.id not in retracted]
    for record in standing:
        streams[record.journal] = advance_journal(streams.get(record.journal), record)
    return State(
        items=items,
        streams=streams,
        events=[event_of(record, record.id in retracted) for record in records[-(keep_events or len(records)) :]],
        count=len(records),
        highest_seq=max((record.seq for record in records), default=0),
        retracted=retracted,
        cyclic_items=sorted(cyclic_items),
        redactions=[redaction for record in records for redaction in record.redactions],
        allowed=_allowed(records),
        summaries=[
            (c.section, c.statement)
            for r in standing
            if r.legacy
            for c in r.changes
            if c.ledger == "last_session" and c.section
        ],
        listed={path: title for record in standing for path, title in record.listed},
        confirmations=confirmations_of(records),
        broken=broken,
        dangling=frozenset(named - present),
        fingerprint=fingerprint_of(records),
    )


def confirmations_of(records: Iterable[Record]) -> list[Confirmation]:
    return [Confirmation(*record[:4], name, list(older)) for record in records for name, older in record.confirms]


def fingerprint_of(records: Iterable[Record]) -> int:
    return sum(zlib.crc32(record.id.encode()) for record in records)


def _allowed(records: Iterable[Record]) -> frozenset[str]:
    allowed: set[str] = set()
    for record in records:
        allowed.update(record.allowed)
        allowed.difference_update(record.disallowed)
    return frozenset(allowed)


def split_usable(
    found: Iterable[Record | UnreadableRecord],
) -> tuple[list[Record], list[UnreadableRecord], frozenset[str]]:
    """The records in display order, the broken ones that still matter, and the ids that are retracted."""
    by_id: dict[str, Record] = {}
    broken: list[UnreadableRecord] = []
    for entry in sorted(found, key=lambda entry: entry.path):
        if isinstance(entry, UnreadableRecord):
            broken.append(entry)
        elif (first := by_id.setdefault(entry.id, entry)) is not entry:
            broken.append(UnreadableRecord(entry.path, f"{first.path} has the same id", START, twin=first.path))
    retracted = frozenset(name for record in by_id.values() for name in record.retracts)
    records = sorted(by_id.values(), key=lambda record: record[:3])
    return records, [entry for entry in broken if layout.record_id(entry.path) not in retracted], retracted


def item_histories(records: Iterable[Record]) -> dict[str, list[liveness.Stated]]:
    """Every version of each item. Changes to `last_session` and `timeline` are notes, not items."""
    found: dict[str, list[liveness.Stated]] = {}
    for record in records:
        for change in record.changes:
            if change.ledger in layout.SECTIONS:
                versions = found.setdefault(change.item, [])
                if versions and versions[-1][0] is record:
                    versions.pop()  # Stated twice in one record: the last counts.
                versions.append((record, change))
    return found


def version_of(record: Record, change: ItemChange, section: str, present: Container[str]) -> ItemVersion:
    absent = [name for name in liveness.replaced_ids(record, change) if name not in present]
    return ItemVersion(*record[:5], section, change.statement, change.removed, absent)


def event_of(record: Record, retracted: bool) -> Event:
    refs = list(dict.fromkeys((record.journal, *record.refs)))
    actor = record.actor or record.author
    return Event(record.at, record.seq, record.id, actor, record.topic, record.summary, record.log, refs, retracted)


def advance_journal(before: JournalState | None, record: Record) -> JournalState:
    snapshot, digest, next_step = record.snapshot, record.digest if record.snapshot else None, record.next
    if before and not snapshot:
        snapshot, digest = before.snapshot, before.snapshot_digest
    # A next step stands until another replaces it or the journal is closed.
    if before and next_step is None and record.status != "stable":
        next_step = before.next
    return JournalState(
        record.at,
        record.seq,
        record.id,
        record.journal,
        record.topic,
        record.author,
        record.log,
        record.title,
        record.status,
        record.digest,
        record.legacy,
        snapshot,
        digest,
        next_step or None,
    )
