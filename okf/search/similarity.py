"""Whether two short texts say much the same, judged by the words that they share."""

from collections.abc import Iterator, Set

from okf.search import query, snippets
from okf.search.pages import IndexEntry
from okf.util.regex import lazy_compile

_ENDING = lazy_compile(r"(?:(?<=\w{3})(?:ing|ed|es|e|y|ies|ied)|(?<=\w{2}[^s])s)$")
_DOUBLED = lazy_compile(r"(\w)\1$")
_WINDOW_WORDS = 60


def stems(source: str) -> set[str]:
    chunks = source.split()
    parts = (" ".join(chunks[start : start + 20]) for start in range(0, len(chunks), 20))
    terms = {term for part in parts for term in query.parse_query(part).terms} - query.COMMON
    return {_DOUBLED.sub(r"\1", _ENDING.sub("", term)) for term in terms if " " not in term or not term.isascii()}


def overlap(first: Set[str], second: Set[str]) -> float:
    """From 0 to 1: the share of all their words that both have."""
    return len(first & second) / len(first | second) if first and second else 0


def coverage(wanted: Set[str], page: IndexEntry) -> float:
    """The largest share of `wanted` that one passage of the page has."""
    return max((len(wanted & passage) / len(wanted) for passage in _passages(page)), default=0) if wanted else 0


def _passages(page: IndexEntry) -> Iterator[set[str]]:
    title, chunks = stems(page.title), f"{page.description} {snippets.plain_text(page.body)}".split()[:20_000]
    halves = [
        stems(" ".join(chunks[start : start + _WINDOW_WORDS // 2]))
        for start in range(0, len(chunks) or 1, _WINDOW_WORDS // 2)
    ]
    return (title | half | following for half, following in zip(halves, [*halves[1:], set()], strict=True))
