"""What can be asked of the hub."""

import re
from collections.abc import Sequence, Set
from typing import Any

from okf import text
from okf.errors import Notice, OkfError, Refusal
from okf.knowledge import kinds
from okf.knowledge.pages import Page
from okf.project import Project
from okf.recall import database, likeness, search, words
from okf.recall import show as showing
from okf.recall.hub import registry, sharing, store
from okf.recall.hub.registry import FILE
from okf.recall.hub.store import Hub
from okf.recall.search import Filters

_ID = r"([a-z0-9-]+:[a-z0-9-]+)/(.+)"


def search_all(
    question: str, filters: Filters, limit: int, team: str | None
) -> tuple[list[dict[str, Any]], list[Notice]]:
    """`id` is the hub's, and `path` is relative to `root`."""
    query = search.checked(question)

    def find(hub: Hub) -> tuple[list[dict[str, Any]], list[Notice]]:
        hits = search.ranked(hub.index, query, Filters(filters.types, filters.tags, list(hub.members)), limit)
        results = [
            {
                **search.described(hit.page, hit.successor, query.terms),
                "id": hub.id_of(hit.project, hit.page),
                "superseded_by": hit.successor and hub.id_of(hit.project, hit.successor),
                "project": hit.project,
                "root": str(hub.members[hit.project].place),
                "score": float(f"{hit.score:.4g}"),
            }
            for hit in hits
        ]
        return results, hub.notices

    results, notices = store.consult(registry.of_team(team), find)
    return results, [*notices, *sharing.keep_current()]


def is_id(what: str) -> bool:
    return bool(re.fullmatch(_ID, what))


def show(what: str) -> tuple[str, dict[str, Any]]:
    key, _, inner = what.partition("/")
    member = next((member for member in registry.load().members if member.key == key), None)
    if member is None or member.place is None:
        raise Refusal(f"{key} is {'gone from where it was' if member else 'not in the hub'}", "See `okf hub list`.")
    if member.kind != FILE:
        project = registry.with_git(member, member.place)
        # A concept may have a ledger's name.
        name = f"{inner}.md" if project.disk().has(f"{inner}.md") else inner
        return showing.show(project, name, start=project.bundle_dir)
    page = store.consult([member], lambda hub: database.page_at(hub.index, key, f"{inner.removesuffix('.md')}.md"))
    if page is None:
        raise Refusal(
            f"nothing is called {text.one_line(what, 200)}", "`okf search --all-projects QUERY` shows the ids."
        )
    fields = {"type": page.type, "title": page.title}
    return "concept", {
        "path": page.path,
        "frontmatter": fields,
        "body": page.body,
        "text": kinds.document(fields, page.body).decode(),
    }


def listing() -> tuple[list[dict[str, Any]], list[Notice]]:
    known = registry.load()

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
        return rows, [*hub.notices, *(notice for team in shared for notice in sharing.merged(hub, team)[2])]

    rows, notices = store.consult(known.members, describe) if known.members else ([], [])
    return rows, [*notices, *sharing.keep_current()]


def insights_elsewhere(project: Project, question: str, most: int) -> list[tuple[str, Page]]:
    """The best matches with their ids. A hub that is empty or broken has none: this is only ever an extra."""
    try:
        members = [member for member in registry.load().members if str(project.root) not in member.places]
    except OkfError:
        return []

    def find(hub: Hub) -> list[tuple[str, Page]]:
        hits = search.ranked(
            hub.index, words.parse(question), Filters([kinds.INSIGHT.type], (), list(hub.members)), most
        )
        return [(hub.id_of(hit.project, hit.page), hit.page) for hit in hits if hit.page.status != "deprecated"]

    return store.consult(members, find) if members else []


def relevant_insights(project: Project, question: str, own_titles: Set[str]) -> Sequence[tuple[str, Page]]:
    """A few that have two and at least half of the question's words, and that this project does not have itself."""
    wanted, found = likeness.stems(question), dict[str, tuple[str, Page]]()
    for name, page in insights_elsewhere(project, question, 10):
        if page.title not in own_titles and likeness.coverage(wanted, page) >= max(0.5, min(2 / (len(wanted) or 1), 1)):
            found.setdefault(page.title, (name, page))
    return list(found.values())[:3]
