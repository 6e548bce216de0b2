"""Runs the learners, by hand or in the background, and puts what they have seen enough of into one plan."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from okf.concepts import kinds
from okf.errors import Notice, OkfError, Refusal
from okf.learning import heuristics, lessons, llm, proposals, settings, state
from okf.learning.lessons import DECISIONS, LEARNERS, Learner
from okf.learning.settings import Settings
from okf.learning.state import LearnerState, Observation
from okf.learning.transcripts import Exchange, from_history, from_transcript
from okf.plans import lifecycle, storage
from okf.project import installation, local_state
from okf.project.model import Project
from okf.search import lookup
from okf.util import clock, files, text

SHORTEST_SESSION = 3
_ITEMS_PER_PLAN = 50
# The name under which `doctor` reports a background run that failed.
_BACKGROUND = "learning"


@dataclass
class LearningResult:
    # By learner: how many exchanges it read, and how many findings that gave.
    read: dict[str, int] = field(default_factory=dict)
    found: dict[str, int] = field(default_factory=dict)
    made: lifecycle.NewPlan = field(default_factory=lambda: lifecycle.NewPlan(None, 0))
    notices: list[Notice] = field(default_factory=list)
    failures: list[Notice] = field(default_factory=list)


def run_by_hand(
    project: Project, learners: Sequence[Learner], transcripts: Sequence[Path], revisions: str | None
) -> LearningResult:
    """No switch, batch or daily cap applies. It also takes whatever is queued or pending."""
    outcome, exchanges = LearningResult(), list[Exchange]()
    for file in transcripts:
        found, notices = from_transcript(file)
        exchanges += found
        outcome.notices += notices
    commits = from_history(project, revisions) if revisions is not None else []
    for learner in learners:
        chosen = settings.load(learner)
        with state.lock(project, learner):
            kept = state.load(project, learner)
            _take_queue(project, learner, kept, chosen, outcome)
            state.add_exchanges(kept, [*exchanges, *(commits if learner is DECISIONS else ())], chosen.backend)
            _work(project, learner, kept, chosen, outcome)
    _propose(project, learners, outcome)
    if not outcome.failures:
        local_state.record_hook_failure(project.git, _BACKGROUND, None)
    return outcome


def run_in_background(project: Project, learners: Sequence[Learner]) -> None:
    """Nobody is watching, so what happens goes to each learner's log, and a failure to `doctor`."""
    outcome, today = LearningResult(), clock.format_utc(clock.now())[:10]
    enabled = [learner for learner in learners if state.is_enabled(project, learner)]
    try:
        for learner in enabled:
            chosen = settings.load(learner)
            with state.lock(project, learner):
                kept = state.load(project, learner)
                _take_queue(project, learner, kept, chosen, outcome)
                if kept.sessions < chosen.batch or kept.runs.get(today, 0) >= chosen.daily_runs:
                    cause = "the batch is not full" if kept.sessions < chosen.batch else "today's runs are used up"
                    state.log(project, learner, f"waiting, since {cause}")
                    continue
                kept.runs = {today: kept.runs.get(today, 0) + 1}
                _work(project, learner, kept, chosen, outcome)
        _propose(project, enabled, outcome)
    except (OkfError, OSError) as error:
        outcome.failures.append(Notice(str(error)))
    if outcome.failures or outcome.read:
        local_state.record_hook_failure(
            project.git, _BACKGROUND, outcome.failures[0].message if outcome.failures else None
        )


def after_session(project: Project, transcript: Path) -> None:
    """Queues the transcript and leaves a process behind to read it. The agent gives its hook only a moment."""
    enabled = [learner for learner in LEARNERS.values() if state.is_enabled(project, learner)]
    for learner in enabled:
        state.enqueue(project, learner, transcript)
    if enabled:
        nowhere, command = subprocess.DEVNULL, [str(installation.program_path()), "learn", "--background"]
        environment = {**os.environ, installation.LEARNING: "1"}
        subprocess.Popen(
            command,
            cwd=project.root,
            env=environment,
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
            start_new_session=True,
        )


