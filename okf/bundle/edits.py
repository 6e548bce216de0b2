"""Change part of a file and keep every other byte: comments, quoting, key order and line endings.

An edit is a `Splice` of the text. Functions that take `data` return the edited file; those that take a `YamlDocument`
return splices, for a finding to carry or for `apply`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from okf.bundle import frontmatter
from okf.bundle.yaml import writer
from okf.bundle.yaml.values import Span, YamlDocument
from okf.errors import LimitError, ParseError
from okf.util import text
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath, dotted_path

# A path needs no quotes, though it starts with a character that makes other text need them.
_PLAIN_PATH = lazy_compile(r"(?:\.{1,2})?/[\w./%#-]*")


class Splice(NamedTuple):
    """A replacement for `[start:end]` of a file's text, as `text.decode` gives it."""

    start: int
    end: int
    replacement: str


def apply(data: bytes, splices: Iterable[tuple[int, int, str]]) -> bytes:
    """Make edits that do not overlap. New lines get the line ending of the line that they are put in."""
    exact = text.decode_exact(data)
    shift = int(exact.startswith(text.BOM))
    # Where each CRLF stands once it has become one character.
    pairs = [match.start() - shift - number for number, match in enumerate(re.finditer("\r\n", exact))]
    endings = re.compile("\r\n|\n|\r")
    ending = endings.search(exact)
    first_newline = newline = ending[0] if ending else "\n"
    pieces, done = [], 0
    for first, last, replacement in sorted(splices):
        start, end = (offset + shift + bisect_left(pairs, offset) for offset in (first, last))
        # Each line is searched once, however many edits it has.
        if ending and ending.start() < start:
            ending = endings.search(exact, start)
            newline = ending[0] if ending else first_newline
        pieces += [exact[done:start], replacement.replace("\n", newline)]
        done = end
    return "".join([*pieces, exact[done:]]).encode()


def append(data: bytes, lines: str) -> bytes:
    """Add text at the end of a file, starting on a new line."""
    source = text.decode(data)
    separator = "\n" if source and not source.endswith("\n") else ""
    return apply(data, [Splice(len(source), len(source), separator + lines)])


def append_paragraph(data: bytes, paragraph: str) -> bytes:
    """Add a paragraph at the end of a Markdown file, after closing any code or HTML block that the file ends in."""
    from okf.bundle.markdown.open_blocks import closing_line

    closing = closing_line(frontmatter.body(text.decode(data)))
    return append(data, f"{closing}\n\n{paragraph}\n" if closing else f"\n{paragraph}\n")


def set_field(data: bytes, keys: KeyPath, value: Any) -> bytes:
    """Set a frontmatter value, adding its key and parents if need be. The index just past a list's end appends."""
    before = frontmatter.read(text.decode(data))
    if before is None:
        block = writer.dump(_nest(keys, value))
        return apply(data, [Splice(0, 0, f"---\n{block}---\n" + ("\n" if data else ""))])
    if before.get(*keys) == value and type(before.get(*keys)) is type(value):
        return data
    return verify_edit(apply(data, [set_value(before, keys, value)]), _with_value(before.data, keys, value), keys)


def replace_fields(data: bytes, values: Mapping[KeyPath, str]) -> bytes:
    """Replace scalars that the frontmatter already has. It is parsed twice, however many there are."""
    before = frontmatter.read(text.decode(data)) if values else None
    if before is None:
        return data
    splices = [_replace_value(before, keys, value) for keys, value in values.items()]
    return verify_edit(apply(data, splices), _with_scalars(before.data, values), next(iter(values)))


def add_entry(data: bytes, key: str, entry: dict[str, str]) -> bytes:
    return add_entries(data, key, [entry])


