"""Measure whether two short texts say much the same, by the word stems that they share."""

from collections.abc import Iterator, Set

from okf.search import query, snippets
from okf.search.pages import IndexEntry
from okf.search.stemming import stem

# `parse_query` keeps only the start of a long question, so a text is given to it in pieces of this many words.
_WORDS_PER_PIECE = 20
_PASSAGE_WORDS = 60
_MOST_WORDS_READ = 20_000


def keywords(source: str) -> set[str]:
    """Return the words of a text in lower case, without common ones such as `the`."""
    words = source.split()
    pieces = (" ".join(words[start : start + _WORDS_PER_PIECE]) for start in range(0, len(words), _WORDS_PER_PIECE))
    terms = {term for piece in pieces for term in query.parse_query(piece).terms} - query.COMMON
    # An ASCII phrase only repeats its words. In a script without spaces, pairs of characters are all that there is.
    return {term for term in terms if " " not in term or not term.isascii()}


def stems(source: str) -> set[str]:
    """Return the stems of a text's keywords."""
    return {stem(word) for word in keywords(source)}


def overlap(first: Set[str], second: Set[str]) -> float:
    """Return the share of all their stems that both sets have, from 0 to 1."""
    return len(first & second) / len(first | second) if first and second else 0


def coverage(wanted: Set[str], page: IndexEntry) -> float:
    """Return the largest share of the `wanted` stems that a single passage of the page has."""
    if not wanted:
        return 0
    return max(len(wanted & passage) for passage in _passages(page)) / len(wanted)


def _passages(entry: IndexEntry) -> Iterator[set[str]]:
    """Yield the stems of each passage, with those of the title. Passages overlap by half, and there is at least one."""
    title = stems(entry.title)
    words = f"{entry.description} {snippets.plain_text(entry.body)}".split()[:_MOST_WORDS_READ]
    step = _PASSAGE_WORDS // 2
    halves = [stems(" ".join(words[start : start + step])) for start in range(0, len(words) or 1, step)]
    for half, following in zip(halves, [*halves[1:], set()], strict=True):
        yield title | half | following
