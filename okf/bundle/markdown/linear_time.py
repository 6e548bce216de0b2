"""A markdown-it plug-in that keeps long lines and long runs of brackets from taking seconds to parse."""

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from okf.util.regex import lazy_compile

_BRACKETS = lazy_compile(r"(?:!?\[|\]){1,1000}")
# A bracket with more unclosed ones after it than any link's text holds. Code, HTML or an escape could hide them.
_TOO_MANY_OPEN = lazy_compile(r"\[{1,1000}(?=\[{8})|[!^]?\[(?=(?:[^\[\]`<\\]{0,100}+\[){8})")


def linear_time_plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("text", "flush", _flush_long_text)
    parser.inline.ruler.before("link", "plain_brackets", _skip_plain_brackets)


def _flush_long_text(state: StateInline, silent: bool) -> bool:
    """End the pending text early. markdown-it grows it by copying, which is quadratic on a very long line."""
    if not silent and len(state.pending) > 1000:
        state.pushPending()
    return False


def _skip_plain_brackets(state: StateInline, silent: bool) -> bool:
    """Take brackets that cannot start a link as text. For each one, the link rule would look 50 levels ahead."""
    if silent or state.src[state.pos] not in "[]!^":
        return False
    if state.env.get("searched") is not state.src:
        state.env["searched"], state.env["last_target"] = state.src, state.src.rfind("](")
    may_be_link = state.pos < state.env["last_target"] or state.env.get("references") or state.env.get("footnotes")
    # `^[` starts an inline footnote, which needs no target.
    plain = _TOO_MANY_OPEN if may_be_link or state.src[state.pos] == "^" else _BRACKETS
    match = plain.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    state.pending += match[0]
    state.pos = match.end()
    return True