def status(project: Project, learner: Learner) -> dict[str, Any]:
    kept, chosen, answered = state.load(project, learner), settings.load(learner), storage.answered_keys(project)
    plan = storage.load(project)
    proposed = {item.key for item in plan.items} if plan and plan.status == storage.PENDING else set()
    return {
        "enabled": state.is_enabled(project, learner),
        "backend": chosen.backend,
        "sessions": kept.sessions + len(state.queued_transcripts(project, learner)),
        "batch": chosen.batch,
        "pending": len(kept.pending),
        "runs_today": kept.runs.get(clock.format_utc(clock.now())[:10], 0),
        "daily_runs": chosen.daily_runs,
        "calls_this_month": llm.calls_this_month(),
        "monthly_calls": chosen.monthly_calls,
        "log": str(state.log_file(project, learner)),
        "observations": [
            {
                "kind": entry.finding.kind,
                "title": entry.finding.title,
                "confidence": max(sighting.confidence for sighting in entry.sightings),
                **dict(zip(("days", "needed"), proposals.progress(project, entry), strict=True)),
                "quote": entry.sightings[-1].quote,
                "proposed": entry.key in proposed,
            }
            for entry in kept.observations
            if entry.key not in answered and not entry.known_from
        ],
    }


def _take_queue(
    project: Project, learner: Learner, kept: LearnerState, chosen: Settings, outcome: LearningResult
) -> None:
    """A queued transcript that cannot be read stays queued, unless it is gone."""
    for entry in state.queued_transcripts(project, learner):
        try:
            exchanges = from_transcript(Path(str(files.read_state(entry).get("transcript"))))[0]
        except FileNotFoundError:
            state.log(project, learner, "skipped a transcript that is gone")
            entry.unlink()
            continue
        except (OkfError, OSError) as error:
            state.log(project, learner, f"failed: {error}")
            outcome.failures.append(Notice(f"{error}; to give up on it, delete {entry}"))
            continue
        if len(exchanges) < SHORTEST_SESSION:
            state.log(project, learner, f"skipped a session of {text.plural(len(exchanges), 'user turn')}")
        elif state.add_exchanges(kept, exchanges, chosen.backend):
            kept.sessions += 1
            state.save(project, learner, kept)
        entry.unlink()


def _work(project: Project, learner: Learner, kept: LearnerState, chosen: Settings, outcome: LearningResult) -> None:
    state.save(project, learner, kept)
    read = found = 0
    is_offline = chosen.backend == settings.RULES
    for portion in [list(kept.pending)] if is_offline else list(llm.split_into_calls(kept.pending)):
        others = kept.pending[len(portion) :]
        try:
            claims = (
                [heuristics.extract(learner, e) for e in portion]
                if is_offline
                else llm.extract(learner, chosen, portion)
            )
        except OkfError as error:
            # To the back, so that input which a model always refuses cannot hold up the rest.
            kept.pending = [*others, *portion]
            state.log(project, learner, f"failed: {error.message}")
            outcome.failures.append(Notice(error.message, error.fix))
            break
        for exchange, claimed in zip(portion, claims, strict=True):
            found += sum(
                proposals.observe(kept, f, exchange, chosen.backend) for f in lessons.keep_grounded(claimed, exchange)
            )
        kept.pending, read = others, read + len(portion)
        kept.seen += (f"{chosen.backend} {exchange.id}" for exchange in portion)
        state.save(project, learner, kept)
    kept.sessions = kept.sessions if kept.pending else 0
    proposals.prune(kept, storage.answered_keys(project))
    state.save(project, learner, kept)
    state.log(project, learner, f"read {read} with {chosen.backend}, found {found}")
    outcome.read[learner.name], outcome.found[learner.name] = read, found


def _propose(project: Project, learners: Sequence[Learner], outcome: LearningResult) -> None:
    answered, ready = storage.answered_keys(project), list[Observation]()
    for learner in learners:
        with state.lock(project, learner):
            kept = state.load(project, learner)
            open_ = [entry for entry in kept.observations if entry.key not in answered]
            due = [entry for entry in open_ if (days := proposals.progress(project, entry))[0] >= days[1]]
            proposals.mark_known(project, due)
            if due:
                state.save(project, learner, kept)
        ready += (entry for entry in due if not entry.known_from)
        outcome.notices += (
            Notice(f'"{text.one_line(e.finding.title, 60)}" is already in {e.known_from}')
            for e in due
            if e.known_from and outcome.found.get(learner.name)
        )
    if not ready:
        return
    named = (kinds.PLAYBOOK, kinds.INSIGHT)
    taken = {page.id for kind in named for page in lookup.list_concepts(project, kind)}
    taken |= {Path(path).stem for kind in named for path in project.disk().paths(kind.folder)}
    try:
        lifecycle.require_none_pending(project)
    except Refusal as error:
        outcome.notices.append(Notice(f"{error.message}, so no other was made", f"{error.fix} Then run `okf learn`."))
        return
    outcome.made = lifecycle.create(
        project, "What was learned", [proposals.item_for(e, taken) for e in ready[:_ITEMS_PER_PLAN]]
    )
