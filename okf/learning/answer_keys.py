"""Make the keys under which a user's answer to a proposal is remembered, so that it is not proposed again.

A key comes from the proposal's words, and is stored in each clone's answers.json. The same words must therefore give
the same key in every version of okf. That is why endings are cut by the fixed rule below, and not by
`okf.search.stemming`, whose stems may change with its library. Changing the rule brings answered proposals back.
"""

from okf.search import similarity
from okf.util import text
from okf.util.regex import lazy_compile

_ENDING = lazy_compile(r"(?:(?<=\w{3})(?:ing|ed|es|e|y|ies|ied)|(?<=\w{2}[^s])s)$")
_DOUBLED_LAST_LETTER = lazy_compile(r"(\w)\1$")


def lesson_key(gist: str) -> str:
    """Return the key for a lesson that `okf learn` proposes."""
    return f"learn {text.digest(_normalize(gist).encode())[:20]}"


def gap_key(subject: str) -> str:
    """Return the key for a missing concept that `okf reflect` proposes."""
    return f"write {_normalize(subject) or subject}"


def _normalize(source: str) -> str:
    words = {_DOUBLED_LAST_LETTER.sub(r"\1", _ENDING.sub("", word)) for word in similarity.keywords(source)}
    return " ".join(sorted(words))
