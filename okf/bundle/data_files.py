"""Parse a data file that may be JSON or YAML, such as a record or the input to a command."""

import json
from collections.abc import Collection
from typing import Any

from okf import limits
from okf.errors import START, LimitError, ParseError, Position
from okf.util import schema, text
from okf.util.regex import lazy_compile

_SURROGATE = lazy_compile("[\ud800-\udfff]")


def _dict_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise ValueError("a key is repeated")  # The YAML reader then says which, and where.
    return mapping


_JSON = json.JSONDecoder(object_pairs_hook=_dict_without_repeats)


def read(data: bytes, typed_keys: Collection[str] | None) -> Any:
    """Parse `data` as JSON, or failing that as YAML. Raise `ParseError` if it is neither.

    In YAML only `typed_keys` hold numbers or booleans, so that an all-digit digest or `1.10` stays text. With None, any
    key can.
    """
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
    """Like `read`, for a file that a user gives a command, but refuse text that YAML would cut short.

    In an unquoted `see PR #42`, YAML takes `#42` for a comment and silently drops it.
    """
    value = read(data, typed_keys)
    source = text.decode(data)
    if "#" not in source:
        return value
    from okf.bundle.yaml import comments, reader

    try:
        document = reader.parse_yaml(source, typed_keys=typed_keys, item_limit=limits.RECORD_ITEMS)
    except ParseError:  # JSON that is not YAML, and has no comments.
        return value
    comments.refuse_cut_values(document)
    return value


def require_schema(data: bytes, value: Any, schema_name: str, fix: str) -> Any:
    """Return `value`, which was parsed from `data`, if it passes a schema. Otherwise raise its first violation."""
    if violations := schema.violations(schema_name, value):
        raise ParseError(violations[0].message, fix, position_of(data, violations[0].keys))
    return value


def position_of(data: bytes, keys: schema.KeyPath) -> Position:
    """Return where the value at `keys` is in a file, or the start of the file if it cannot be parsed as YAML."""
    from okf.bundle.yaml import reader

    try:
        return reader.parse_yaml(text.decode(data), item_limit=limits.RECORD_ITEMS).position(keys)
    except ParseError:
        return START


def _require_within_limits(value: object) -> None:
    """Refuse parsed JSON that has too many values or is nested too deeply. This walks it one level at a time."""
    level = [value]
    items = 0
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
