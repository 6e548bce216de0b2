"""`search`: ranked hits over concepts, journals, live items and record summaries."""

from collections.abc import Iterator
from typing import Any

from okf.errors import Notice
from okf.project.model import Project
from okf.recall import stale_notes, usage
from okf.search import indexing
from okf.search.database import Database
from okf.search.engine import Filters, hit_to_json, parse_question, rank
from okf.util import schema, text

DEFAULT_LIMIT = 10


def search(
    project: Project, question: str, filters: Filters, limit: int = DEFAULT_LIMIT
) -> tuple[list[dict[str, Any]], list[Notice]]:
    query = parse_question(question)
    hits, notices = indexing.with_index(
        project,
        lambda index: (
            rank(index, query, filters, limit),
            [*indexing.unreadable_notices(index, project), *_unknown(index, filters)],
        ),
    )
    # With a filter, finding nothing says little about what the bundle lacks.
    if not (hits or filters.types or filters.tags):
        usage.log_empty_search(project, question)
    marked = stale_notes.marker(project)
    return [
        {**hit_to_json(marked(hit.page), hit.successor, query.terms), "score": float(f"{hit.score:.4g}")}
        for hit in hits
    ], notices


def _unknown(index: Database, filters: Filters) -> Iterator[Notice]:
    types = "SELECT type FROM entries UNION SELECT kind FROM entries UNION SELECT 'update'"
    for noun, names, statement in (
        ("type", filters.types, types),
        ("tag", filters.tags, "SELECT DISTINCT tag FROM tags"),
    ):
        known = [name for (name,) in index.execute(statement)] if names else []
        for name in (name for name in names if name.casefold() not in known):
            yield Notice(f"nothing has the {noun} {text.one_line(name, 60)}{schema.did_you_mean(name, known)}")
