"""Reads a file that is JSON or YAML, such as a record."""

import json
import re
from collections.abc import Collection
from typing import Any

from okf import limits
from okf.errors import START, LimitError, ParseError, Position
from okf.util import schema, text
from okf.util.regex import lazy_compile

_SURROGATE = lazy_compile("[\ud800-\udfff]")


def read(data: bytes, typed_keys: Collection[str] | None) -> Any:
    """In YAML only `typed_keys` hold numbers or booleans, so that an all-digit digest or `1.10` stays text."""
    source = text.decode(data)
    try:
        value = _JSON.decode(source)
    except (ValueError, RecursionError):
        from okf.bundle.yaml import reader

        return reader.parse_yaml(source, typed_keys=typed_keys, item_limit=limits.RECORD_ITEMS).data
    # A short text with few brackets cannot be past a limit, and needs no closer look.
    if len(source) > limits.RECORD_ITEMS or source.count("{") + source.count("[") > limits.YAML_DEPTH:
        _require_within_limits(value)
    if "\\u" in source and _SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        raise ParseError("a \\u escape is half of a surrogate pair, which is not a character", "Remove that escape.")
    return value


def read_input(data: bytes, typed_keys: Collection[str]) -> Any:
    """For what a user gives a command. In `see PR #42` YAML sees a comment, and would drop it without a word."""
    value, source = read(data, typed_keys), text.decode(data)
    if re.search(r" #[^\s#]", source):
        from okf.bundle.yaml import reader

        try:
            spots = reader.parse_yaml(source, 0, len(source)).spans.values()
        except ParseError:  # JSON that is not YAML, and has no comments.
            return value
        for spot in (
            spot for spot in spots if spot.style == "plain" and re.match(r" +#[^\s#]", source[spot.end : spot.end + 99])
        ):
            message = "YAML reads the rest of this line, from #, as a comment"
            raise ParseError(
                message, "Put the text in quotes, or a space after the #.", text.position_at(source, spot.end)
            )
    return value


def require_schema(data: bytes, value: Any, schema_name: str, fix: str) -> Any:
    for violation in schema.violations(schema_name, value):
        raise ParseError(violation.message, fix, position_of(data, violation.keys))
    return value


def position_of(data: bytes, keys: schema.KeyPath) -> Position:
    from okf.bundle.yaml import reader

    try:
        return reader.parse_yaml(text.decode(data), item_limit=limits.RECORD_ITEMS).position(keys)
    except ParseError:
        return START


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise ValueError("a key is repeated")  # The YAML reader then says which, and where.
    return mapping


def _require_within_limits(value: object) -> None:
    level, items = [value], 0
    for _ in range(limits.YAML_DEPTH + 1):
        items += len(level)
        if items > limits.RECORD_ITEMS:
            raise LimitError(f"the file has more than {limits.RECORD_ITEMS:,} values", "Split it.")
        collections = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        level = [item for collection in collections for item in collection]
    if level:
        raise LimitError(f"the file is nested more than {limits.YAML_DEPTH} deep", "Flatten it.")


_JSON = json.JSONDecoder(object_pairs_hook=_without_repeats)
