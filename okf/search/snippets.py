"""The passage of a text that best shows why it was found."""

import re
import unicodedata
from collections.abc import Sequence

from okf.search import query
from okf.util import text
from okf.util.regex import lazy_compile

LENGTH = 180
_LEAD = 40
_MOST_MATCHES = 2000
_ENDING = lazy_compile(r"(?<=\w{3})(?:ations?|ing|ed|ies|es|s|e|y)$")
_COMMENT = lazy_compile(r"<!--[^<]*?-->")
_LINK = lazy_compile(r"!?\[([^\[\]\n]*+)\]\([^\s()]*+\)")
_MARKUP = lazy_compile(r"^[ \t]*+(?:#++ |[*>+-] |```.*|[-|: ]{3,}+$)|\*\*|\[\^[^\]\s]++\]:?", re.MULTILINE)


def plain_text(markdown: str) -> str:
    """Without comments, link targets and the commonest marks."""
    return _MARKUP.sub("", _LINK.sub(r"\1", _COMMENT.sub("", markdown)))


def best_snippet(markdown: str, terms: Sequence[str]) -> str:
    plain = " ".join(text.nfc(plain_text(markdown)).split())
    # One character for each, so that offsets hold in both.
    bare = plain.lower() if plain.isascii() else "".join(map(_bare, plain))
    patterns = ("[ _./:-]?".join(map(_pattern, term.split())) for term in terms)
    found = sorted(
        (match.start(), number)
        for number, pattern in enumerate(patterns)
        for match, _ in zip(re.finditer(pattern, bare), range(_MOST_MATCHES // len(terms)), strict=False)
    )

    def variety(index: int) -> int:
        return len({number for start, number in found[index : index + 30] if start < found[index][0] + LENGTH - _LEAD})

    first = found[max(range(len(found)), key=variety)][0] if found else 0
    start = 0 if first <= _LEAD else plain.find(" ", first - _LEAD, first) + 1 or first - _LEAD // 2
    return ("…" if start else "") + text.one_line(plain[start : start + LENGTH + 1], LENGTH)


def _pattern(word: str) -> str:
    stem = re.escape("".join(map(_bare, _ENDING.sub("", word))))
    return rf"\b{stem}\b" if len(word) < 3 and word.isascii() else stem


def _bare(character: str) -> str:
    return (
        unicodedata.normalize("NFD", query.fold_case(character) or character)[0] if character < "\u0e00" else character
    )
