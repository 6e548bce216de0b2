"""Work out from the usage log what should be written, linked, ranked higher or let go, for `okf reflect`.

The report has five groups of suggestions. `reflect_plan` turns them into a plan.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import combinations
from typing import Any

from okf.concepts import keys
from okf.git import queries
from okf.learning.answer_keys import gap_key
from okf.plans import storage
from okf.project import layout
from okf.project.model import Project
from okf.recall import usage
from okf.recall.usage import UsageEvent
from okf.search import database, engine, indexing, pages, query, similarity
from okf.search.database import Database
from okf.search.pages import IndexEntry
from okf.util import clock, text

# Fewer reads than this say nothing about what is not read.
READS_FOR_A_VERDICT = 30
NEW_FOR = timedelta(days=30)
SESSIONS_FOR_A_LINK = 2
READS_FOR_A_PROMOTION = 3
# Priorities run from 1, the highest, to 5.
FOUNDATIONAL = 2
LOW_PRIORITY = 4
_LOWEST_PRIORITY = 5
# A session that read more concepts than this was browsing, and says nothing about what belongs together.
_WIDEST_SESSION = 25
# The share of their words that two gaps must have in common to be one.
_SAME_GAP = 0.5
# The share of a gap's words that a page must have to be named as a possible answer.
_NEAR_ANSWER = 0.5

# One entry of a group, as `reflect --format json` prints it, plus the `key` under which its answer is remembered.
Suggestion = dict[str, Any]


def reflect(project: Project) -> dict[str, Any]:
    """Return the number of `reads`, and the unanswered suggestions by group. Paths start at the project.

    This also notes how much of the log the report covers, for `--mark-reviewed`.
    """
    logged = usage.read_events(project, usage.READS)
    gaps = usage.unreviewed_events(project, usage.GAPS)
    reads = [event for event in logged if event.kind == "read"]
    unreviewed = {event.number for event in usage.unreviewed_events(project, usage.READS)}

    def look_up(index: Database) -> tuple[list[IndexEntry], list[Suggestion]]:
        return database.entries_where(index, "kind = 'concept' ORDER BY key"), list(_suggest_writing(index, gaps))

    indexed, to_write = indexing.with_index(project, look_up)
    concepts: dict[str, IndexEntry] = {
        entry.path: entry
        for entry in indexed
        if project.paths.to_bundle(entry.path) is not None
        and not entry.is_deprecated
        and entry.status != pages.BROKEN_FRONTMATTER
    }
    cold = _cold_concepts(project, concepts, reads)
    groups = {
        "write": to_write,
        "link": _suggest_links(concepts, reads, unreviewed),
        "promote": _suggest_promotions(concepts, reads, unreviewed),
        "cold": [_suggest_letting_go(concept) for concept in cold if concept.priority > FOUNDATIONAL],
        "keep": [
            {"key": f"keep {concept.path}", "path": concept.path, "priority": concept.priority}
            for concept in cold
            if concept.priority <= FOUNDATIONAL
        ],
    }
    answered = storage.answered_keys(project)
    last_shown = {
        usage.READS: logged[-1].number if logged else 0,
        usage.GAPS: gaps[-1].number if gaps else usage.last_reviewed_number(project, usage.GAPS),
    }
    usage.mark_shown(project, last_shown)
    report: dict[str, Any] = {"reads": len(reads)}
    for group, suggestions in groups.items():
        report[group] = [suggestion for suggestion in suggestions if suggestion["key"] not in answered]
    return report


def describe(group: str, suggestion: Suggestion) -> str:
    """Return a suggestion as one line for the user."""
    if group == "write":
        nearest = f"; see whether {suggestion['nearest']} answers it" if suggestion["nearest"] else ""
        return f"{' / '.join(suggestion['notes'])} ({text.plural(suggestion['count'], 'time')}{nearest})"
    if group == "link":
        return f"{' and '.join(suggestion['paths'])} (read together in {suggestion['sessions']} sessions)"
    detail = f"priority {suggestion['priority']}"
    if group == "promote":
        detail += f", read {suggestion['reads']} times"
    elif group == "cold":
        detail += f": {suggestion['advice']}"
    return f"{suggestion['path']} ({detail})"


def _suggest_writing(index: Database, gaps: Sequence[UsageEvent]) -> Iterator[Suggestion]:
    """Suggest a concept for each cluster of gaps. A gap is a note from `okf gap`, or a search that found nothing."""
    for stems, events in _cluster_gaps(gaps):
        subject = events[0].subject
        hits = engine.rank(index, query.parse_query(subject), engine.Filters(), limit=1)
        is_only_searches = all(event.kind != "gap" for event in events)
        if hits and is_only_searches:
            continue  # The search would find something now.
        is_near = bool(hits) and similarity.coverage(stems, hits[0].page) >= _NEAR_ANSWER
        yield {
            "key": gap_key(subject),
            "notes": list(dict.fromkeys(event.subject for event in events)),
            "count": len(events),
            "nearest": hits[0].page.name if is_near else None,
        }


def _cluster_gaps(gaps: Sequence[UsageEvent]) -> list[tuple[set[str], list[UsageEvent]]]:
    """Group gaps in much the same words, largest group first. Each group comes with the stems of its first gap."""
    clusters: list[tuple[set[str], list[UsageEvent]]] = []
    for gap in gaps:
        stems = similarity.stems(gap.subject) or {gap.subject}
        for cluster_stems, events in clusters:
            if similarity.overlap(stems, cluster_stems) >= _SAME_GAP:
                events.append(gap)
                break
        else:
            clusters.append((stems, [gap]))
    return sorted(clusters, key=lambda cluster: -len(cluster[1]))


def _suggest_links(
    concepts: Mapping[str, IndexEntry], reads: Sequence[UsageEvent], unreviewed: set[int]
) -> list[Suggestion]:
    """Suggest a link between unlinked concepts that several sessions read together, one of them since the review."""
    # By session and path: the number of the last event that read the concept.
    last_reads: dict[str, dict[str, int]] = defaultdict(dict)
    for event in reads:
        if event.subject in concepts:
            last_reads[event.session][event.subject] = event.number
    session_counts: Counter[tuple[str, str]] = Counter()
    unreviewed_pairs = set()
    for last_read in last_reads.values():
        if len(last_read) > _WIDEST_SESSION:
            continue
        for first, second in combinations(sorted(last_read), 2):
            session_counts[first, second] += 1
            if max(last_read[first], last_read[second]) in unreviewed:
                unreviewed_pairs.add((first, second))
    return [
        {"key": f"link {first} {second}", "paths": [first, second], "sessions": count}
        for (first, second), count in session_counts.most_common()
        if count >= SESSIONS_FOR_A_LINK
        and (first, second) in unreviewed_pairs
        and second not in concepts[first].links
        and first not in concepts[second].links
    ]


def _suggest_promotions(
    concepts: Mapping[str, IndexEntry], reads: Sequence[UsageEvent], unreviewed: set[int]
) -> list[Suggestion]:
    """Suggest a higher priority for low-ranked concepts that were read often, at least once since the review."""
    read_since_review = {event.subject for event in reads if event.number in unreviewed}
    suggestions = []
    for path, count in Counter(event.subject for event in reads).most_common():
        if count >= READS_FOR_A_PROMOTION and path in read_since_review and path in concepts:
            priority = concepts[path].priority
            if priority >= LOW_PRIORITY:
                key = f"promote {path} {priority}"
                suggestions.append({"key": key, "path": path, "priority": priority, "reads": count})
    return suggestions


def _cold_concepts(
    project: Project, concepts: Mapping[str, IndexEntry], reads: Sequence[UsageEvent]
) -> list[IndexEntry]:
    """Return the concepts that were never read, though they are not new and enough was read while they were there.

    A concept that always loads is never cold, and neither is one that is not committed.
    """
    if len(reads) < READS_FOR_A_VERDICT:
        return []
    enough_reads_since = sorted(event.at for event in reads)[-READS_FOR_A_VERDICT]
    cutoff = min(enough_reads_since, clock.format_utc(clock.now() - NEW_FOR))
    paths = project.paths
    arrival_times = queries.arrival_times(project.git, paths.bundle_in_repo, paths.bundle_to_repo(layout.UPDATES))
    read_paths = {event.subject for event in reads}
    cold = []
    for concept in concepts.values():
        arrival_time = arrival_times.get(paths.to_repo(concept.path))
        if arrival_time is None or concept.path in read_paths:
            continue
        arrived_at = clock.format_utc(datetime.fromtimestamp(arrival_time, UTC))
        is_old = max(arrived_at, concept.at) <= cutoff
        if is_old and not keys.loads_always(project.config, concept.path, concept.always):
            cold.append(concept)
    return cold


def _suggest_letting_go(concept: IndexEntry) -> Suggestion:
    advice = "retire" if concept.priority == _LOWEST_PRIORITY else "demote"
    return {"key": f"{advice} {concept.path}", "path": concept.path, "priority": concept.priority, "advice": advice}
