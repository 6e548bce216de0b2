"""Score the entries that match a query. SQLite picks the candidates, and a closer look puts them in order.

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
_KIND_FACTOR = """CASE kind WHEN 'record' THEN 0.5 WHEN 'item' THEN 0.7 ELSE 1 END
    * CASE status WHEN 'deprecated' THEN 0.8 ELSE 1 END"""
_SYNONYM_WEIGHT = 0.5
_PASSAGE_WEIGHT = 0.5
_RARITY_POWER = 0.7
# The rarity that FTS5 gives to a word that half of the entries have, or more.
_FTS5_LEAST_RARITY = 1e-6
_CANDIDATES = 60
# Passages are looked for in this many of the best candidates, and in this many characters of each.
_READ_CLOSELY = 15
_CHARACTERS_READ = 40_000
_PASSAGE_WORDS = 100

# For each term of the query: the term itself and its synonyms, each with its weight.
Weights = Sequence[Mapping[str, float]]


def best_matches(
    index: Database, query: Query, condition: str, values: Sequence[str], limit: int
) -> list[tuple[int, float]]:
    """Return (entry number, score) pairs, best first. `condition` is SQL over `entries`, with its `values`."""
    factors = _find_candidates(index, query, condition, values, max(limit, _CANDIDATES))
    if not factors:
        return []
    scores, weights = _score_by_frequency(index, query.terms, list(factors))

    def best_first() -> list[int]:
        return sorted(factors, key=lambda number: -scores[number] * factors[number])

    for number, score in _score_by_passage(index, weights, best_first()[:_READ_CLOSELY]).items():
        scores[number] += _PASSAGE_WEIGHT * score
    return [(number, scores[number] * factors[number]) for number in best_first()[:limit]]


def count_matches(index: Database, query: Query) -> int:
    """Count the entries that have any of the query's terms."""
    any_term = Query(query.terms, quoted=[]).expression()
    return int(index.execute("SELECT count(*) FROM words WHERE words MATCH ?", (any_term,)).fetchone()[0])


def _find_candidates(
    index: Database, query: Query, condition: str, values: Sequence[str], limit: int
) -> dict[int, float]:
    """Return the numbers of the likeliest entries, each with the factor that its kind and status put on its score.

    These are the entries with the quoted phrases; failing that, with any of the terms; failing that, with a synonym.
    """
    statement = f"""SELECT number, {_KIND_FACTOR} AS factor FROM words CROSS JOIN entries
        ON entries.number = words.rowid
        WHERE words MATCH ? AND {condition} ORDER BY {_BM25} * factor, project, key LIMIT ?"""
    related = [synonym for term in query.terms for synonym in synonyms.related_to(term)]
    attempts = (query, Query(query.terms, quoted=[]), Query(related, quoted=[]))
    for expression in dict.fromkeys(attempt.expression() for attempt in attempts if attempt.terms):
        if rows := index.execute(statement, (expression, *values, limit)).fetchall():
            return dict(rows)
    return {}


def _score_by_frequency(
    index: Database, terms: Sequence[str], numbers: Sequence[int]
) -> tuple[dict[int, float], Weights]:
    """Return each entry's BM25 score, and the weights of the words. A term counts once, by its best synonym."""
    (total,) = index.execute("SELECT count(*) FROM words_docsize").fetchone()
    # The plus sign makes SQLite filter one search, where it would otherwise search once for each candidate.
    scoring = f"SELECT rowid, -{_BM25} FROM words WHERE words MATCH ? AND +rowid IN ({', '.join(map(str, numbers))})"
    scores: dict[int, float] = defaultdict(float)
    weights = []
    for term in terms:
        term_scores: dict[int, float] = defaultdict(float)
        weight_of: dict[str, float] = {}
        for word in (term, *synonyms.related_to(term)):
            match_count = count_matches(index, Query([word], quoted=[]))
            odds = (total - match_count + 0.5) / (match_count + 0.5)
            rarity = math.log(1 + odds) ** _RARITY_POWER
            weight_of[word] = rarity if word == term else _SYNONYM_WEIGHT * min(rarity, weight_of[term])
            if not match_count:
                continue
            # FTS5's score includes its own measure of rarity, which is divided out here.
            fts5_rarity = math.log(odds) if odds > 1 else _FTS5_LEAST_RARITY
            for number, score in index.execute(scoring, (f'"{word}"',)):
                term_scores[number] = max(term_scores[number], score / fts5_rarity * weight_of[word])
        for number, score in term_scores.items():
            scores[number] += score
        weights.append(weight_of)
    return scores, weights


def _score_by_passage(index: Database, weights: Weights, numbers: Sequence[int]) -> dict[int, float]:
    """Return, for each entry, the greatest weight of terms that any one of its passages holds."""
    owners, passages = _split_into_passages(index, numbers)
    passage_scores: dict[int, float] = defaultdict(float)
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(f"CREATE VIRTUAL TABLE passages USING fts5(text, content='', tokenize='{TOKENIZER}')")
        scratch.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(passages))
        for weight_of in weights:
            heaviest: dict[int, float] = defaultdict(float)
            for word, weight in weight_of.items():
                for (row,) in scratch.execute("SELECT rowid FROM passages WHERE passages MATCH ?", (f'"{word}"',)):
                    heaviest[row] = max(heaviest[row], weight)
            for row, weight in heaviest.items():
                passage_scores[row] += weight
    scores: dict[int, float] = defaultdict(float)
    for row, score in passage_scores.items():
        scores[owners[row]] = max(scores[owners[row]], score)
    return scores


def _split_into_passages(index: Database, numbers: Sequence[int]) -> tuple[list[int], list[str]]:
    """Return the entry number and the text of each passage. Passages overlap by half, and all start with the title."""
    statement = f"SELECT title, description, substr(body, 1, {_CHARACTERS_READ}) FROM words WHERE rowid = ?"
    owners = []
    passages = []
    for number in numbers:
        title, description, body = index.execute(statement, (number,)).fetchone()
        words = f"{description} {body}".split()
        for start in range(0, len(words) or 1, _PASSAGE_WORDS // 2):
            owners.append(number)
            passages.append(" ".join([title, *words[start : start + _PASSAGE_WORDS]]))
    return owners, passages
