"""Scores what matches a query: SQLite picks the candidates, and a closer look puts them in order.

FTS5's own BM25 gives no weight at all to a word that half the documents have, which in a small bundle is most words.
So its formula is kept, with a smoother measure of rarity, and with credit for words that stand near each other.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing

from okf.search import synonyms
from okf.search.database import Database
from okf.search.query import TOKENIZER, Query

# How much a word counts in the title, the tags, the description, a heading and the body.
_BM25 = "bm25(words, 2.5, 1.5, 1.5, 1, 0.5)"
# A short text scores high on few words, and a record is only a line about a journal.
_FACTOR = """CASE kind WHEN 'record' THEN 0.5 WHEN 'item' THEN 0.7 ELSE 1 END
    * CASE status WHEN 'deprecated' THEN 0.8 ELSE 1 END"""
_RELATED_WEIGHT = 0.5
_PASSAGE_WEIGHT = 0.5
_RARITY_POWER = 0.7
_CANDIDATES = 60
# Passages are looked for in this many of the best, and in this much of each.
_READ_CLOSELY, _CHARACTERS_READ = 15, 40_000
_PASSAGE_WORDS = 100

# For each term of the query: the term itself and its related words, each with its weight.
Weights = Sequence[Mapping[str, float]]


def best_matches(
    index: Database, query: Query, condition: str, values: Sequence[str], limit: int
) -> list[tuple[int, float]]:
    """Entries' numbers with their scores. `condition` is SQL over `entries`."""
    factors = _candidates(index, query, condition, values, max(limit, _CANDIDATES))
    if not factors:
        return []
    scores, weights = _by_frequency(index, query.terms, list(factors))

    def in_order() -> list[int]:
        return sorted(factors, key=lambda number: -scores[number] * factors[number])

    for number, score in _by_passage(index, weights, in_order()[:_READ_CLOSELY]).items():
        scores[number] += _PASSAGE_WEIGHT * score
    return [(number, scores[number] * factors[number]) for number in in_order()[:limit]]


def count_matches(index: Database, query: Query) -> int:
    either = Query(query.terms, []).expression()
    return int(index.execute("SELECT count(*) FROM words WHERE words MATCH ?", (either,)).fetchone()[0])


def _candidates(index: Database, query: Query, condition: str, values: Sequence[str], most: int) -> dict[int, float]:
    """Those with the quoted words together; failing that, with any of the words; failing that, with related ones."""
    statement = f"""SELECT number, {_FACTOR} AS factor FROM words CROSS JOIN entries ON entries.number = words.rowid
        WHERE words MATCH ? AND {condition} ORDER BY {_BM25} * factor, project, key LIMIT ?"""
    related = [other for term in query.terms for other in synonyms.related_to(term)]
    attempts = (query, Query(query.terms, []), Query(related, []))
    for expression in dict.fromkeys(attempt.expression() for attempt in attempts if attempt.terms):
        if rows := index.execute(statement, (expression, *values, most)).fetchall():
            return dict(rows)
    return {}


def _by_frequency(index: Database, terms: Sequence[str], numbers: Sequence[int]) -> tuple[dict[int, float], Weights]:
    (total,) = index.execute("SELECT count(*) FROM words_docsize").fetchone()
    # The plus sign makes SQLite filter one search, where it would otherwise search once for each candidate.
    scoring = f"SELECT rowid, -{_BM25} FROM words WHERE words MATCH ? AND +rowid IN ({', '.join(map(str, numbers))})"
    scores: dict[int, float] = defaultdict(float)
    weights = []
    for term in terms:
        found: dict[int, float] = defaultdict(float)
        weight: dict[str, float] = {}
        for word in (term, *synonyms.related_to(term)):
            having = count_matches(index, Query([word], []))
            odds = (total - having + 0.5) / (having + 0.5)
            rarity = math.log(1 + odds) ** _RARITY_POWER
            weight[word] = rarity if word == term else _RELATED_WEIGHT * min(rarity, weight[term])
            own_rarity = math.log(odds) if odds > 1 else 1e-6
            for number, score in index.execute(scoring, (f'"{word}"',)) if having else ():
                found[number] = max(found[number], score / own_rarity * weight[word])
        for number, score in found.items():
            scores[number] += score
        weights.append(weight)
    return scores, weights


def _by_passage(index: Database, weights: Weights, numbers: Sequence[int]) -> dict[int, float]:
    """For each entry, the most that any one stretch of it holds of the query."""
    reading = f"SELECT rowid, title, description, substr(body, 1, {_CHARACTERS_READ}) FROM words WHERE rowid = ?"
    passages = []
    for number, title, description, body in (index.execute(reading, (number,)).fetchone() for number in numbers):
        text = f"{description} {body}".split()
        starts = range(0, len(text) or 1, _PASSAGE_WORDS // 2)
        passages += [(number, " ".join([title, *text[start : start + _PASSAGE_WORDS]])) for start in starts]
    held: dict[int, float] = defaultdict(float)
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(f"CREATE VIRTUAL TABLE passages USING fts5(text, content='', tokenize='{TOKENIZER}')")
        scratch.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(text for _, text in passages))
        for weight in weights:
            heaviest_last = sorted(weight, key=weight.__getitem__)
            matching = "SELECT rowid FROM passages WHERE passages MATCH ?"
            for row, value in {
                row: weight[word] for word in heaviest_last for (row,) in scratch.execute(matching, (f'"{word}"',))
            }.items():
                held[row] += value
    return {passages[row][0]: value for row, value in sorted(held.items(), key=lambda item: item[1])}
