"""Text as the search index takes it, and a question as its query. SQLite then splits, folds accents and stems."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from okf.util.regex import lazy_compile

TOKENIZER = "porter unicode61 remove_diacritics 2"
MOST_TERMS = 60

# Thai, Lao, kana, Chinese characters and Hangul: scripts in which a space does not mark where a word ends.
_UNSPACED = "\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED_CHARACTER = lazy_compile(f"[{_UNSPACED}]")
_HIRAGANA = lazy_compile("[\u3041-\u309f ]+")
_HUMP = lazy_compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=[0-9])")
_CAMEL = lazy_compile(r"\b(?=\w*?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]{3}[0-9]))\w++")
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])"
_WORD = lazy_compile(rf"{_LETTERS}+")
_NAME = lazy_compile(rf"[{_UNSPACED}]+|{_LETTERS}+(?:[_./:-]+{_LETTERS}+)*")
# The same for ASCII. Compiling the wide ranges takes a tenth of a whole search.
_ASCII_WORD = lazy_compile("[A-Za-z0-9]+")
_ASCII_NAME = lazy_compile("[A-Za-z0-9]+(?:[_./:-]+[A-Za-z0-9]+)*")
_CONTRACTION = lazy_compile(r"(?<=\w)(?:n['\u2019]t|['\u2019](?:s|re|ve|ll|d|m))\b")
_QUOTED = lazy_compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]')
# Letters whose accent is part of them, so that SQLite leaves it on.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i", "\u0307": "", "\u00ad": ""})
COMMON = frozenset(
    """a about after again all also am an and any are as at be because been before being but by ca can could did do does
    doing for from get gets had has have how i if in into is it its just me my near need no not of on or our out over
    should so some than that the their them then there these they this those to up us use used using want was way we
    were what when where whether which while who whom whose why will with wo would you your""".split()  # noqa: SIM905
)


class Query(NamedTuple):
    """A term is one word, or several that stand together. Any one is enough, but every quoted one is needed."""

    terms: list[str]
    quoted: list[str]

    def expression(self) -> str:
        either = " OR ".join(f'"{term}"' for term in self.terms)
        return " AND ".join([*(f'"{term}"' for term in self.quoted), f"({either})"])


def text_for_index(text: str) -> str:
    """`camelCase` and `oauth2` are kept both whole and in parts, and each unspaced character is a word of its own."""
    if not text.isascii():
        text = _UNSPACED_CHARACTER.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))
    whole = [form for name in _CAMEL.findall(text) for form in {name: 0, name.rstrip("0123456789"): 0}]
    return fold_case(f"{_HUMP.sub(' ', text)} {' '.join(whole)}" if whole else text)


def fold_case(text: str) -> str:
    return text.lower() if text.isascii() else text.casefold().translate(_PLAIN)


def parse_query(question: str) -> Query:
    """No character of the question reaches SQLite as an operator."""
    question = unicodedata.normalize("NFKC", question[:2000]).replace("\u00ad", "")
    names = _names(_CONTRACTION.sub("", question))
    terms = list(dict.fromkeys(term for name in names for term in _terms(name)))
    telling = [
        term for term in terms if term not in COMMON and (term.isascii() or not _HIRAGANA.fullmatch(term))
    ] or terms
    quoted = [phrase for inner in _QUOTED.findall(question) if (phrase := " ".join(map(_spaced, _names(inner))))]
    return Query(telling[:MOST_TERMS], quoted[:MOST_TERMS])


def _names(text: str) -> list[str]:
    return (_ASCII_NAME if text.isascii() else _NAME).findall(text)


def _terms(name: str) -> Iterator[str]:
    if not name.isascii() and _UNSPACED_CHARACTER.match(name):
        yield from [f"{first} {second}" for first, second in pairwise(name)] or [name]
        return
    phrase = _spaced(name)
    yield phrase
    if " " in phrase:
        yield phrase.replace(" ", "")
        yield from (part for part in phrase.split() if len(part) > 1)


def _spaced(name: str) -> str:
    if name.isascii():
        return " ".join(_ASCII_WORD.findall(_HUMP.sub(" ", name).lower()))
    return " ".join(name if _UNSPACED_CHARACTER.match(name) else _WORD.findall(fold_case(_HUMP.sub(" ", name))))
