"""What can be asked of the hub."""

import re
from collections.abc import Sequence, Set
from typing import Any

from okf.concepts import kinds
from okf.errors import Notice, OkfError
from okf.hub import export, index
from okf.hub.index import Hub
from okf.hub.members import FILE, load, of_team
from okf.project.model import Project
from okf.search import engine, query, similarity
from okf.search.engine import Filters
from okf.search.pages import IndexEntry

_ID = r"([a-z0-9-]+:[a-z0-9-]+)/(.+)"


def search_all(
    question: str, filters: Filters, limit: int, team: str | None
) -> tuple[list[dict[str, Any]], list[Notice]]:
    """`id` is the hub's, and `path` is relative to `root`."""
    query = engine.parse_question(question)

    def find(hub: Hub) -> tuple[list[dict[str, Any]], list[Notice]]:
        hits = engine.rank(hub.index, query, Filters(filters.types, filters.tags, list(hub.members)), limit)
        results = [
            {
                **engine.hit_to_json(hit.page, hit.successor, query.terms),
                "id": hub.id_of(hit.project, hit.page),
                "superseded_by": hit.successor and hub.id_of(hit.project, hit.successor),
                "project": hit.project,
                "root": str(hub.members[hit.project].place),
                "score": float(f"{hit.score:.4g}"),
            }
            for hit in hits
        ]
        return results, hub.notices

    results, notices = index.with_hub(of_team(team), find)
    return results, [*notices, *export.refresh_exports()]


def is_hub_id(what: str) -> bool:
    return bool(re.fullmatch(_ID, what))


def list_members() -> tuple[list[dict[str, Any]], list[Notice]]:
    known = load()

    def describe(hub: Hub) -> tuple[list[dict[str, Any]], list[Notice]]:
        counts = dict(
            hub.index.execute("SELECT project, count(*) FROM entries WHERE kind = 'concept' GROUP BY project")
        )
        rows = [
            {
                "id": m.key,
                "team": m.team,
                "name": m.name,
                "kind": m.kind,
                "path": str(m.place or m.places[0]),
                "available": m.key in hub.members,
                "concepts": counts.get(m.key, 0),
            }
            for m in known.members
        ]
        shared = sorted({member.team for member in known.members if member.kind == FILE})
        return rows, [*hub.notices, *(notice for team in shared for notice in export.merge_insights(hub, team)[2])]

    rows, notices = index.with_hub(known.members, describe) if known.members else ([], [])
    return rows, [*notices, *export.refresh_exports()]


def insights_elsewhere(project: Project, question: str, most: int) -> list[tuple[str, IndexEntry]]:
    """The best matches with their ids. A hub that is empty or broken has none: this is only ever an extra."""
    try:
        members = [member for member in load().members if str(project.root) not in member.places]
    except OkfError:
        return []

    def find(hub: Hub) -> list[tuple[str, IndexEntry]]:
        hits = engine.rank(
            hub.index, query.parse_query(question), Filters([kinds.INSIGHT.type], (), list(hub.members)), most
        )
        return [(hub.id_of(hit.project, hit.page), hit.page) for hit in hits if hit.page.status != "deprecated"]

    return index.with_hub(members, find) if members else []


def relevant_insights(project: Project, question: str, own_titles: Set[str]) -> Sequence[tuple[str, IndexEntry]]:
    """A few that have two and at least half of the question's words, and that this project does not have itself."""
    wanted, found = similarity.stems(question), dict[str, tuple[str, IndexEntry]]()
    for name, page in insights_elsewhere(project, question, 10):
        if page.title not in own_titles and similarity.coverage(wanted, page) >= max(
            0.5, min(2 / (len(wanted) or 1), 1)
        ):
            found.setdefault(page.title, (name, page))
    return list(found.values())[:3]
