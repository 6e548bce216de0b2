"""Cache the state that most of a bundle's records give, so that a command need not read them all.

A checkpoint lists the record files that went into it. It is valid for any tree that has all those files unchanged:
`store.fold_records` checks that, and then adds the tree's other records. Each kind of tree (the disk, Git) has
its own checkpoint.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from okf.path_types import BundlePath
from okf.records.fold import State
from okf.util import codec
from okf.util.cache import Cache

# No path or content id contains this.
_SEPARATOR = "//"


class Checkpoint(NamedTuple):
    # The content id of each record file that went into the state.
    files: Mapping[BundlePath, str]
    state: State


def load_checkpoint(cache: Cache, kind: str, keep_events: int) -> Checkpoint | None:
    """Return the checkpoint for this kind of tree, if there is one that keeps this many events."""
    stored = cache.load(f"fold-{kind}.json", keep_events)
    if stored is None:
        return None
    files = dict(zip(_split(stored["paths"]), _split(stored["ids"]), strict=True))
    return Checkpoint(files, codec.decoder(State)(stored["state"]))


def save_checkpoint(cache: Cache, kind: str, keep_events: int, checkpoint: Checkpoint) -> None:
    stored = {
        # Two long strings are read several times faster than a mapping.
        "paths": _join(checkpoint.files),
        "ids": _join(checkpoint.files.values()),
        "state": codec.encode(checkpoint.state),
    }
    cache.save(f"fold-{kind}.json", keep_events, stored)


def _join(values: Iterable[str]) -> str:
    return _SEPARATOR.join(values)


def _split(joined: str) -> list[Any]:
    return joined.split(_SEPARATOR) if joined else []
