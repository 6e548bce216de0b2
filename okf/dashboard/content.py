"""What the dashboard shows of one project, as plain values. No author's name goes into it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from okf.dashboard import html
from okf.drift import feature_notes
from okf.project import layout, local_state
from okf.project.model import Project
from okf.recall import usage
from okf.records import fold, store
from okf.records.fold import State
from okf.search import pages
from okf.search.pages import IndexEntry
from okf.util import clock, parallel, text
from okf.views import header

Json = dict[str, Any]
_HANDOFFS = 20


@dataclass
class Content:
    """The first four are read when the page opens. The others, which are large, only when they are needed."""

    projects: list[Json] = field(default_factory=list)
    attention: list[Json] = field(default_factory=list)
    items: list[Json] = field(default_factory=list)
    pages: list[Json] = field(default_factory=list)
    events: list[Json] = field(default_factory=list)
    bodies: dict[str, str] = field(default_factory=dict)

    def flag(self, kind: str, said: str, route: str = "", command: str = "") -> None:
        self.attention.append(
            {
                "kind": kind,
                "text": text.one_line(said, 400),
                "route": route,
                "command": command,
                "project": self.projects[-1]["key"],
            }
        )


def add(content: Content, key: str, found: Sequence[IndexEntry], prefix: str, project: Project | None) -> None:
    """`key` is the project's in the hub, and empty on its own page. A ukb file has pages and no project."""
    lead = f"{key}/" if key else ""
    names: dict[str, str] = {
        page.path: lead + page.path.removeprefix(prefix).removesuffix(".md")
        for page in found
        if page.kind != pages.UNREADABLE
    }
    about: Json = {
        "key": key,
        "branch": project.git.branch if project and project.repository else "",
        "handoffs": [],
        "has_records": False,
    }
    content.projects.append(about)
    stale = (
        {prefix + entry.note.path: entry for entry in feature_notes.check_all(project) if entry.changed}
        if project
        else {}
    )
    if project and project.config.contract:
        _add_records(content, project, lead, lambda path: names.get(prefix + path))
    now = clock.format_utc(clock.now())
    for page in found:
        marks = pages.marks(page._replace(stale_after=pages.ALWAYS_STALE) if page.path in stale else page, now)
        if page.path in stale:
            said = f"{page.title}: {text.join_some(list(stale[page.path].changed))} changed"
            content.flag("stale", said, html.route(names[page.path]), f"okf feature confirm {page.id}")
        elif "stale" in marks:
            content.flag("stale", f"{page.label} is due for a check", html.route(names[page.path]))
        if page.kind == pages.UNREADABLE or page.status == pages.FAULTY:
            content.flag("unreadable", page.path, command="okf validate")
        if page.path in names:
            content.pages.append(_page(page, key, prefix, marks, names))
    readable = [page for page in found if page.path in names]
    bodies = parallel.map_batches(
        "Rendering", lambda batch: [html.render_html(p.body, p.path, prefix, names.get) for p in batch], readable
    )
    content.bodies |= dict(zip((names[page.path] for page in readable), bodies, strict=True))
    if project and project.repository:
        for note in dict.fromkeys(gap.subject for gap in reversed(usage.unreviewed_events(project, usage.GAPS))):
            content.flag("gap", note, command="okf reflect")
        if local_state.plan_waiting_since(project):
            content.flag("plan", "A plan is waiting for an answer", command="okf plan show")


def _page(page: IndexEntry, key: str, prefix: str, marks: list[str], names: dict[str, str]) -> Json:
    folder = (
        "journals"
        if page.kind == pages.JOURNAL
        else page.path.removeprefix(prefix).rpartition("/")[0].partition("/")[0]
    )
    return {
        "name": names[page.path],
        "title": page.title,
        "id": page.id,
        "kind": page.kind,
        "type": page.type,
        "description": text.one_line(page.description, 300) if page.description != page.title else "",
        "tags": page.tags,
        "at": page.at[:10],
        "status": page.status,
        "marks": marks,
        "group": key or folder or "top level",
        "links": [names[path] for path in page.links if path in names and path != page.path],
        "successor": next((names[path] for path in page.successors if path in names), None),
    }


def _add_records(content: Content, project: Project, lead: str, name_of: Callable[[str], str | None]) -> None:
    tree, about = project.disk(), content.projects[-1]
    read = store.read(tree)
    state = store.fill_journal_titles(fold.fold(read, 1), tree)
    streams = [stream for stream in state.newest_streams if stream.is_open or stream.next]
    about |= {
        "has_records": True,
        "open": sum(stream.is_open for stream in streams),
        "handoffs": [
            {"title": s.title or s.topic, "page": name_of(s.journal), "at": s.at, "summary": s.summary, "next": s.next}
            for s in streams[:_HANDOFFS]
        ],
    }
    content.items += _items(content, state, lead)
    content.events += (
        {
            "id": record.id,
            "at": record.at,
            "topic": lead + record.topic,
            "summary": record.log,
            "page": name_of(record.journal),
            "retracted": record.id in state.retracted,
            "changes": [
                [lead + c.item, None if c.removed else c.statement]
                for c in record.changes
                if c.ledger in layout.SECTIONS
            ],
        }
        for record in reversed(fold.split_usable(read)[0])
    )
    for broken in state.broken:
        content.flag("unreadable", f"{broken.path}: {broken.message}", command="okf validate")
    if header.is_schema_1(tree):
        content.flag("unreadable", "The ledgers are hand-written, and are not shown", command="okf migrate")


def _items(content: Content, state: State, lead: str) -> Iterator[Json]:
    for item, versions in sorted(state.items.items(), key=lambda entry: entry[1][-1][:3], reverse=True):
        shown, route = state.conflicts.get(item, versions[-1:]), f"#/item/{lead}{item}"
        said = [version.statement or "(removed)" for version in shown]
        if len(shown) > 1:
            content.flag("conflict", f"{item} has {len(said)} versions", route, f"okf resolve {item} --keep RECORD")
        elif shown[0].section in ("open_verification", "blocked_goals") and not shown[0].removed:
            content.flag("check" if shown[0].section == "open_verification" else "blocked", said[0], route)
        section = "conflicts" if len(shown) > 1 else "removed" if shown[0].removed else shown[0].section
        yield {
            "name": lead + item,
            "ledger": item.partition(":")[0],
            "section": section,
            "said": said,
            "live": state.live_records(item),
            "at": shown[-1].at[:10],
        }
