"""Reads YAML 1.2 with the core schema, keeping where each value is and refusing what is past the limits.

Values are built here from ruamel.yaml's events, because its own constructor turns dates into objects, crashes on
impossible ones, merges `<<` keys, and has no bound on depth or alias expansion.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from okf import limits
from okf.bundle.yaml.values import Span, YamlDocument
from okf.errors import LimitError, ParseError
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath
from okf.util.text import CONFLICT_MARKER, one_line, position_at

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
# What arrives by pasting, and makes a parser give up somewhere after it.
_STRAYS = {
    r"\A\s*```": ("the text is wrapped in a Markdown code fence", "Delete the fence's two lines."),
    r"(?<=:)\xa0|^ *\xa0": ("this is a no-break space", "Replace it with a plain space."),
    r"^\s*//": ("neither JSON nor YAML has // comments", "Delete it."),
}
# Stands for "the key itself" in a path. No list has this index.
_KEY = -1


class _TabScanner(Scanner):
    """YAML 1.2 allows a tab wherever a space separates things; only indentation must be spaces."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.reader.peek() == "\t":
            text, index = self.reader.buffer, self.reader.pointer
            blank = self._blank_length()
            indenting = not text[max(index - self.reader.column, 0) : index].strip(" ")
            if indenting and not self.flow_level and self.reader.peek(blank) not in "#\n\0":
                return
            self.reader.forward(blank)
            super().scan_to_next_token()

    def scan_plain_spaces(self, indent: Any, start_mark: Any) -> Any:
        blank = self._blank_length()
        spaces = self.reader.prefix(blank)
        if "\t" in spaces:
            self.reader.forward(blank)
            if self.reader.peek() != "\n":
                return [spaces]
        return super().scan_plain_spaces(indent, start_mark)

    def _blank_length(self) -> int:
        length = 0
        while self.reader.peek(length) in " \t":
            length += 1
        return length


class _Anchored(NamedTuple):
    value: Any
    items: int
    depth: int


@dataclass
class _Builder:
    source: str
    offset: int
    stream: Iterator[Any]
    typed_keys: Collection[str] | None
    item_limit: int
    spans: dict[KeyPath, Span] = field(default_factory=dict)
    anchors: dict[str, _Anchored] = field(default_factory=dict)
    items: int = 0
    deepest: int = 0
    last_end: int = 0

    def value(self, event: Any, keys: KeyPath, key_start: int | None = None) -> Any:
        start, before, outer_depth = self.offset + event.start_mark.index, self.items, self.deepest
        self.deepest = 0
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                message = f"*{one_line(event.anchor, 40)} is read as an alias, and no earlier anchor has that name"
                raise self.error(ParseError, message, "Put the value in quotes.", start)
            value, items, depth = self.anchors[event.anchor]
            self.count(items, len(keys) + depth, start)
            style, end = "alias", self.offset + event.end_mark.index
        elif isinstance(event, events.ScalarEvent):
            self.count(1, len(keys), start)
            value, style, end = self.scalar(event, keys), event.style or "plain", self.offset + event.end_mark.index
        else:
            self.count(1, len(keys), start)
            read = self.mapping if isinstance(event, events.MappingStartEvent) else self.sequence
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

    def mapping(self, keys: KeyPath) -> tuple[dict[str, Any], Any]:
        found: dict[str, Any] = {}
        seen: set[tuple[type, str]] = set()
        while not isinstance(event := next(self.stream), events.MappingEndEvent):
            start = self.offset + event.start_mark.index
            key = self.value(event, (*keys, _KEY))
            name = event.value if isinstance(event, events.ScalarEvent) else str(key)
            if (type(key), str(key)) in seen:
                raise self.error(ParseError, f"the key {one_line(name, 60)} is repeated", "Keep one of them.", start)
            seen.add((type(key), str(key)))
            found[name] = self.value(next(self.stream), (*keys, name), start)
        return found, event

    def sequence(self, keys: KeyPath) -> tuple[list[Any], Any]:
        found: list[Any] = []
        while not isinstance(event := next(self.stream), events.SequenceEndEvent):
            found.append(self.value(event, (*keys, len(found))))
        return found, event

    def scalar(self, event: Any, keys: KeyPath) -> object:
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
        self.items += items
        self.deepest = max(self.deepest, depth)
        if depth > limits.YAML_DEPTH:
            raise self.error(LimitError, f"the YAML is nested more than {limits.YAML_DEPTH} deep", "Flatten it.", index)
        if self.items > self.item_limit:
            message = f"the YAML has more than {self.item_limit:,} keys and values, counting what aliases repeat"
            raise self.error(LimitError, message, "Move the bulk into an asset.", index)

    def error(self, kind: type[ParseError], message: str, fix: str, index: int) -> ParseError:
        return kind(message, fix, position_at(self.source, index))


def parse_yaml(
    source: str,
    start: int = 0,
    end: int | None = None,
    *,
    typed_keys: Collection[str] | None = None,
    item_limit: int = limits.YAML_ITEMS,
) -> YamlDocument:
    """Reads `source[start:end]`. With `typed_keys`, only those keys hold numbers or booleans; all else is text."""
    # A new instance each time, because one remembers a `%YAML 1.1` directive.
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _TabScanner
    builder = _Builder(source, start, yaml.parse(source[start:end]), typed_keys, item_limit)
    data, documents = None, 0
    try:
        for event in builder.stream:
            if isinstance(event, events.DocumentStartEvent):
                documents += 1
                if documents > 1:
                    index = start + event.start_mark.index
                    raise builder.error(ParseError, "a second YAML document starts here", "Keep one.", index)
                data = builder.value(next(builder.stream), ())
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise _explained(error, source, start, len(source) if end is None else end) from None
    return YamlDocument(source, data, lambda: {keys: spot for keys, spot in builder.spans.items() if _KEY not in keys})


def _explained(error: Exception, source: str, start: int, end: int) -> ParseError:
    """Names the likely cause, since a parser reports where it gave up rather than what the writer did."""
    if marker := CONFLICT_MARKER.search(source, start, end):
        fix = "Keep the right lines and delete the markers."
        return ParseError("it holds Git conflict markers", fix, position_at(source, marker.start()))
    if isinstance(error, ReaderError):
        message = f"YAML does not allow the control character U+{error.character:04X}"
        return ParseError(message, "Delete it.", position_at(source, start + error.position))
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        return ParseError(f"invalid YAML: {one_line(str(error), 120)}", "Correct it.", position_at(source, start))
    index, problem = start + error.problem_mark.index, one_line(str(error.problem), 120)
    position = position_at(source, index)
    line_start = index - position.column + 1
    line = source[line_start:end].partition("\n")[0]
    quote = "Put the whole value in double quotes."
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return ParseError("this line is indented with a tab, which YAML forbids", "Indent with spaces.", position)
    for stray, (message, fix) in _STRAYS.items():
        if found := re.compile(stray, re.MULTILINE).search(source, start, line_start + len(line)):
            return ParseError(message, fix, position_at(source, found.start()))
    if "mapping values are not allowed" in problem and ": " in source[line_start:index]:
        return ParseError("this value has a colon in it and is not quoted", quote, position)
    if "cannot start any token" in problem:
        return ParseError(f"a value that starts with {source[index : index + 1]} must be quoted", quote, position)
    if error.context_mark is not None and re.search("quoted scalar|flow|simple key", str(error.context)):
        position = position_at(source, start + error.context_mark.index)
        problem = f"{error.context}, {problem}"
    return ParseError(f"invalid YAML: {problem}", "Correct it. Text with punctuation is safest in quotes.", position)
