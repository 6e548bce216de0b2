"""Parse a Markdown body with markdown-it-py, where pyromark is not installed or `OKF_NO_NATIVE` is set.

markdown-it gives blocks only their lines and inline tokens no place at all, so most of this module recovers offsets.
The tests use it to check the native parser.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_def

from okf import limits
from okf.bundle.markdown.linear_time import linear_time_plugin
from okf.bundle.markdown.syntax import Syntax, too_deep
from okf.util.regex import lazy_compile
from okf.util.text import Lines

InlineRule = Callable[[StateInline, bool], bool]

_KINDS = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
    "tr_open": "row",
    "table_open": "table",
    "blockquote_open": "quote",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "footnote_reference_open": "footnote",
}
_CONTAINERS = ("table", "quote", "list", "item", "footnote")
_BLANK = lazy_compile(r"[ \t]*")
_FOOTNOTE = lazy_compile(r"\[\^([^\s\[\]]{1,999})\]")


def parse(text: str, start: int) -> Syntax:
    """Parse `text[start:]`, where `start` begins a line."""
    lines, syntax = Lines(text), Syntax()
    tokens = _parser().parse("\n" * (lines.position(start).line - 1) + text[start:])
    used_labels: set[str] = set()
    definitions: dict[str, tuple[str, int, int]] = {}
    # For each open container: its kind, and the offset just past its marker.
    containers: list[tuple[str, int]] = []
    cell_cursor = 0
    for index, token in enumerate(tokens):
        kind = _KINDS.get(token.type)
        if token.type == "definition":
            definitions.setdefault(token.meta["id"], (token.meta["url"], *_block_range(text, lines, token, containers)))
        elif kind and not token.hidden:
            begin, end = _block_range(text, lines, token, containers)
            syntax.blocks.append((kind, begin, end, len(containers), _detail(tokens, index)))
            if kind in _CONTAINERS:
                containers.append((kind, begin + _marker_length(kind, token)))
        elif token.nesting < 0 and _KINDS.get(token.type.replace("_close", "_open")) in _CONTAINERS:
            containers.pop()
        elif token.type == "inline":
            in_cell = tokens[index - 1].type in ("th_open", "td_open")
            places = _Places(text, lines, token, cell_cursor if in_cell else None)
            _add_inline(syntax, token, places, used_labels)
            if in_cell:
                cell_cursor = places.offset(len(token.content))
    syntax.definitions = [(*found, label in used_labels) for label, found in definitions.items()]
    return syntax


def _block_range(text: str, lines: Lines, token: Token, containers: list[tuple[str, int]]) -> tuple[int, int]:
    """Return where a block starts, past the markers of its containers, and where its last line ends."""
    first, past_last = token.map or (0, 0)
    start = lines.starts[first]
    for kind, marker_end in containers:
        if marker_end > start:
            start = marker_end
        elif kind == "quote" and marker_end <= lines.starts[first]:
            # The quote began on an earlier line. This line repeats its `>`, unless it is a lazy continuation.
            marker = text.find(">", start, _line_end(text, start))
            if marker >= 0:
                start = marker + 1
    blank = _BLANK.match(text, start)
    return blank.end() if blank else start, lines.starts[past_last] if past_last < len(lines.starts) else len(text)


def _marker_length(kind: str, token: Token) -> int:
    if kind == "footnote":
        return len(f"[^{token.meta['label']}]:")
    return len(token.info + token.markup) if kind in ("quote", "item") else 0


def _detail(tokens: list[Token], index: int) -> Any:
    """Return a heading's level and text, a fence's language, or a footnote's label. Other blocks give None."""
    token = tokens[index]
    if token.type == "heading_open":
        words = (child.content for child in tokens[index + 1].children or () if child.type in ("text", "code_inline"))
        return int(token.tag[1]), "".join(words)
    return token.info.strip() if token.type == "fence" else token.meta.get("label")


def _add_inline(syntax: Syntax, parent: Token, places: "_Places", used_labels: set[str], shift: int = 0) -> None:
    """Add the links, code and HTML among the children of `parent`, whose text starts `shift` into the block's."""
    for token in parent.children or ():
        if "span" not in token.meta:
            continue
        first, past_last = (shift + inner for inner in token.meta["span"])
        start, end = places.offset(first), places.offset(past_last - 1) + 1
        if token.type == "code_inline":
            syntax.code_spans.append((token.content, start, end))
        elif token.type == "html_inline":
            syntax.inline_html.append((start, end))
        elif token.markup == "autolink":
            syntax.autolinks.append((start, end))
        elif "label" in token.meta:
            syntax.reference_links.append((start, end))
            used_labels.add(token.meta["label"])
        else:
            target = str(token.attrs["src" if token.type == "image" else "href"])
            syntax.links.append((target, start, places.offset(shift + token.meta["text_end"]), end))
        if token.type == "image":
            _add_inline(syntax, token, places, used_labels, first + len("!["))


