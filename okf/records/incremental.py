"""Adds a few records to a state without folding all the others again.

It takes only the ordinary case, where the result plainly equals a full fold, and gives up on anything else.
"""

from collections.abc import Sequence, Set
from dataclasses import replace

from okf.records import fold, liveness
from okf.records.fold import State
from okf.records.record import Record, UnreadableRecord


def apply_records(
    state: State, known: Set[str], found: Sequence[Record | UnreadableRecord], keep_events: int
) -> State | None:
    """`known` holds the ids of the readable records in `state`."""
    records = sorted(entry for entry in found if isinstance(entry, Record))
    waiting = {record.id for record in records}
    if len(waiting) < len(found) or state.broken or not all(_is_ordinary(record, state, known) for record in records):
        return None
    items, streams, dangling, present = dict(state.items), dict(state.streams), set(state.dangling), known | waiting
    for record in records:
        waiting.remove(record.id)
        if record.journal in streams and streams[record.journal][:3] > record[:3]:
            return None
        streams[record.journal] = fold.advance_journal(streams.get(record.journal), record)
        for item, [(_, change)] in fold.item_histories([record]).items():
            named = set(liveness.replaced_ids(record, change))
            # Links pass through retracted versions, and only a full fold knows where those lead.
            if (
                change.supersedes is None
                or not change.section
                or item in state.cyclic_items
                or named & waiting
                or named & state.retracted
            ):
                return None
            version = fold.version_of(record, change, change.section, present)
            items[item] = sorted([*(other for other in items.get(item, ()) if other.record not in named), version])
            dangling.update(version.absent)
    return replace(
        state,
        items=items,
        streams=streams,
        events=sorted([*state.events, *(fold.event_of(record, False) for record in records)])[-keep_events:],
        confirmations=sorted([*state.confirmations, *fold.confirmations_of(records)], key=lambda entry: entry[:3]),
        count=state.count + len(records),
        highest_seq=max([state.highest_seq, *(record.seq for record in records)]),
        dangling=frozenset(dangling),
        fingerprint=state.fingerprint + fold.fingerprint_of(records),
    )


def _is_ordinary(record: Record, state: State, known: Set[str]) -> bool:
    is_expected = record.id in known or record.id in state.retracted or record.id in state.dangling
    return not (
        is_expected
        or record.retracts
        or record.legacy
        or record.redactions
        or record.allowed
        or record.disallowed
        or record.listed
    )
