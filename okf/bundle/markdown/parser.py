"""Reads a Markdown body with markdown-it: CommonMark, tables and footnotes, with the place of everything."""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_def

from okf import limits
from okf.bundle.markdown.outline import CodeBlock, Footnote, Heading, Html, Link, Outline
from okf.errors import LimitError, Position
from okf.util.regex import lazy_compile
from okf.util.text import Lines

InlineRule = Callable[[StateInline, bool], bool]

_FOOTNOTE = lazy_compile(r"\[\^([^\s\[\]]{1,999})\]")
_SPACED_LINK = lazy_compile(
    r"\[[^\[\]\n]{1,200}\]\(((?:[\w./%-]{1,200} ){1,10}[\w./%-]{0,200}\.[A-Za-z]{2,4}(?:#[\w-]*)?)\)"
)
_BLANK = lazy_compile(r"[ \t\n]*")
_DEFINITION_LABEL = lazy_compile(r"\[(?:\\.|[^\\\]])*\]:[ \t]*(?:\n[ \t>]*)?", re.DOTALL)


def parse_markdown(text: str, start: int = 0) -> Outline:
    """The outline of `text[start:]`, where `start` begins a line. Positions refer to the whole text."""
    source = text.replace("\0", "\ufffd")
    lines = Lines(source)
    skipped = lines.position(start).line - 1
    tokens = _parser().parse("\n" * skipped + source[start:])
    links: list[Link] = []
    headings: list[Heading] = []
    code_blocks: list[CodeBlock] = []
    footnotes: list[Footnote] = []
    html: list[Html] = []
    malformed: list[Link] = []
    lists: list[Position] = []
    labels: set[str] = set()
    definitions: list[Token] = []
    cell_cursor = 0

    def block_position(token: Token, opening: str) -> Position:
        begin = lines.starts[_first_line(token)]
        found = re.compile(opening).search(source, begin, _line_end(source, begin))
        return lines.position(found.start() if found else begin)

    for previous, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block") and token.map:
            position = block_position(token, r"[`~]" if token.type == "fence" else r"\S")
            code_blocks.append(CodeBlock(token.type == "fence", position, token.map[1], token.level > 0))
        elif token.type == "html_block":
            html.append(Html(token.content.strip(), block_position(token, "<")))
        elif token.type == "footnote_reference_open":
            footnotes.append(Footnote(token.meta["label"], True, block_position(token, r"\[\^")))
        elif token.type in ("bullet_list_open", "ordered_list_open") and token.level == 0:
            lists.append(block_position(token, r"\S"))
        elif token.type == "definition":
            definitions.append(token)
        elif token.type == "inline" and previous and token.children is not None:
            in_cell = previous.type in ("th_open", "td_open")
            places = _Places(source, lines, token, cell_cursor if in_cell else None)
            if in_cell:
                cell_cursor = places.offset(len(token.content))
            if previous.type == "heading_open":
                position = block_position(previous, "#" if previous.markup.startswith("#") else r"\S")
                headings.append(
                    Heading(
                        int(previous.tag[1]),
                        _plain_text(token.children),
                        position,
                        previous.markup.startswith("#"),
                        previous.level > 0,
                    )
                )
            for child in token.children:
                if "label" in child.meta and child.type != "footnote_ref":
                    labels.add(child.meta["label"])
                elif "offset" in child.meta:
                    position = lines.position(places.offset(child.meta["offset"]))
                    if child.type == "footnote_ref":
                        footnotes.append(Footnote(child.meta["label"], False, position))
                    elif child.type == "html_inline":
                        html.append(Html(child.content, position))
                    elif child.type == "malformed_link":
                        malformed.append(Link(child.content, position, places.span(*child.meta["destination"])))
                    else:
                        target = str(child.attrs["src" if child.type == "image" else "href"])
                        links.append(Link(target, position, places.span(*child.meta["destination"])))
    links += _defined_links(source, lines, definitions, labels)
    return Outline(
        sorted(links, key=lambda link: link.position), headings, code_blocks, footnotes, html, malformed, lists
    )


