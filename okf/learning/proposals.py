"""From findings to observations, and from observations that have been seen enough to the items of a plan."""

from collections.abc import Sequence

from okf import limits
from okf.bundle.markdown.outline import escape_markdown
from okf.hub import queries
from okf.learning.lessons import DECISION, INSIGHT, PITFALL, WORKFLOWS, Lesson
from okf.learning.settings import RULES
from okf.learning.state import LearnerState, Observation, Sighting
from okf.learning.transcripts import Exchange
from okf.plans.items import Item
from okf.project.model import Project
from okf.search import engine, indexing, query, similarity
from okf.search.database import Database
from okf.util import clock, text
from okf.version import VERSION

# The share of their words that two findings must have in common to be one observation.
_SAME = 0.5
# The share of an observation's words that one passage of the bundle must have to be saying it already.
_SAID = 0.7
_QUOTES_SHOWN = 5


def observe(memory: LearnerState, finding: Lesson, exchange: Exchange, backend: str) -> bool:
    """False if this exchange has been counted before, as when another back end reads it again."""
    if any(sighting.exchange == exchange.id for entry in memory.observations for sighting in entry.sightings):
        return False
    sighting = Sighting(exchange.id, exchange.day, exchange.source, finding.quote.strip(), finding.confidence)
    own = _stems(finding)
    alike = (entry for entry in memory.observations if similarity.overlap(own, _stems(entry.finding)) >= _SAME)
    if same := next(alike, None):
        same.sightings = [*same.sightings[-99:], sighting]
    else:
        key = f"learn {text.digest(' '.join(sorted(own)).encode())[:20]}"
        memory.observations.append(
            Observation(key, finding, [sighting], backend, exchange.assistant.rpartition("\n\n")[2][-400:])
        )
    return True


def prune(memory: LearnerState, answered: set[str]) -> None:
    """The oldest that never came to anything go first. Those that were answered keep their like from being proposed."""
    excess = len(memory.observations) - limits.OBSERVATIONS
    oldest = sorted(memory.observations, key=lambda entry: (entry.key in answered, entry.sightings[-1].day))[
        : max(excess, 0)
    ]
    memory.observations = [entry for entry in memory.observations if entry not in oldest]


def progress(project: Project, observation: Observation) -> tuple[int, int]:
    """The days on which it was seen with enough confidence, and how many it needs."""
    needed, confidence = project.config.promotion.get(observation.finding.kind, project.config.promotion[DECISION])
    return len({sighting.day for sighting in observation.sightings if sighting.confidence >= confidence}), needed


def mark_known(project: Project, observations: Sequence[Observation]) -> None:
    """Looked up afresh each time, since what the bundle says depends on the branch."""

    def look_up(index: Database) -> None:
        for entry in observations:
            own = _stems(entry.finding)
            hits = engine.rank(index, query.parse_query(_gist(entry.finding).replace('"', " ")), engine.Filters(), 5)
            entry.known_from = next((hit.page.name for hit in hits if similarity.coverage(own, hit.page) >= _SAID), "")
            elsewhere = (
                queries.insights_elsewhere(project, _gist(entry.finding), 5) if entry.finding.kind == INSIGHT else ()
            )
            entry.known_from = next(
                (name for name, page in elsewhere if similarity.coverage(own, page) >= _SAID), entry.known_from
            )

    if observations:
        indexing.with_index(project, look_up)


def item_for(observation: Observation, taken: set[str]) -> Item:
    """`taken` holds the names of playbooks and insights, and gets this one's."""
    finding, sightings = observation.finding, observation.sightings[-_QUOTES_SHOWN:]
    what, why, instead, context = map(_plain, (finding.what, finding.why, finding.instead, observation.context))
    kind, fields = (
        "playbook",
        {"when": what, "steps": "".join(f"{n}. {_plain(s)}\n" for n, s in enumerate(finding.steps, 1))},
    )
    if finding.kind == DECISION:
        kind, fields = DECISION, {"context": context, "decision": what, "rationale": why}
    elif finding.kind == PITFALL:
        kind, fields = PITFALL, {"issue": what, "impact": why, "resolution": instead}
    else:
        if finding.kind == INSIGHT:
            kind, fields = INSIGHT, {"problem": f"{what} {why}".strip(), "solution": instead}
        name = text.slug(finding.title, 50)
        fields["name"] = name if name not in ("", "index", "log", *taken) else f"{name or kind}-{observation.key[-6:]}"
        taken.add(fields["name"])
    producer = "okf-learn" if observation.backend == RULES else f"okf-learn-{observation.backend}"
    evidence = "\n\n".join(f"In the {s.source}:\n\n> {_plain(s.quote)}" for s in sightings)
    provenance = {
        "generated": {"by": f"{producer}/{VERSION}", "at": clock.format_utc(clock.now())},
        "sources": [{"resource": source} for source in dict.fromkeys(sighting.source for sighting in sightings)],
        "ending": f"# Evidence\n\n{evidence}",
    }
    reason = (
        f"Seen {text.plural(len(observation.sightings), 'time')}, at confidence "
        f"{max(s.confidence for s in sightings):.2f}."
    )
    return Item(
        "write",
        reason,
        kind=kind,
        fields={"title": finding.title[:200], **fields},
        provenance=provenance,
        key=observation.key,
    )


def _plain(words: str) -> str:
    """One line that is text in Markdown. Code spans stay, since they are inert too."""
    parts = text.one_line(words).split("`")
    if len(parts) % 2 == 0 or "" in parts[1:-1]:
        parts = ["`".join(parts)]
    line = "`".join(part if n % 2 else escape_markdown(f".{part}.")[1:-1] for n, part in enumerate(parts))
    return f"\\{line}" if line.startswith(("#", "-", "+", "=")) else line


def _gist(finding: Lesson) -> str:
    if finding.kind in WORKFLOWS.kinds:
        return " ".join(finding.steps)
    return (
        f"{finding.what} {finding.why}"
        if finding.kind == DECISION
        else f"{finding.why or finding.what} {finding.instead}"
    )


def _stems(finding: Lesson) -> set[str]:
    return similarity.stems(_gist(finding))
