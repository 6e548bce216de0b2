"""Define `Match`, one line of what `okf search` and `okf why` find."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from okf.path_types import ProjectPath

# The JSON keys that every match has, in order.
_COMMON_KEYS = ("path", "kind", "id", "title", "snippet", "type", "tags", "at", "marks", "superseded_by")


@dataclass(frozen=True)
class Match:
    """A concept, journal, item or record, reduced to what a list of results shows."""

    path: ProjectPath
    kind: str
    # A number, an item's name or a record's id. In the hub every match has an id: `team:project/concept`.
    id: str | None
    title: str
    snippet: str
    type: str | None
    tags: Sequence[str]
    at: str | None
    # Reasons for caution, such as "stale" and "deprecated".
    marks: Sequence[str]
    # The replacement's path, or its id in the hub.
    superseded_by: str | None
    # The JSON keys that only some results have, such as `score`.
    extras: Mapping[str, Any]

    @classmethod
    def from_json(cls, hit: Mapping[str, Any]) -> "Match":
        """Read a hit as the search engine and the hub describe it."""
        extras = {key: value for key, value in hit.items() if key not in _COMMON_KEYS}
        return cls(**{key: hit[key] for key in _COMMON_KEYS}, extras=extras)

    def to_json(self) -> dict[str, Any]:
        return {**{key: getattr(self, key) for key in _COMMON_KEYS}, **self.extras}
