"""Define YAML that has been read: its values, and where each one stands in the text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from okf.errors import START, Position
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath
from okf.util.text import Lines, position_at

# Blank lines and comments, and then a key that is not indented, quoted or in braces.
_FIRST_KEY = lazy_compile(r"(?: *(?:#.*)?\n)*+(?=\w)")


class Span(NamedTuple):
    """The offsets of a value in the source. `key` is where its key starts, or `start` for an entry of a list."""

    key: int
    start: int
    end: int
    # plain, ', ", |, >, alias, flow or block
    style: str
    custom_tag: str


@dataclass(eq=False, repr=False)
class YamlDocument:
    """Values with their positions. `find_spans` is called only when a position is first asked for."""

    source: str
    data: Any
    find_spans: Callable[[], Mapping[KeyPath, Span]] = dict
    # Where the YAML is in `source`, if it is known to be a mapping with no anchor, tag or explicit key.
    simple_range: tuple[int, int] | None = None

    @property
    def may_have_tags(self) -> bool:
        return self.simple_range is None

    @cached_property
    def spans(self) -> Mapping[KeyPath, Span]:
        return self.find_spans()

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.source)

    def position(self, keys: KeyPath, *, of_key: bool = False) -> Position:
        """Return where a value starts. For a missing value, return the nearest key above it."""
        if (offset := self._find_at_top_level(keys, of_key)) is not None:
            return position_at(self.source, offset)
        while keys and keys not in self.spans:
            keys, of_key = keys[:-1], True
        span = self.spans.get(keys)
        if span is None:
            return START
        return self._lines.position(span.key if of_key or span.style == "block" else span.start)

    def _find_at_top_level(self, keys: KeyPath, of_key: bool) -> int | None:
        """Find a top-level key or its value by the start of its line. That serves most findings without any spans."""
        first = _FIRST_KEY.match(self.source, *self.simple_range) if self.simple_range else None
        if first is None:
            return None
        if not keys or keys[0] not in self.data:
            return first.end()
        if len(keys) > 1:
            return None
        # The frontmatter starts a line, so `^` also matches at its first key.
        entry = re.compile(rf"^{re.escape(str(keys[0]))}:(?: +([^\s#])|(?=\s))", re.MULTILINE)
        match = entry.search(self.source, first.end(), first.endpos)
        if match is None or not (of_key or match[1]):
            return None
        return match.start() if of_key else match.start(1)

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
