"""YAML that has been read: its values, and where each one stands in the text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from okf.errors import START, Position
from okf.util.schema import KeyPath
from okf.util.text import Lines


class Span(NamedTuple):
    """Offsets into the source. `key` equals `start` for an entry of a list."""

    key: int
    start: int
    end: int
    # plain, ', ", |, >, alias, flow or block
    style: str
    custom_tag: str


@dataclass
class YamlDocument:
    """Places are worked out only when asked for. Without `has_positions`, every position is the start."""

    source: str
    data: Any
    find_spans: Callable[[], Mapping[KeyPath, Span]] = dict
    has_positions: bool = True

    @cached_property
    def spans(self) -> Mapping[KeyPath, Span]:
        return self.find_spans()

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.source)

    def position(self, keys: KeyPath, *, of_key: bool = False) -> Position:
        """Where a value starts. For a missing one, the key that should hold it."""
        if not self.has_positions:
            return START
        while keys and keys not in self.spans:
            keys, of_key = keys[:-1], True
        spot = self.spans.get(keys)
        if spot is None:
            return START
        return self._lines.position(spot.key if of_key or spot.style == "block" else spot.start)

    def get(self, *keys: str | int) -> Any:
        value = self.data
        for key in keys:
            if type(value) is dict:
                value = value.get(key)
            elif type(value) is list and type(key) is int and key < len(value):
                value = value[key]
            else:
                return None
        return value

    def text(self, *keys: str | int) -> str | None:
        """A scalar as it was written, so that `0.10` is not `0.1`. None for an absent value or a collection."""
        value = self.get(*keys)
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, dict | list):
            return None
        spot = self.spans.get(keys)
        return self.source[spot.start : spot.end].split()[-1] if spot and spot.style == "plain" else str(value)
