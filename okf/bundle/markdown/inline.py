"""Fit a line that someone wrote as Markdown into a generated page, with its links and code still working."""

from okf.bundle.markdown.writer import escape_markdown
from okf.util.regex import lazy_compile
from okf.util.text import one_line

_CODE_SPAN = r"(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)"
_LINK = r"""\[(?:[^\[\]<`]|`[^`]*+`)*+\]\((?:[^\s()<>]|\([^\s()<>]*+\))*+(?: "[^"<]*+")?\)"""
_AUTOLINK = r"<https?://[^\s<>]++>"
_BOLD = r"\*\*(?! )[^*<`\[]++(?<! )\*\*"
_ESCAPE = r"\\[\\`*_\[\]<>|]"
_KEPT = lazy_compile("|".join((_ESCAPE, _CODE_SPAN, _LINK, _AUTOLINK, _BOLD)))


def keep_inline_markup(text: str, length: int) -> str:
    """Return one line of at most `length` characters of `text`, in which all but simple inline markup is escaped.

    Links, code spans and bold text are kept. HTML, and a construct that the cut left open, show as text.
    """
    line = one_line(text, length)
    pieces = []
    end = 0
    for match in _KEPT.finditer(line):
        pieces += [_escape(line[end : match.start()]), match[0]]
        end = match.end()
    return "".join(pieces) + _escape(line[end:])


def _escape(piece: str) -> str:
    """Escape part of a line, and keep the spaces at its ends."""
    words = piece.strip()
    return piece.replace(words, escape_markdown(words), 1)
