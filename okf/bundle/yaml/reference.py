"""Read YAML with ruamel.yaml, which is slow but complete, and explain what is wrong with invalid YAML."""

import re
from collections.abc import Collection
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from okf.bundle.yaml import builder
from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError
from okf.util.text import CONFLICT_MARKER, one_line, position_at

# What arrives by pasting, and makes a parser give up somewhere after it.
_STRAYS = {
    r"\A\s*```": ("the text is wrapped in a Markdown code fence", "Delete the fence's two lines."),
    r"(?<=:)\xa0|^ *\xa0": ("this is a no-break space", "Replace it with a plain space."),
    r"^\s*//": ("neither JSON nor YAML has // comments", "Delete it."),
}


class _TabScanner(Scanner):
    """Accepts a tab wherever a space separates things, as YAML 1.2 does. Only indentation must be spaces."""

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


def parse(source: str, start: int, end: int, typed_keys: Collection[str] | None, item_limit: int) -> YamlDocument:
    """Read `source[start:end]`. `reader.parse_yaml` describes the arguments."""
    # A new instance each time, because one remembers a `%YAML 1.1` directive.
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _TabScanner
    try:
        return builder.build(yaml.parse(source[start:end]), source, start, typed_keys, item_limit)
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise _explain(error, source, start, end) from None


def _explain(error: Exception, source: str, start: int, end: int) -> ParseError:
    """Name the likely cause, since a parser reports where it gave up rather than what the writer did."""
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