def add_entries(data: bytes, key: str, entries: Sequence[dict[str, str]]) -> bytes:
    """Append to a list in the frontmatter. A single value in the list's place becomes its first entry."""
    if not entries:
        return data
    before = frontmatter.read(text.decode(data))
    value = before.get(key) if before else None
    if before is None or value in (None, "", []):
        return set_field(data, (key,), list(entries))
    if not isinstance(value, list):
        span, source = _span_at(before, (key,)), before.source
        splices = [Splice(span.start, span.start, "["), Splice(span.end, span.end, "]")]
        if span.style == "block":
            breaks = re.compile(r"\n(?=[^\n])").finditer(source, span.start, span.end - 1)
            splices = [Splice(span.start, span.start, "- "), *(Splice(m.end(), m.end(), "  ") for m in breaks)]
        data, value = verify_edit(apply(data, splices), {**before.data, key: [value]}, (key,)), [value]
        before = frontmatter.read(text.decode(data)) or before
    edited = apply(data, [_add_to_collection(before, (key,), list(entries))])
    return verify_edit(edited, {**before.data, key: [*value, *entries]}, (key,))


def remove_field(data: bytes, key: str) -> bytes:
    """Remove a top-level key that has a line of its own. A comment on that line stays."""
    before = frontmatter.read(text.decode(data))
    if before is None or key not in before.data:
        return data
    span, source = _span_at(before, (key,)), before.source
    rest = re.compile(r"[ \t]*\n?").match(source, span.end) if span.style not in "|>" else None
    edited = apply(data, [Splice(span.key, rest.end() if rest else span.end, "")])
    return verify_edit(edited, {name: value for name, value in before.data.items() if name != key}, (key,))


def verify_edit(edited: bytes, expected: object, keys: KeyPath) -> bytes:
    """Return the edited file if its frontmatter reads back as `expected`, and raise `ParseError` if not.

    Anchors, aliases and rare layouts can make an edit mean something else.
    """
    try:
        after = frontmatter.read(text.decode(edited))
    except LimitError as error:
        raise LimitError(f"after the edit, {error.message}", error.fix) from None
    except ParseError:
        after = None
    if after is None or repr(after.data) != repr(expected):
        raise _cannot_edit(keys)
    return edited


def _cannot_edit(keys: KeyPath) -> ParseError:
    message = f"{dotted_path(keys)} is written in a way that okf cannot edit safely"
    return ParseError(message, "Write it out as plain `key: value` lines, with no anchor or alias.")


def _span_at(document: YamlDocument, keys: KeyPath) -> Span:
    if keys not in document.spans:
        raise _cannot_edit(keys)
    return document.spans[keys]


def replace_scalar(document: YamlDocument, keys: KeyPath, value: str) -> list[Splice]:
    """Return the edit that replaces one scalar, or no edit if it has an anchor, a tag or an alias."""
    span = document.spans.get(keys)
    is_simple = span and span.style not in ("alias", "block", "flow") and document.source[span.start] not in "&!"
    return [_replace_value(document, keys, value)] if is_simple else []


def span_of(document: YamlDocument, keys: KeyPath) -> tuple[int, int] | None:
    """Return where a text value is, inside any quotes. None if escapes or folding make it differ from its source."""
    span = document.spans.get(keys)
    if span is None:
        return None
    quotes = int(span.style in "\"'")
    start, end = span.start + quotes, span.end - quotes
    return (start, end) if document.source[start:end] == document.get(*keys) else None


def rename_key(document: YamlDocument, key: str, name: str) -> list[Splice]:
    """Return the edit that renames a top-level key, or no edit if the key is written with escapes."""
    if (key,) not in document.spans:
        return []
    start = document.spans[key,].key
    start += document.source[start] in "\"'"
    return [Splice(start, start + len(key), name)] if document.source.startswith(key, start) else []


def set_value(document: YamlDocument, keys: KeyPath, value: Any) -> Splice:
    """Return the edit that sets a value, inside the deepest of its parents that exists."""
    known = keys
    while known and known not in document.spans:
        known = known[:-1]
    if known != keys and document.get(*known) and isinstance(document.get(*known), dict | list):
        return _add_to_collection(document, known, _nest(keys[len(known) :], value))
    return _replace_value(document, known, _nest(keys[len(known) :], value))


