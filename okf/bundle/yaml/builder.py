"""Build values and their spans from a YAML parser's events, by YAML 1.2's core schema and within okf's limits.

The libraries' own constructors turn dates into objects, crash on impossible ones, merge `<<` keys, and have no bound on
depth or alias expansion. ruamel.yaml and PyYAML give events of the same names and shapes, so this serves both.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from okf import limits
from okf.bundle.yaml.values import Span, YamlDocument
from okf.errors import LimitError, ParseError
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath
from okf.util.text import one_line, position_at

_WORDS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = lazy_compile(r"[-+]?[0-9]{1,1000}|0o[0-7]{1,1000}|0x[0-9a-fA-F]{1,1000}")
_FLOAT = lazy_compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = lazy_compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_STANDARD_TAG = "tag:yaml.org,2002:"
_COLON = lazy_compile(r"[ \t]*:")
# Stands for "the key itself" in a path. No list has this index.
_KEY = -1


def build(
    events: Iterator[Any],
    source: str,
    start: int,
    typed_keys: Collection[str] | None = None,
    item_limit: int = limits.YAML_ITEMS,
) -> YamlDocument:
    """Read the one document in `events`, which come from the part of `source` that begins at `start`."""
    builder = _Builder(source, start, events, typed_keys, item_limit)
    data, is_read = None, False
    for event in events:
        if _kind(event) == "DocumentStartEvent":
            if is_read:
                raise builder.error(
                    ParseError, "a second YAML document starts here", "Keep one.", start + event.start_mark.index
                )
            data, is_read = builder.read_value(next(events), ()), True
    return YamlDocument(source, data, lambda: {keys: span for keys, span in builder.spans.items() if _KEY not in keys})


def _kind(event: object) -> str:
    return type(event).__name__


class _Anchored(NamedTuple):
    """A value that has an anchor, with the size and depth that each alias of it adds."""

    value: Any
    items: int
    depth: int


@dataclass(eq=False, repr=False)
class _Builder:
    """Consumes events. `offset` is where the YAML starts in `source`."""

    source: str
    offset: int
    stream: Iterator[Any]
    typed_keys: Collection[str] | None
    item_limit: int
    spans: dict[KeyPath, Span] = field(default_factory=dict)
    anchors: dict[str, _Anchored] = field(default_factory=dict)
    items: int = 0
    deepest: int = 0
    # Where the value that was read last ends.
    last_end: int = 0

    def read_value(self, event: Any, keys: KeyPath, key_start: int | None = None) -> Any:
        """Read the value that starts with `event`, and note its span."""
        start, before, outer_depth = self.offset + event.start_mark.index, self.items, self.deepest
        self.deepest = 0
        if _kind(event) == "AliasEvent":
            if event.anchor not in self.anchors:
                message = f"*{one_line(event.anchor, 40)} is read as an alias, and no earlier anchor has that name"
                raise self.error(ParseError, message, "Put the value in quotes.", start)
            value, items, depth = self.anchors[event.anchor]
            self.count(items, len(keys) + depth, start)
            style, end = "alias", self.offset + event.end_mark.index
        elif _kind(event) == "ScalarEvent":
            self.count(1, len(keys), start)
            value, style, end = (
                self.read_scalar(event, keys),
                event.style or "plain",
                self.offset + event.end_mark.index,
            )
        else:
            self.count(1, len(keys), start)
            read = self.read_mapping if _kind(event) == "MappingStartEvent" else self.read_sequence
            value, last = read(keys)
            style = "flow" if event.flow_style else "block"
            end = self.offset + last.end_mark.index if event.flow_style else self.last_end
        if event.anchor and style != "alias":
            self.anchors[event.anchor] = _Anchored(value, self.items - before, self.deepest - len(keys))
        self.deepest = max(self.deepest, outer_depth)
        if start == end and key_start is not None:
            # An empty value has no place of its own: put it just after its colon.
            colon = _COLON.match(self.source, self.last_end)
            start = end = colon.end() if colon else self.last_end
        self.last_end = end
        tag = str(getattr(event, "tag", None) or "")
        custom_tag = "" if tag == "!" or tag.startswith(_STANDARD_TAG) else tag
        self.spans[keys] = Span(start if key_start is None else key_start, start, end, style, custom_tag)
        return value

    def read_mapping(self, keys: KeyPath) -> tuple[dict[str, Any], Any]:
        found: dict[str, Any] = {}
        seen: set[tuple[type, str]] = set()
        while _kind(event := next(self.stream)) != "MappingEndEvent":
            start = self.offset + event.start_mark.index
            key = self.read_value(event, (*keys, _KEY))
            name = event.value if _kind(event) == "ScalarEvent" else str(key)
            if (type(key), str(key)) in seen:
                raise self.error(ParseError, f"the key {one_line(name, 60)} is repeated", "Keep one of them.", start)
            seen.add((type(key), str(key)))
            found[name] = self.read_value(next(self.stream), (*keys, name), start)
        return found, event

    def read_sequence(self, keys: KeyPath) -> tuple[list[Any], Any]:
        found: list[Any] = []
        while _kind(event := next(self.stream)) != "SequenceEndEvent":
            found.append(self.read_value(event, (*keys, len(found))))
        return found, event

    def read_scalar(self, event: Any, keys: KeyPath) -> object:
        """Type a scalar by the core schema."""
        text: str = event.value
        if not text.isascii() and re.search("[\ud800-\udfff]", text):
            # JSON writes a character outside the basic plane as two escapes.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        tag = str(event.tag or "")
        if tag.removeprefix(_STANDARD_TAG) not in ("int", "float", "bool", "null") and (tag or event.style):
            return text
        if self.typed_keys is not None and not (keys and keys[-1] in self.typed_keys):
            return None if _WORDS.get(text, text) is None else text
        if text in _WORDS:
            return _WORDS[text]
        if _INTEGER.fullmatch(text):
            return int(text, 0 if text[:2] in ("0o", "0x") else 10)
        if _NOT_FINITE.fullmatch(text):
            return float(text.replace(".", ""))
        return float(text) if _FLOAT.fullmatch(text) else text

    def count(self, items: int, depth: int, index: int) -> None:
        """Count values towards the limits, and raise `LimitError` past either."""
        self.items += items
        self.deepest = max(self.deepest, depth)
        if depth > limits.YAML_DEPTH:
            raise self.error(LimitError, f"the YAML is nested more than {limits.YAML_DEPTH} deep", "Flatten it.", index)
        if self.items > self.item_limit:
            message = f"the YAML has more than {self.item_limit:,} keys and values, counting what aliases repeat"
            raise self.error(LimitError, message, "Move the bulk into an asset.", index)

    def error(self, kind: type[ParseError], message: str, fix: str, index: int) -> ParseError:
        return kind(message, fix, position_at(self.source, index))