class _Places:
    """Maps offsets in an inline token's content, which has lost its markers and indentation, back to the file."""

    def __init__(self, source: str, lines: Lines, token: Token, cell_cursor: int | None) -> None:
        self.source, self.lines, self.token, self.cell_cursor = source, lines, token, cell_cursor
        self.shifts: dict[int, int] = {}

    @cached_property
    def content_lines(self) -> Lines:
        return Lines(self.token.content)

    @cached_property
    def pipes(self) -> Lines:
        """In a table cell every `|` was written with a backslash. Counting them is like counting lines."""
        return Lines(self.token.content.replace("|", "\n"))

    def offset(self, inner: int) -> int:
        line, column = self.content_lines.position(inner)
        if line not in self.shifts:
            self.shifts[line] = self._start_of(line - 1)
        escapes = self.pipes.position(inner).line - 1 if self.cell_cursor is not None else 0
        return min(self.shifts[line] + column - 1 + escapes, len(self.source))

    def span(self, start: int, end: int) -> tuple[int, int] | None:
        written = self.token.content[start:end]
        first = self.offset(start)
        return (first, first + len(written)) if self.source.startswith(written, first) else None

    def _start_of(self, number: int) -> int:
        content, start = self.token.content, self.content_lines.starts[number]
        piece = content[start : _line_end(content, start)]
        begin = self.lines.starts[min(_first_line(self.token) + number, len(self.lines.starts) - 1)]
        if self.cell_cursor is not None:
            cursor = max(begin, self.cell_cursor)
            return max(self.source.find(piece.replace("|", "\\|"), cursor, _line_end(self.source, cursor)), cursor)
        found = self.source.rfind(piece.lstrip(), begin, _line_end(self.source, begin))
        return begin if found < 0 else found - (len(piece) - len(piece.lstrip()))


def _defined_links(source: str, lines: Lines, definitions: list[Token], labels: set[str]) -> Iterator[Link]:
    for token in definitions:
        start = source.index("[", lines.starts[_first_line(token)])
        label = _DEFINITION_LABEL.match(source, start)
        span = _destination(source, label.end(), len(source)) if label else None
        yield Link(token.meta["url"], lines.position(start), span, used=token.meta["id"] in labels)
        labels.discard(token.meta["id"])  # The first definition of a label wins.


def _first_line(token: Token) -> int:
    return token.map[0] if token.map else 0


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _plain_text(tokens: list[Token]) -> str:
    return "".join(token.content for token in tokens if token.type in ("text", "code_inline"))


def _destination(source: str, start: int, end: int) -> tuple[int, int]:
    found = _parser().helpers.parseLinkDestination(source, start, end)
    if not found.ok:
        return start, start
    return (start + 1, found.pos - 1) if source[start] == "<" else (start, found.pos)


def _with_offsets(rule: InlineRule, kind: str) -> InlineRule:
    """markdown-it gives inline tokens no position, so note where the rule that made one started."""

    def located(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if not silent:
            token = next(token for token in state.tokens[count : count + 2] if token.type == kind)
            token.meta["offset"] = start
            if kind != "html_inline" and "label" not in token.meta:
                opening = state.md.helpers.parseLinkLabel(state, start + (kind == "image")) + 2
                blank = _BLANK.match(state.src, opening)
                token.meta["destination"] = _destination(state.src, blank.end() if blank else opening, state.pos)
        return True

    return located


def _footnote_reference(state: StateInline, silent: bool) -> bool:
    """Unlike the plug-in's rule, this also sees a reference with no definition, and its look-ahead is bounded."""
    match = _FOOTNOTE.match(state.src, state.pos, state.posMax)
    if not match or silent:  # Silent callers are matching the brackets of a link's text, and need to see these.
        return False
    state.push("footnote_ref", "", 0).meta = {"label": match[1], "offset": state.pos}
    state.pos = match.end()
    return True


def _malformed_link(state: StateInline, silent: bool) -> bool:
    """Runs where the link rule failed. It leaves a marker and takes only the bracket, which is text either way."""
    match = None if silent else _SPACED_LINK.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    token = state.push("malformed_link", "", 0)
    token.content, token.meta = match[1], {"offset": state.pos, "destination": match.span(1)}
    state.pending += "["
    state.pos += 1
    return True


def _flush_long_text(state: StateInline, silent: bool) -> bool:
    """markdown-it grows pending text by copying it, which is quadratic on a very long line."""
    if not silent and len(state.pending) > 1000:
        state.pushPending()
    return False


def _refuse_deep_nesting(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """markdown-it would skip the rest of such a block in silence, and its links would go unchecked."""
    if state.level > limits.MARKDOWN_DEPTH:
        message = f"quotes and lists are nested more than {limits.MARKDOWN_DEPTH} deep (a list counts twice)"
        raise LimitError(message, "Flatten them.", Position(line + 1, 1))
    return False


@cache
def _parser() -> MarkdownIt:
    options: Any = {"maxNesting": limits.MARKDOWN_DEPTH + 5, "inline_definitions": True, "store_labels": True}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    # Targets are wanted as written, and nothing is rendered.
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.block.ruler.before("table", "depth", _refuse_deep_nesting)
    parser.block.ruler.before("reference", "footnote_def", footnote_def, {"alt": ["paragraph", "reference"]})
    parser.inline.ruler.at("link", _with_offsets(rules_inline.link, "link_open"))
    parser.inline.ruler.at("image", _with_offsets(rules_inline.image, "image"))
    parser.inline.ruler.at("html_inline", _with_offsets(rules_inline.html_inline, "html_inline"))
    parser.inline.ruler.after("image", "footnote_ref", _footnote_reference)
    parser.inline.ruler.after("footnote_ref", "malformed_link", _malformed_link)
    parser.inline.ruler.before("text", "flush", _flush_long_text)
    return parser