class _Places:
    """Maps offsets in an inline token's content, which has lost its markers and indentation, back to the file."""

    def __init__(self, source: str, lines: Lines, token: Token, cell_cursor: int | None) -> None:
        """`cell_cursor` is where the previous table cell ended, and None outside a table."""
        self.source, self.lines, self.token, self.cell_cursor = source, lines, token, cell_cursor
        self.line_starts: dict[int, int] = {}

    @cached_property
    def content_lines(self) -> Lines:
        return Lines(self.token.content)

    @cached_property
    def pipes(self) -> Lines:
        """The content with each `|` as a line break, so that a line number counts the pipes before an offset.

        In a table cell each of them was written with a backslash, which the content has lost.
        """
        return Lines(self.token.content.replace("|", "\n"))

    def offset(self, inner: int) -> int:
        line, column = self.content_lines.position(inner)
        if line not in self.line_starts:
            self.line_starts[line] = self._find_line(line - 1)
        escapes = 0 if self.cell_cursor is None else self.pipes.position(inner).line - 1
        return min(self.line_starts[line] + column - 1 + escapes, len(self.source))

    def _find_line(self, number: int) -> int:
        """Return where a line of the content starts in the file."""
        content, start = self.token.content, self.content_lines.starts[number]
        piece = content[start : _line_end(content, start)]
        first_line = self.token.map[0] if self.token.map else 0
        begin = self.lines.starts[min(first_line + number, len(self.lines.starts) - 1)]
        if self.cell_cursor is not None:
            cursor = max(begin, self.cell_cursor)
            return max(self.source.find(piece.replace("|", "\\|"), cursor, _line_end(self.source, cursor)), cursor)
        found = self.source.rfind(piece.lstrip(), begin, _line_end(self.source, begin))
        return begin if found < 0 else found - (len(piece) - len(piece.lstrip()))


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _with_span(rule: InlineRule, kind: str) -> InlineRule:
    """Wrap an inline rule so that the token it makes knows where it started and ended."""

    def located(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        # The rule may first have flushed pending text, and an unmatched backtick makes no token at all.
        token = next((token for token in state.tokens[count : count + 2] if token.type == kind), None)
        if token:
            token.meta["span"] = start, state.pos
            if state.src[start] in "![":
                token.meta["text_end"] = state.md.helpers.parseLinkLabel(state, start + (kind == "image"))
        return True

    return located


def _footnote_reference(state: StateInline, silent: bool) -> bool:
    """Keep a reference to a defined footnote out of a heading's text. The plug-in's own rule takes quadratic time."""
    match = _FOOTNOTE.match(state.src, state.pos, state.posMax)
    # markdown-it sets `silent` while it looks for the `]` that ends a link's text. It must then count these brackets.
    if silent or not match or f":{match[1]}" not in state.env.get("footnotes", {}).get("refs", ()):
        return False
    state.push("footnote_ref", "", 0)
    state.pos = match.end()
    return True


def _refuse_deep_nesting(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """Raise where markdown-it would skip the rest of a block in silence, and leave its links unchecked."""
    if state.level > limits.MARKDOWN_DEPTH:
        raise too_deep(line + 1)
    return False


@cache
def _parser() -> MarkdownIt:
    options: Any = {"maxNesting": limits.MARKDOWN_DEPTH + 5, "inline_definitions": True, "store_labels": True}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).use(linear_time_plugin)
    # Targets are wanted as written, and nothing is rendered.
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.block.ruler.before("table", "depth", _refuse_deep_nesting)
    parser.block.ruler.before("reference", "footnote_def", footnote_def, {"alt": ["paragraph", "reference"]})
    parser.inline.ruler.at("link", _with_span(rules_inline.link, "link_open"))
    parser.inline.ruler.at("image", _with_span(rules_inline.image, "image"))
    parser.inline.ruler.at("autolink", _with_span(rules_inline.autolink, "link_open"))
    parser.inline.ruler.at("backticks", _with_span(rules_inline.backtick, "code_inline"))
    parser.inline.ruler.at("html_inline", _with_span(rules_inline.html_inline, "html_inline"))
    parser.inline.ruler.after("image", "footnote_ref", _footnote_reference)
    return parser
