"""Write block-style YAML that every reader, 1.1 or 1.2, reads back as the same text.

Views must be the same bytes on every machine, which no library's emitter promises from one release to the next.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from okf.util.regex import lazy_compile

# Explicit ranges, because what Python calls printable changes with its Unicode version.
_UNSAFE = "\x00-\x1f\x7f-\xa0\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
# Text that starts with anything but a letter, or has an unsafe character, `: ` or ` #`, or ends in `:` or a space.
_NEEDS_QUOTES = lazy_compile(f"^[\x00-@\\[-`{{-\xbf]|[{_UNSAFE}]|: | #|[: ]$")
_NEEDS_ESCAPE = lazy_compile(f'["\\\\{_UNSAFE}]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
# Without quotes, some reader takes each of these for a boolean or for null.
_NOT_TEXT = frozenset({"", "y", "n", "yes", "no", "on", "off", "true", "false", "null"})


def quote(text: str) -> str:
    """Return `text` as a double-quoted scalar."""
    return '"' + _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}", text) + '"'


def scalar(value: object, *, in_flow: bool = False) -> str:
    """Format a scalar or an empty collection, quoting text only where needed.

    `in_flow` is for a value inside `[...]` or `{...}`, where more characters are special.
    """
    if isinstance(value, str):
        needs_quotes = _NEEDS_QUOTES.search(value) or value.lower() in _NOT_TEXT
        if needs_quotes or (in_flow and re.search(r"[,:?\[\]{}]", value)):
            return quote(value)
        return value
    if value is None:
        return "null"
    if isinstance(value, int | float):  # Booleans too.
        return str(value).lower()
    return "{}" if isinstance(value, Mapping) else "[]"


# The same few keys come up thousands of times in a view.
_format_key = lru_cache(maxsize=256)(scalar)


def flow(value: object) -> str:
    """Format a value on one line, as in `{ a: [1, 2] }`."""
    if isinstance(value, Mapping) and value:
        return "{ " + ", ".join(f"{scalar(key, in_flow=True)}: {flow(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return scalar(value, in_flow=True)


def dump(value: object) -> str:
    """Format a value as a block-style document."""
    lines: list[str] = []
    _add_lines(value, "", "", lines)
    return "".join(lines)


def _add_lines(value: object, lead: str, indent: str, lines: list[str]) -> None:
    """Append the lines for `value` to `lines`. `lead` starts the first line, and `indent` starts the others."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            if item and isinstance(item, dict | list):
                lines.append(f"{lead}{_format_key(key)}:\n")
                _add_lines(item, f"{indent}  ", f"{indent}  ", lines)
            else:
                lines.append(f"{lead}{_format_key(key)}: {scalar(item)}\n")
            lead = indent
    elif isinstance(value, list) and value:
        for item in value:
            _add_lines(item, f"{lead}- ", f"{indent}  ", lines)
            lead = indent
    else:
        lines.append(f"{lead}{scalar(value)}\n")
