"""TODO"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from okf.errors import OkfError
from okf.search import database, indexing, pages, query, ranking, snippets
from okf.search.database import Database
from okf.search.pages import IndexEntry
from okf.util import clock, text

_LONGEST_SUCCESSION = 20


@dataclass(frozen=True)
class Filters:
    """A hit has any one of the types, which are concept types or kinds, and all of the tags."""

    types: Sequence[str] = ()
    tags: Sequence[str] = ()
    projects: Sequence[str] = (indexing.HERE,)

    def condition(self) -> tuple[str, list[str]]:
        types = [text.escape_surrogates(name.casefold()) for name in self.types]
        types += [pages.RECORD] * ("update" in types)
        among = ", ".join("?" * len(types))
        parts = [
            f"project IN ({', '.join('?' * len(self.projects))})",
            *([f"(type IN ({among}) OR kind IN ({among}))"] if types else []),
            *["EXISTS (SELECT 1 FROM tags WHERE tags.number = entries.number AND tag = ?)"] * len(self.tags),
        ]
        return " AND ".join(parts), [
            *self.projects,
            *types,
            *types,
            *(text.escape_surrogates(tag.casefold()) for tag in self.tags),
        ]


class Hit(NamedTuple):
    project: str
    page: IndexEntry
    score: float = 0
    # What stands in place of a deprecated page.
    successor: IndexEntry | None = None


def parse_question(question: str) -> query.Query:
    if not question.strip():
        raise OkfError("the query is empty", "Give some words, or a question.")
    return query.parse_query(question)


def rank(index: Database, query: query.Query, filters: Filters, limit: int) -> list[Hit]:
    hits = [
        Hit(*database.entry_by_number(index, number), score)
        for number, score in ranking.best_matches(index, query, *filters.condition(), limit)
    ]
    return list(with_successors(index, hits, filters))[:limit]


def with_successors(index: Database, hits: Sequence[Hit], filters: Filters | None = None) -> Iterator[Hit]:
    """A replacement comes just before what it replaced, even if it has none of the words."""
    seen = set()
    for hit in hits:
        successor = successor_of(index, hit.project, hit.page)
        is_wanted = successor and (filters is None or _passes(index, hit.project, successor, filters))
        for found in (
            *([Hit(hit.project, successor, hit.score)] if successor and is_wanted else []),
            hit._replace(successor=successor),
        ):
            if (name := (found.project, found.page.name)) not in seen:
                seen.add(name)
                yield found


def _passes(index: Database, project: str, page: IndexEntry, filters: Filters) -> bool:
    condition, values = filters.condition()
    return bool(
        database.entries_where(
            index, f"project = ? AND key = ? AND {condition}", project, text.escape_surrogates(page.path), *values
        )
    )


def successor_of(index: Database, project: str, page: IndexEntry) -> IndexEntry | None:
    """The end of the chain of replacements. None for a chain that is a circle."""
    last = page
    for _ in range(_LONGEST_SUCCESSION):
        places = last.successors if last.status == "deprecated" else ()
        following = next(filter(None, (database.entry_at(index, project, place) for place in places)), None)
        if following is None:
            return None if last is page else last
        last = following
    return None


def hit_to_json(page: IndexEntry, successor: IndexEntry | None, terms: Sequence[str]) -> dict[str, Any]:
    return {
        "path": page.path,
        "kind": page.kind,
        "id": page.id or None,
        "title": text.one_line(page.label or page.body, 200),
        "snippet": snippets.best_snippet(f"{page.description}\n{page.body}", terms),
        "type": page.type or None,
        "tags": list(page.tags),
        "at": page.at or None,
        "marks": pages.marks(page, clock.format_utc(clock.now())),
        "superseded_by": successor.path if successor else None,
    }
