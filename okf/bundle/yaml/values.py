"""Define YAML that has been read: its values, and where each one stands in the text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from okf.errors import START, Position
from okf.util.schema import KeyPath
from okf.util.text import Lines


class Span(NamedTuple):
    """The offsets of a value in the source. `key` is where its key starts, or `start` for an entry of a list."""

    key: int
    start: int
    end: int
    # plain, ', ", |, >, alias, flow or block
    style: str
    custom_tag: str


@dataclass
class YamlDocument:
    """Values with their positions. `find_spans` is called only when a position is first asked for."""

    source: str
    data: Any
    find_spans: Callable[[], Mapping[KeyPath, Span]] = dict
    # False where it is known, without finding the spans, that no value has a tag such as `!secret`.
    may_have_tags: bool = True

    @cached_property
    def spans(self) -> Mapping[KeyPath, Span]:
        return self.find_spans()

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.source)

    def position(self, keys: KeyPath, *, of_key: bool = False) -> Position:
        """Return where a value starts. For a missing value, return the nearest key above it."""
        while keys and keys not in self.spans:
            keys, of_key = keys[:-1], True
        span = self.spans.get(keys)
        if span is None:
            return START
        return self._lines.position(span.key if of_key or span.style == "block" else span.start)

    def get(self, *keys: str | int) -> Any:
        """Return the value at a path of keys and list indexes, or None if there is none."""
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
        """Return a scalar as it was written, so that `0.10` is not `0.1`. None for an absent value or a collection."""
        value = self.get(*keys)
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, dict | list):
            return None
        span = self.spans.get(keys)
        # An anchor or a tag may stand before the value.
        return self.source[span.start : span.end].split()[-1] if span and span.style == "plain" else str(value)
