"""Changes part of a file and keeps every other byte: comments, quoting, key order and line endings."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, NamedTuple

from okf.bundle import frontmatter
from okf.bundle.yaml import writer
from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError
from okf.util import text
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath, dotted_path

# A path needs no quotes, though it starts with a character that makes other text need them.
_PLAIN_PATH = lazy_compile(r"(?:\.{1,2})?/[\w./%#-]*")


class Splice(NamedTuple):
    """Replaces `[start:end]` of the text that `okf.text.decode` gives."""

    start: int
    end: int
    replacement: str


def apply(data: bytes, splices: Iterable[tuple[int, int, str]]) -> bytes:
    """New lines get the ending of the line they are put in."""
    exact = text.decode_exact(data)
    shift = int(exact.startswith(text.BOM))
    # Where each CRLF stands once it has become one character.
    pairs = [match.start() - shift - number for number, match in enumerate(re.finditer("\r\n", exact))]
    endings = re.compile("\r\n|\n|\r")
    pieces, done = [], 0
    for splice in sorted(splices):
        start, end = (offset + shift + bisect_left(pairs, offset) for offset in splice[:2])
        ending = endings.search(exact, start) or endings.search(exact)
        pieces += [exact[done:start], splice[2].replace("\n", ending[0] if ending else "\n")]
        done = end
    return "".join([*pieces, exact[done:]]).encode()


def append(data: bytes, lines: str) -> bytes:
    source = text.decode(data)
    separator = "\n" if source and not source.endswith("\n") else ""
    return apply(data, [Splice(len(source), len(source), separator + lines)])


def set_field(data: bytes, keys: KeyPath, value: Any) -> bytes:
    """Sets a frontmatter value, adding the key and its parents if need be. One past the end of a list appends."""
    before = frontmatter.read(text.decode(data))
    if before is None:
        block = writer.dump(_nested(keys, value))
        return apply(data, [Splice(0, 0, f"---\n{block}---\n" + ("\n" if data else ""))])
    if before.get(*keys) == value and type(before.get(*keys)) is type(value):
        return data
    return verify_edit(apply(data, [set_value(before, keys, value)]), _with(before.data, keys, value), keys)


def add_entry(data: bytes, key: str, entry: dict[str, str]) -> bytes:
    """Appends to a list field. One value where the list belongs first becomes a list of one."""
    before = frontmatter.read(text.decode(data))
    value = before.get(key) if before else None
    if before is None or value in (None, "", []):
        return set_field(data, (key,), [entry])
    if not isinstance(value, list):
        spot, source = before.spans[key,], before.source
        splices = [Splice(spot.start, spot.start, "["), Splice(spot.end, spot.end, "]")]
        if spot.style == "block":
            breaks = re.compile(r"\n(?=[^\n])").finditer(source, spot.start, spot.end - 1)
            splices = [Splice(spot.start, spot.start, "- "), *(Splice(m.end(), m.end(), "  ") for m in breaks)]
        data, value = verify_edit(apply(data, splices), {**before.data, key: [value]}, (key,)), [value]
    return set_field(data, (key, len(value)), entry)


def remove_field(data: bytes, key: str) -> bytes:
    """Removes a top-level key that has a line of its own. A comment on that line stays."""
    before = frontmatter.read(text.decode(data))
    if before is None or key not in before.data:
        return data
    spot, source = before.spans[key,], before.source
    rest = re.compile(r"[ \t]*\n?").match(source, spot.end) if spot.style not in "|>" else None
    edited = apply(data, [Splice(spot.key, rest.end() if rest else spot.end, "")])
    return verify_edit(edited, {name: value for name, value in before.data.items() if name != key}, (key,))


def verify_edit(edited: bytes, expected: object, keys: KeyPath) -> bytes:
    """Anchors, aliases and rare layouts can make an edit mean something else, so each one is read back."""
    after = frontmatter.read_if_readable(edited)
    if after is None or repr(after.data) != repr(expected):
        message = f"{dotted_path(keys)} is written in a way that okf cannot edit safely"
        raise ParseError(message, "Write it out as plain `key: value` lines, with no anchor or alias.")
    return edited


def replace_scalar(parsed: YamlDocument, keys: KeyPath, value: str) -> list[Splice]:
    """Replaces one scalar; nothing if an anchor, a tag or an alias would make that mean more."""
    spot = parsed.spans.get(keys)
    is_simple = spot and spot.style not in ("alias", "block", "flow") and parsed.source[spot.start] not in "&!"
    return [_replacing(parsed, keys, value)] if is_simple else []


def span_of(parsed: YamlDocument, keys: KeyPath) -> tuple[int, int] | None:
    """Where a text value is, inside any quotes, if it is written there just as it reads."""
    spot = parsed.spans.get(keys)
    if spot is None:
        return None
    quotes = int(spot.style in "\"'")
    start, end = spot.start + quotes, spot.end - quotes
    return (start, end) if parsed.source[start:end] == parsed.get(*keys) else None


def rename_key(parsed: YamlDocument, key: str, name: str) -> list[Splice]:
    start = parsed.spans[key,].key
    start += parsed.source[start] in "\"'"
    return [Splice(start, start + len(key), name)] if parsed.source.startswith(key, start) else []


def set_value(parsed: YamlDocument, keys: KeyPath, value: Any) -> Splice:
    known = keys
    while known not in parsed.spans:
        known = known[:-1]
    if known != keys and parsed.get(*known) and isinstance(parsed.get(*known), dict | list):
        return _adding(parsed, known, _nested(keys[len(known) :], value))
    return _replacing(parsed, known, _nested(keys[len(known) :], value))


def _replacing(parsed: YamlDocument, keys: KeyPath, value: Any) -> Splice:
    spot, source = parsed.spans[keys], parsed.source
    in_flow = bool(keys) and parsed.spans[keys[:-1]].style == "flow"
    if isinstance(value, dict | list):
        written = writer.flow(value)
    elif isinstance(value, str) and spot.style == "'" and value == text.one_line(value):
        written = "'" + value.replace("'", "''") + "'"
    elif isinstance(value, str) and spot.style == '"':
        written = writer.quote(value)
    else:
        written = writer.scalar(value, in_flow=in_flow)
        if spot.style == "plain" and isinstance(value, str) and spot.start < spot.end and _PLAIN_PATH.fullmatch(value):
            written = value
    end = spot.start + len(source[spot.start : spot.end].rstrip())
    if isinstance(value, dict | list) and spot.start == spot.end and not in_flow and source[spot.end] == "\n":
        indent = " " * (spot.key - source.rfind("\n", 0, spot.key) + 1)
        return Splice(spot.end, spot.end, "".join(f"\n{indent}{line}" for line in writer.dump(value).split("\n")[:-1]))
    if spot.style == "block":
        return Splice(source.index(":", spot.key) + 1, end, f" {written}")
    return Splice(spot.start, end, f" {written}" if spot.start == spot.end else written)


def _adding(parsed: YamlDocument, parent: KeyPath, addition: dict[str, Any] | list[Any]) -> Splice:
    source, container = parsed.source, parsed.get(*parent)
    names = list(container) if isinstance(container, dict) else range(len(container))
    last = parsed.spans.get((*parent, names[-1]), parsed.spans[parent])
    if parsed.spans[parent].style != "block":
        return Splice(last.end, last.end, ", " + writer.flow(addition)[1:-1].strip())
    first = parsed.spans[*parent, names[0]].key
    if isinstance(container, list):
        hyphen = re.compile(r"^ *(-)\s", re.MULTILINE).search(source, parsed.spans[parent].key)
        first = hyphen.start(1) if hyphen else first
    indent = " " * (first - source.rfind("\n", 0, first) - 1)
    lines = writer.dump(addition)
    if isinstance(addition, list) and last.style == "flow":
        lines = f"- {writer.flow(addition[0])}\n"
    place = source.index("\n", last.end - 1) + 1
    return Splice(place, place, "".join(f"{indent}{line}\n" for line in lines.split("\n")[:-1]))


def _nested(keys: KeyPath, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _with(data: Any, keys: KeyPath, value: Any) -> Any:
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if isinstance(key, int) and isinstance(data, list):
        return [*data[:key], _with(data[key] if key < len(data) else None, rest, value), *data[key + 1 :]]
    if isinstance(key, str) and isinstance(data, dict):
        return {**data, key: _with(data.get(key), rest, value)}
    if data not in (None, "", [], {}):
        raise ParseError(f"{key} cannot be added to a value of another kind", "Correct that value by hand first.")
    return _nested(keys, value)
