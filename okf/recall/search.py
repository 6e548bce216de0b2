"""`search`: ranked hits over concepts, journals, live items and record summaries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from okf import clock, schema, text
from okf.errors import Notice, OkfError
from okf.knowledge import pages
from okf.knowledge.pages import Page
from okf.project import Project
from okf.recall import database, freshness, indexing, ranking, snippets, usage, words
from okf.recall.database import Database

DEFAULT_LIMIT = 10
_LONGEST_SUCCESSION = 20


@dataclass(frozen=True)
class Filters:
    """A hit has any one of the types, which are concept types or kinds, and all of the tags."""

    types: Sequence[str] = ()
    tags: Sequence[str] = ()
    projects: Sequence[str] = (indexing.HERE,)

    def condition(self) -> tuple[str, list[str]]:
        types = [database.storable(name.casefold()) for name in self.types]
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
            *(database.storable(tag.casefold()) for tag in self.tags),
        ]


class Hit(NamedTuple):
    project: str
    page: Page
    score: float = 0
    # What stands in place of a deprecated page.
    successor: Page | None = None


def search(
    project: Project, question: str, filters: Filters, limit: int = DEFAULT_LIMIT
) -> tuple[list[dict[str, Any]], list[Notice]]:
    query = checked(question)
    hits, notices = indexing.consult(
        project,
        lambda index: (
            ranked(index, query, filters, limit),
            [*indexing.unread(index, project), *_unknown(index, filters)],
        ),
    )
    # With a filter, finding nothing says little about what the bundle lacks.
    if not (hits or filters.types or filters.tags):
        usage.log_empty_search(project, question)
    marked = freshness.marker(project)
    return [
        {**described(marked(hit.page), hit.successor, query.terms), "score": float(f"{hit.score:.4g}")} for hit in hits
    ], notices


def _unknown(index: Database, filters: Filters) -> Iterator[Notice]:
    types = "SELECT type FROM entries UNION SELECT kind FROM entries UNION SELECT 'update'"
    for noun, names, statement in (
        ("type", filters.types, types),
        ("tag", filters.tags, "SELECT DISTINCT tag FROM tags"),
    ):
        known = [name for (name,) in index.execute(statement)] if names else []
        for name in (name for name in names if name.casefold() not in known):
            yield Notice(f"nothing has the {noun} {text.one_line(name, 60)}{schema.closest(name, known)}")


def checked(question: str) -> words.Query:
    if not question.strip():
        raise OkfError("the query is empty", "Give some words, or a question.")
    return words.parse(question)


def ranked(index: Database, query: words.Query, filters: Filters, limit: int) -> list[Hit]:
    hits = [
        Hit(*database.numbered(index, number), score)
        for number, score in ranking.best(index, query, *filters.condition(), limit)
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


def _passes(index: Database, project: str, page: Page, filters: Filters) -> bool:
    condition, values = filters.condition()
    return bool(
        database.pages_where(
            index, f"project = ? AND key = ? AND {condition}", project, database.storable(page.path), *values
        )
    )


def successor_of(index: Database, project: str, page: Page) -> Page | None:
    """The end of the chain of replacements. None for a chain that is a circle."""
    last = page
    for _ in range(_LONGEST_SUCCESSION):
        places = last.successors if last.status == "deprecated" else ()
        following = next(filter(None, (database.page_at(index, project, place) for place in places)), None)
        if following is None:
            return None if last is page else last
        last = following
    return None


def described(page: Page, successor: Page | None, terms: Sequence[str]) -> dict[str, Any]:
    return {
        "path": page.path,
        "kind": page.kind,
        "id": page.id or None,
        "title": text.one_line(page.label or page.body, 200),
        "snippet": snippets.best(f"{page.description}\n{page.body}", terms),
        "type": page.type or None,
        "tags": list(page.tags),
        "at": page.at or None,
        "marks": pages.marks(page, clock.stamp(clock.now())),
        "superseded_by": successor.path if successor else None,
    }
