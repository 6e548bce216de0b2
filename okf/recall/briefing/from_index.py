"""The part of a briefing that comes from the search index: what always loads, and what is relevant."""

import shlex
from collections.abc import Sequence

from okf.bundle import links
from okf.concepts.keys import loads_always
from okf.project import user_config
from okf.project.model import Project
from okf.recall import stale_notes, why
from okf.recall.briefing import budget
from okf.recall.briefing.budget import Line, Section
from okf.recall.briefing.from_records import SHOWN_SECTIONS
from okf.search import database, engine, pages, ranking
from okf.search.database import Database
from okf.search.engine import Filters, Hit
from okf.search.indexing import HERE
from okf.search.pages import IndexEntry
from okf.search.query import parse_query
from okf.util import clock, text

_MOST_RELEVANT = 15
_MOST_UPDATES = 3


def concept_sections(
    index: Database,
    project: Project,
    question: str,
    places: Sequence[str],
    changed: Sequence[str],
    files: Sequence[str],
    budget: int,
) -> list[Section]:
    """With no question and no places, the files that were `changed` stand in for them."""
    always, marked = _always_loaded(index, project), stale_notes.marker(project)
    share = min(project.config.always_budget / budget, 0.5)
    loaded = Section(
        "always_loaded", "Always loaded", [_in_full(marked(page)) for page in always], "okf show PATH", share
    )
    if question.strip() or places:
        return [
            loaded,
            _relevant(index, project, question, places, files, always),
            *_from_the_hub(index, project, question),
        ]
    return [loaded, _notable(index, project, changed, files, always)]


def _always_loaded(index: Database, project: Project) -> list[IndexEntry]:
    among = "kind IN ('concept', 'journal')" if project.config.always else "always"
    rows = index.execute(
        f"SELECT key, always FROM entries WHERE project = ? AND {among} ORDER BY priority, key", (HERE,)
    )
    keys = [key for key, asks in rows if loads_always(project.config, key, asks)]
    found = [Hit(HERE, page) for key in keys if (page := database.entry_at(index, HERE, key))]
    # What is deprecated gives way to its replacement.
    return [
        hit.page for hit in engine.with_successors(index, found) if hit.page.status != "deprecated" or not hit.successor
    ]


def _in_full(page: IndexEntry) -> Line:
    """Quoted, so that its headings and code fences cannot pass for the briefing's own."""
    name = budget.make_link(page.label, page.path) + _marked(page)
    quoted = "".join(f"> {line}".rstrip() + "\n" for line in text.escape_controls(page.body).strip("\n").split("\n"))
    return Line(f"- {name}\n{quoted}", f"- {name}: no room for its text, so read it\n")


def _marked(page: IndexEntry, *others: str) -> str:
    marks = [*others, *pages.marks(page, clock.format_utc(clock.now()))]
    return f" ({', '.join(marks)})" if marks else ""


def _relevant(
    index: Database,
    project: Project,
    question: str,
    places: Sequence[str],
    files: Sequence[str],
    shown: Sequence[IndexEntry],
) -> Section:
    concepts = _concerning(index, project, places, files)
    updates = sorted({update for place in places for update in why.records_touching(index, place)}, reverse=True)
    newest = (Hit(*database.entry_by_number(index, update.number)) for update in updates[:_MOST_UPDATES])
    query = parse_query(question)
    found = engine.rank(index, query, Filters(), _MOST_RELEVANT)
    by_turns = sorted((*enumerate(concepts[:_MOST_RELEVANT]), *enumerate(found)), key=lambda pair: pair[0])
    hits = engine.with_successors(index, [*(hit for _, hit in by_turns), *newest])
    entries = _index_lines(project, [hit for hit in hits if hit.page not in shown])
    if not (concepts or updates or found):
        entries = [
            Line(f"- Nothing matches. If something should, say so with `{budget.runnable_command('okf gap NOTE')}`.\n")
        ]
    beyond = len(concepts[_MOST_RELEVANT:]) + len(updates[_MOST_UPDATES:])
    if len(found) == _MOST_RELEVANT:
        beyond += max(ranking.count_matches(index, query) - len(found), 0)
    if question.strip():
        more = f"okf search --limit 50 -- {shlex.quote(text.one_line(question, 200))}"
    else:
        more = f"okf why {shlex.quote(places[0] or '.') if len(places) == 1 else 'PATH'}"
    return Section("relevant", "Relevant", entries, more, 0.35, beyond)


def _from_the_hub(index: Database, project: Project, question: str) -> list[Section]:
    if not (question.strip() and (user_config.folder() / "projects.json").exists()):
        return []
    from okf.hub import queries

    own = {page.title for page in database.entries_where(index, "type = 'insight'")}
    entries = [
        budget.make_line(f"- {text.one_line(name)}{_marked(page)}: ", f"{page.title}. {page.description}")
        for name, page in queries.relevant_insights(project, question, own)
    ]
    return [Section("other_projects", "Insights from other projects", entries, "okf search --all-projects QUERY", 0.1)]


def _notable(
    index: Database, project: Project, changed: Sequence[str], files: Sequence[str], shown: Sequence[IndexEntry]
) -> Section:
    """What concerns the changed files, and then the concepts that rank highest and are newest."""
    order = f"ORDER BY priority, at DESC, key LIMIT {_MOST_RELEVANT}"
    first = f"SELECT number FROM entries WHERE project = ? AND kind = 'concept' AND status != 'deprecated' {order}"
    ranked = (Hit(HERE, page) for page in database.entries_where(index, f"number IN ({first}) {order}", HERE))
    hits = engine.with_successors(index, [*_concerning(index, project, changed, files)[:_MOST_RELEVANT], *ranked])
    listed = [
        h for h in hits if h.page not in shown and not (h.page.kind == pages.ITEM and h.page.type in SHOWN_SECTIONS)
    ]
    (total,) = index.execute("SELECT count(*) FROM entries WHERE project = ? AND kind = 'concept'", (HERE,)).fetchone()
    present = sum(page.kind == pages.CONCEPT for page in (*shown, *(hit.page for hit in listed)))
    return Section("relevant", "Concepts", _index_lines(project, listed), "okf search QUERY", 0.2, total - present)


def _concerning(index: Database, project: Project, places: Sequence[str], files: Sequence[str]) -> list[Hit]:
    """What watches these places, and then what cites them."""
    related = {
        page.name: (page, how) for place in places for page, how in why.related_entries(index, project, place, files)
    }
    newest_first = sorted(related.values(), key=lambda found: found[0].newness, reverse=True)
    return [Hit(HERE, page) for page, _ in sorted(newest_first, key=lambda f: (f[1] != "watches", f[0].priority))]


def _index_lines(project: Project, hits: Sequence[Hit]) -> list[Line]:
    marked = stale_notes.marker(project)
    return [_index_line(hit._replace(page=marked(hit.page))) for hit in hits]


def _index_line(hit: Hit) -> Line:
    page = hit.page
    if page.kind == pages.RECORD:
        return budget.make_line(f"- Update {page.id[:8]} ({page.at[:10]}): ", page.body.partition("\n")[0])
    if page.kind == pages.ITEM:
        return budget.make_line(f"- {page.id}{_marked(page, page.type)}: ", page.body)
    replaced = [f"replaced by {links.relative('', hit.successor.path)}"] if hit.successor else []
    name = f"- {budget.make_link(page.label, page.path)}{_marked(page, *replaced)}"
    has_more = page.description and page.description != page.title
    return Line(f"{name}: {text.one_line(page.description, budget.BRIEF_CHARACTERS)}\n" if has_more else f"{name}\n")
