"""A fold kept in the cache, from which the present state is a few records away."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from okf.errors import Position
from okf.path_types import BundlePath
from okf.records.fold import Confirmation, Event, ItemVersion, JournalState, State
from okf.records.record import Redaction, UnreadableRecord
from okf.util.cache import Cache

_SETS = ("retracted", "allowed", "dangling")


class Checkpoint(NamedTuple):
    # The content id of each record file that went into it.
    files: Mapping[BundlePath, str]
    state: State


def load_checkpoint(cache: Cache, kind: str, keep_events: int) -> Checkpoint | None:
    stored = cache.load(f"fold-{kind}.json", keep_events)
    if stored is None:
        return None
    paths, ids, fields = stored
    files = dict(zip(paths.split("//")[1:], ids.split("//")[1:], strict=True))
    return Checkpoint(files, decode_state(fields))


def decode_state(fields: dict[str, Any]) -> State:
    fields |= {name: frozenset(fields[name]) for name in _SETS}
    fields["items"] = {
        item: [ItemVersion(*version) for version in versions] for item, versions in fields["items"].items()
    }
    fields["streams"] = {stream[3]: JournalState(*stream) for stream in fields["streams"]}
    fields["events"] = [Event(*event) for event in fields["events"]]
    fields["redactions"] = [Redaction(*entry) for entry in fields["redactions"]]
    fields["confirmations"] = [Confirmation(*entry) for entry in fields["confirmations"]]
    fields["summaries"] = [tuple(entry) for entry in fields["summaries"]]
    fields["broken"] = [
        UnreadableRecord(path, message, Position(*position), *rest)
        for path, message, position, *rest in fields["broken"]
    ]
    return State(**fields)


def encode_state(state: State) -> dict[str, Any]:
    fields: dict[str, Any] = {name: getattr(state, name) for name in State.__dataclass_fields__}
    return fields | {name: sorted(fields[name]) for name in _SETS} | {"streams": list(state.streams.values())}


def save_checkpoint(cache: Cache, kind: str, keep_events: int, checkpoint: Checkpoint) -> None:
    # Two long strings are read several times faster than a mapping.
    joined = ("//".join(["", *values]) for values in (checkpoint.files, checkpoint.files.values()))
    cache.save(f"fold-{kind}.json", keep_events, [*joined, encode_state(checkpoint.state)])
