"""Read YAML with native libraries: yaml-rs for the values, and libyaml, through PyYAML, for their positions."""

import re
from collections.abc import Mapping
from typing import Any

from okf import limits
from okf.bundle.yaml.values import Span
from okf.errors import ParseError
from okf.util import native
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath

# yaml-rs builds nested values by recursion, so a long text could overflow its stack.
_LONGEST_SOURCE = 10_000
# Each of these is something that yaml-rs reads differently from YAML 1.2's core schema, or from the reference reader.
# tests/bundle/test_yaml_readers.py has an example of each.
_CONTROL_CHARACTER = lazy_compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_ANCHOR_TAG_OR_EXPLICIT_KEY = lazy_compile(r"[\n:?\[{,-][ \n]*+[&*!?%]")
_PLAIN_TEXT_STARTING_WITH_BAR_OR_ANGLE = lazy_compile(r"[:\[{,][ \n]*+[|>](?![-+0-9]*+ *+(?:#.*+)?$)", re.MULTILINE)
_COLON_AT_EDGE_OF_FLOW_ENTRY = lazy_compile(r":(?:[,\[\]{}]|(?<=[ \n\[{,]:)[^ \n])")
_BLOCK_SCALAR = lazy_compile(r"[|>][-+0-9]*+ *+(?:#.*+)?$", re.MULTILINE)
_RARE_NUMBER = lazy_compile(
    r"[ \n\[{,:](?=[-+.0-9_])(?:[-+]?[0-9a-fA-FxXoO.+-]*+_|[-+]?0[XObB]|[-+]0[xo]|0[xo][-+]|[-+]{2}[0-9]|[-+]?\.[nNiI])"
)


def read_mapping(source: str) -> dict[str, Any] | None:
    """Return the values of a YAML mapping, or None to leave it to the reference reader."""
    library = native.module("yaml_rs")
    if library is None or len(source) > _LONGEST_SOURCE:
        return None
    lines = f"\n{source}"
    if _CONTROL_CHARACTER.search(source) or _COLON_AT_EDGE_OF_FLOW_ENTRY.search(source) or "\n..." in lines:
        return None
    if any(mark in source for mark in "&*!?%") and _ANCHOR_TAG_OR_EXPLICIT_KEY.search(lines):
        return None
    if ("|" in source or ">" in source) and _misuses_block_indicator(source):
        return None
    try:
        data = library.loads(source, parse_datetime=False)
    except Exception:  # Whatever went wrong, the reference reader explains it.
        return None
    return data if type(data) is dict and _is_trustworthy(data, lines) else None


def _misuses_block_indicator(source: str) -> bool:
    """Tell whether `|` or `>` may start a text inside `[...]` or `{...}`, which YAML forbids and yaml-rs accepts."""
    if _PLAIN_TEXT_STARTING_WITH_BAR_OR_ANGLE.search(source):
        return True
    before = (source[: match.start()] for match in _BLOCK_SCALAR.finditer(source))
    return any(text.count("[") != text.count("]") or text.count("{") != text.count("}") for text in before)


def _is_trustworthy(data: dict[str, Any], source: str) -> bool:
    """Tell whether the values are within the depth limit, and free of the kinds that yaml-rs can get wrong."""
    level: list[Any] = [data]
    has_number = False
    for _ in range(limits.YAML_DEPTH):
        below: list[Any] = []
        for value in level:
            kind = type(value)
            if kind is str:
                if value.isspace():  # An empty block scalar gains a line break.
                    return False
            elif kind is dict:
                if set(map(type, value)) - {str}:  # okf keeps a key such as `1.10` as it is written.
                    return False
                below += value.values()
            elif kind is list:
                below += value
            elif kind is int or kind is float:
                has_number = True
        if not below:
            return not (has_number and _RARE_NUMBER.search(source))
        level = below
    return False


def find_spans(text: str, start: int, end: int) -> Mapping[KeyPath, Span] | None:
    """Return where each value of the valid YAML in `text[start:end]` is, or None if libyaml cannot say."""
    from okf.bundle.yaml import builder

    library = native.module("yaml")
    if library is None or not hasattr(library, "CBaseLoader"):
        return None
    try:
        return builder.build(library.parse(text[start:end], library.CBaseLoader), text, start).spans
    except (library.YAMLError, ParseError):  # libyaml knows only YAML 1.1, which is stricter in places.
        return None