def _replace_value(document: YamlDocument, keys: KeyPath, value: Any) -> Splice:
    """Return the edit that replaces an existing value, in the quoting that it has where possible."""
    span, source = _span_at(document, keys), document.source
    in_flow = bool(keys) and document.spans[keys[:-1]].style == "flow"
    if isinstance(value, dict | list):
        written = writer.flow(value)
    elif isinstance(value, str) and span.style == "'" and value == text.one_line(value):
        written = "'" + value.replace("'", "''") + "'"
    elif isinstance(value, str) and span.style == '"':
        written = writer.quote(value)
    else:
        written = writer.scalar(value, in_flow=in_flow)
        if span.style == "plain" and isinstance(value, str) and span.start < span.end and _PLAIN_PATH.fullmatch(value):
            written = value
    end = span.start + len(source[span.start : span.end].rstrip())
    if isinstance(value, dict | list) and span.start == span.end and not in_flow and source[span.end] == "\n":
        indent = " " * (span.key - source.rfind("\n", 0, span.key) + 1)
        return Splice(span.end, span.end, "".join(f"\n{indent}{line}" for line in writer.dump(value).split("\n")[:-1]))
    if span.style == "block":
        return Splice(source.index(":", span.key) + 1, end, f" {written}")
    return Splice(span.start, end, f" {written}" if span.start == span.end else written)


def _add_to_collection(document: YamlDocument, parent: KeyPath, addition: dict[str, Any] | list[Any]) -> Splice:
    """Return the edit that adds entries at the end of a mapping or list, in that collection's style."""
    source, container = document.source, document.get(*parent)
    names = list(container) if isinstance(container, dict) else range(len(container))
    last = document.spans.get((*parent, names[-1]), _span_at(document, parent))
    if document.spans[parent].style != "block":
        return Splice(last.end, last.end, ", " + writer.flow(addition)[1:-1].strip())
    first = document.spans[*parent, names[0]].key
    if isinstance(container, list):
        hyphen = re.compile(r"^ *(-)\s", re.MULTILINE).search(source, document.spans[parent].key)
        first = hyphen.start(1) if hyphen else first
    indent = " " * (first - source.rfind("\n", 0, first) - 1)
    lines = writer.dump(addition)
    if isinstance(addition, list) and last.style == "flow":
        lines = "".join(f"- {writer.flow(entry)}\n" for entry in addition)
    place = source.index("\n", last.end - 1) + 1
    return Splice(place, place, "".join(f"{indent}{line}\n" for line in lines.split("\n")[:-1]))


def _nest(keys: KeyPath, value: Any) -> Any:
    """Wrap a value in one mapping or list for each key."""
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _with_scalars(data: Any, values: Mapping[KeyPath, str], keys: KeyPath = ()) -> Any:
    """Return a copy of `data`, the value at `keys`, with `values` in place of the scalars that it has there."""
    if isinstance(data, dict):
        return {key: _with_scalars(item, values, (*keys, key)) for key, item in data.items()}
    if isinstance(data, list):
        return [_with_scalars(item, values, (*keys, index)) for index, item in enumerate(data)]
    return values.get(keys, data)


def _with_value(data: Any, keys: KeyPath, value: Any) -> Any:
    """Return a copy of `data` with the value set, which is what the edited file must read back as."""
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if isinstance(key, int) and isinstance(data, list):
        return [*data[:key], _with_value(data[key] if key < len(data) else None, rest, value), *data[key + 1 :]]
    if isinstance(key, str) and isinstance(data, dict):
        return {**data, key: _with_value(data.get(key), rest, value)}
    if data not in (None, "", [], {}):
        raise ParseError(f"{key} cannot be added to a value of another kind", "Correct that value by hand first.")
    return _nest(keys, value)
