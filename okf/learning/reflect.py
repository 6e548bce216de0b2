"""`reflect`: what the usage log says should be written, linked, ranked higher, or let go."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import combinations
from typing import Any

from okf.bundle import edits, links
from okf.bundle.markdown.outline import escape_markdown
from okf.concepts import keys, kinds
from okf.errors import ParseError
from okf.git import queries
from okf.path_types import BundlePath
from okf.plans import storage
from okf.plans.items import Item
from okf.project import layout
from okf.project.model import Project
from okf.recall import usage
from okf.recall.usage import UsageEvent
from okf.search import database, engine, indexing, pages, query, similarity
from okf.search.database import Database
from okf.search.pages import IndexEntry
from okf.util import clock, text
from okf.version import VERSION

# Fewer reads than this say nothing about what is not read.
READS_FOR_A_VERDICT = 30
NEW_FOR = timedelta(days=30)
SESSIONS_FOR_A_LINK = 2
READS_FOR_A_PROMOTION = 3
LOW_PRIORITY, FOUNDATIONAL = 4, 2
# A session that read more concepts than this was browsing, and says nothing about what belongs together.
_WIDEST_SESSION = 25
Entry = dict[str, Any]
# More than anyone reviews in one sitting. The rest come up again next time.
_PER_GROUP = 50


def reflect(project: Project) -> dict[str, Any]:
    """Paths are relative to the project. Each entry has a `key`, by which an answer to it is remembered."""
    logged, gaps = usage.read_events(project, usage.READS), usage.unreviewed_events(project, usage.GAPS)
    reads = [event for event in logged if event.kind == "read"]
    unreviewed = {event.number for event in usage.unreviewed_events(project, usage.READS)}

    def look_up(index: Database) -> tuple[list[IndexEntry], list[Entry]]:
        return database.entries_where(index, "kind = 'concept' ORDER BY key"), list(_to_write(index, gaps))

    found, to_write = indexing.with_index(project, look_up)
    in_bundle = (page for page in found if page.path.startswith(project.paths.bundle_in_project))
    concepts: dict[str, IndexEntry] = {
        page.path: page for page in in_bundle if page.status not in ("deprecated", pages.FAULTY)
    }
    cold = _cold(project, concepts, reads)
    groups = {
        "write": to_write,
        "link": _to_link(concepts, reads, unreviewed),
        "promote": _to_promote(concepts, reads, unreviewed),
        "cold": [_cold_entry(page) for page in cold if page.priority > FOUNDATIONAL],
        "keep": [
            {"key": f"keep {p.path}", "path": p.path, "priority": p.priority}
            for p in cold
            if p.priority <= FOUNDATIONAL
        ],
    }
    answered = storage.answered_keys(project)
    last = {
        usage.READS: logged[-1].number if logged else 0,
        usage.GAPS: gaps[-1].number if gaps else usage.watermark(project, usage.GAPS),
    }
    usage.mark_shown(project, last)
    return {
        "reads": len(reads),
        **{name: [e for e in entries if e["key"] not in answered] for name, entries in groups.items()},
    }


def _to_write(index: Database, gaps: Sequence[UsageEvent]) -> Iterator[Entry]:
    """Gaps in much the same words are one. An empty search that would now find something is closed."""
    clusters: list[tuple[set[str], list[UsageEvent]]] = []
    for gap in gaps:
        own = similarity.stems(gap.subject) or {gap.subject}
        cluster = next((events for stems, events in clusters if similarity.overlap(own, stems) >= 0.5), None)
        clusters.append((own, [gap])) if cluster is None else cluster.append(gap)
    for stems, events in sorted(clusters, key=lambda cluster: -len(cluster[1])):
        hits = engine.rank(index, query.parse_query(events[0].subject), engine.Filters(), 1)
        if not hits or any(event.kind == "gap" for event in events):
            notes = list(dict.fromkeys(event.subject for event in events))
            nearest = hits[0].page.name if hits and similarity.coverage(stems, hits[0].page) >= 0.5 else None
            yield {"key": f"write {' '.join(sorted(stems))}", "notes": notes, "count": len(events), "nearest": nearest}


def _to_link(concepts: Mapping[str, IndexEntry], reads: Sequence[UsageEvent], unreviewed: set[int]) -> list[Entry]:
    sessions: dict[str, dict[str, int]] = defaultdict(dict)
    for event in (event for event in reads if event.subject in concepts):
        sessions[event.session][event.subject] = event.number
    together: Counter[tuple[str, str]] = Counter()
    fresh: set[tuple[str, str]] = set()
    for read in (read for read in sessions.values() if len(read) <= _WIDEST_SESSION):
        together.update(pairs := list(combinations(sorted(read), 2)))
        fresh.update(pair for pair in pairs if max(read[path] for path in pair) in unreviewed)
    return [
        {"key": f"link {first} {second}", "paths": [first, second], "sessions": count}
        for (first, second), count in together.most_common()
        if count >= SESSIONS_FOR_A_LINK
        and (first, second) in fresh
        and second not in concepts[first].links
        and first not in concepts[second].links
    ]


def _to_promote(concepts: Mapping[str, IndexEntry], reads: Sequence[UsageEvent], unreviewed: set[int]) -> list[Entry]:
    fresh = {event.subject for event in reads if event.number in unreviewed}
    return [
        {
            "key": f"promote {path} {concepts[path].priority}",
            "path": path,
            "priority": concepts[path].priority,
            "reads": count,
        }
        for path, count in Counter(event.subject for event in reads).most_common()
        if count >= READS_FOR_A_PROMOTION
        and path in fresh
        and path in concepts
        and concepts[path].priority >= LOW_PRIORITY
    ]


def _cold(project: Project, concepts: Mapping[str, IndexEntry], reads: Sequence[UsageEvent]) -> list[IndexEntry]:
    """Never read, though it is not new and enough was read while it was there. What always loads is never cold."""
    if len(reads) < READS_FOR_A_VERDICT:
        return []
    latest = min(sorted(event.at for event in reads)[-READS_FOR_A_VERDICT], clock.format_utc(clock.now() - NEW_FOR))
    times = queries.arrival_times(
        project.git, project.paths.bundle_in_repo, project.paths.bundle_to_repo(layout.UPDATES)
    )
    arrived = {
        path[len(project.paths.project_in_repo) :]: clock.format_utc(datetime.fromtimestamp(time, UTC))
        for path, time in times.items()
    }
    read = {event.subject for event in reads}
    return [
        page
        for path, page in concepts.items()
        if path not in read
        and path in arrived
        and max(arrived[path], page.at) <= latest
        and not keys.loads_always(project.config, path, page.always)
    ]


def _cold_entry(page: IndexEntry) -> Entry:
    advice = "retire" if page.priority == 5 else "demote"
    return {
        "key": f"{advice} {page.path}",
        "path": page.path,
        "priority": page.priority,
        "advice": advice,
    }


def describe(name: str, entry: Entry) -> str:
    if name == "write":
        nearest = f"; see whether {entry['nearest']} answers it" if entry["nearest"] else ""
        return f"{' / '.join(entry['notes'])} ({text.plural(entry['count'], 'time')}{nearest})"
    if name == "link":
        return f"{' and '.join(entry['paths'])} (read together in {entry['sessions']} sessions)"
    detail = f", read {entry['reads']} times" if name == "promote" else f": {entry['advice']}" if name == "cold" else ""
    return f"{entry['path']} (priority {entry['priority']}{detail})"


def plan_items(project: Project, report: Mapping[str, Any]) -> list[Item]:
    return list(_items(project, {name: report[name][:_PER_GROUP] for name in ("write", "link", "promote", "cold")}))


def _items(project: Project, report: Mapping[str, Any]) -> Iterator[Item]:
    tree, taken = project.disk(), set[str]()
    for entry in report["write"]:
        title = text.one_line(entry["notes"][0], 100)
        path = f"wanted/{text.slug(title) or text.digest(title.encode())[:8]}.md"
        if not tree.has(path) and path not in taken:
            taken.add(path)
            generated = {"by": f"okf-reflect/{VERSION}", "at": clock.format_utc(clock.now())}
            body = "This is not written yet. It was looked for as:\n\n" + "".join(
                f"- {escape_markdown(note)}\n" for note in entry["notes"]
            )
            data = kinds.render_document(
                {"type": "Note", "title": title, "status": "draft", "generated": generated}, body
            )
            yield Item(
                "write",
                describe("write", entry),
                BundlePath(path),
                text=data.decode().rstrip("\n"),
                key=entry["key"],
            )
    for entry in report["link"]:
        source, target = map(project.paths.as_seen_from_bundle, entry["paths"])
        title = pages.read(target, tree.read(target) or b"", "0.2", "").label
        line = f"\nSee also [{escape_markdown(title)}]({links.relative(source, target)})."
        if project.paths.is_editable(source):
            yield Item("add", describe("link", entry), source, text=line, key=entry["key"])
    for name, entry in ((group, entry) for group in ("promote", "cold") for entry in report[group]):
        field, value = "x-okf-priority", keys.DEFAULT_PRIORITY - 1 if name == "promote" else entry["priority"] + 1
        if entry.get("advice") == "retire":
            field, value = "status", "deprecated"
        reason = describe(name, entry) + (", never read" if name == "cold" else "")
        if project.paths.is_editable(path := project.paths.as_seen_from_bundle(entry["path"])):
            yield from _setting(tree.read(path) or b"", field, value, Item("change", reason, path, key=entry["key"]))


def _shared(first: list[str], second: list[str]) -> int:
    """How many lines the two start with in common."""
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _setting(data: bytes, field: str, value: object, item: Item) -> Iterator[Item]:
    """The change of whole lines that sets a field.

    Nothing, for a file without frontmatter that can be edited safely.
    """
    try:
        before, after = (text.decode(side).split("\n") for side in (data, edits.set_field(data, (field,), value)))
    except ParseError:
        return
    if before[0].strip() == "---":
        start = _shared(before, after)
        kept = _shared(before[:start:-1], after[:start:-1])
        old, new = ("\n".join(side[start : len(side) - kept]) for side in (before, after))
        yield Item(item.verb, item.reason, item.path, quoted=old, text=new, line=start + 1, key=item.key)
