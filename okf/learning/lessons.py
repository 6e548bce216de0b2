"""The two learners, and what an extractor can report to them."""

from collections.abc import Sequence
from typing import NamedTuple

from okf.learning.transcripts import CUT, Exchange

DECISION, PITFALL, WORKFLOW, PROCEDURE = "decision", "pitfall", "workflow", "procedure"
# Only a model reports one.
INSIGHT = "insight"
_SHORTEST_QUOTE = 12


class Learner(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    # How many sessions a background run waits for, unless the user says otherwise.
    batch: int


DECISIONS = Learner("decisions", (DECISION, PITFALL, INSIGHT), batch=1)
WORKFLOWS = Learner("workflows", (WORKFLOW, PROCEDURE), batch=3)
LEARNERS = {learner.name: learner for learner in (DECISIONS, WORKFLOWS)}


class Lesson(NamedTuple):
    kind: str
    title: str
    # The user's own words.
    quote: str
    confidence: float
    # What was chosen, what was done wrong, or when the steps apply.
    what: str = ""
    # The reason for a decision, or the harm of a pitfall.
    why: str = ""
    instead: str = ""
    steps: Sequence[str] = ()


def keep_grounded(found: Sequence[Lesson], exchange: Exchange) -> list[Lesson]:
    """Only what the input bears out, and one lesson for one incident."""

    def is_said(words: str, shortest: int = 3) -> bool:
        return (
            len(words.strip()) >= shortest
            and CUT not in words
            and " ".join(words.split()) in " ".join(exchange.user.split())
        )

    def is_complete(finding: Lesson) -> bool:
        if finding.kind in WORKFLOWS.kinds:
            return sum(bool(step.strip()) for step in finding.steps) >= 2
        return bool(finding.what.strip()) and is_said(finding.why if finding.kind == DECISION else finding.instead)

    sound = [
        f
        for f in found
        if f.title.strip() and 0 <= f.confidence <= 1 and is_said(f.quote, _SHORTEST_QUOTE) and is_complete(f)
    ]
    return sorted(sound, key=lambda finding: -finding.confidence)[:1]
