"""Writes block-style YAML that every reader, 1.1 or 1.2, reads back as the same text.

Views must be the same bytes on every machine, which no library's emitter promises from one release to the next.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from okf.util.regex import lazy_compile

# Explicit ranges, because what Python calls printable changes with its Unicode version.
_UNSAFE = "\x00-\x1f\x7f-\xa0\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
_NEEDS_QUOTES = lazy_compile(f"^[\x00-@\\[-`{{-\xbf]|[{_UNSAFE}]|: | #|[: ]$")
_NEEDS_ESCAPE = lazy_compile(f'["\\\\{_UNSAFE}]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_NOT_TEXT = frozenset({"", "y", "n", "yes", "no", "on", "off", "true", "false", "null"})


def quote(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}", text) + '"'


def scalar(value: object, *, in_flow: bool = False) -> str:
    if isinstance(value, str):
        plain = not (_NEEDS_QUOTES.search(value) or value.lower() in _NOT_TEXT)
        return value if plain and not (in_flow and re.search(r"[,:?\[\]{}]", value)) else quote(value)
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, int | float) else "{}" if isinstance(value, Mapping) else "[]"


def flow(value: object) -> str:
    if isinstance(value, Mapping) and value:
        return "{ " + ", ".join(f"{scalar(key, in_flow=True)}: {flow(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return scalar(value, in_flow=True)


def dump(value: object) -> str:
    lines: list[str] = []
    _add_lines(value, "", "", lines)
    return "".join(lines)


def _add_lines(value: object, lead: str, indent: str, lines: list[str]) -> None:
    """`lead` starts the first line, and `indent` the others."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            if item and isinstance(item, dict | list):
                lines.append(f"{lead}{_key(key)}:\n")
                _add_lines(item, f"{indent}  ", f"{indent}  ", lines)
            else:
                lines.append(f"{lead}{_key(key)}: {scalar(item)}\n")
            lead = indent
    elif isinstance(value, list) and value:
        for item in value:
            _add_lines(item, f"{lead}- ", f"{indent}  ", lines)
            lead = indent
    else:
        lines.append(f"{lead}{scalar(value)}\n")


_key = lru_cache(maxsize=256)(scalar)
