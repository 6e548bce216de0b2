"""Measure the precision and recall of the rule-based extractor, on model-labelled exchanges."""

import argparse
import json
from pathlib import Path

from okf.learning import heuristics, lessons
from okf.learning.transcripts import Exchange
from okf.project.config import Config

SETS = ("tuning", "held-out")


def measure(name: str) -> list[tuple[dict, str]]:
    """Return each exchange of a set, with the kind of lesson that would be proposed for it, or "none"."""
    outcomes = []
    for line in (Path(__file__).parent / "exchanges" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        exchange = Exchange(id="", day="", source="conversation", assistant=entry["assistant"], user=entry["user"])
        found = lessons.keep_grounded(heuristics.extract(lessons.DECISIONS, exchange), exchange)
        outcomes.append((entry, next((lesson.kind for lesson in found if is_confident(lesson)), "none")))
    return outcomes


def is_confident(lesson: lessons.Lesson) -> bool:
    """Tell whether a lesson reaches the default confidence for a proposal."""
    _days, least_confidence = Config().promotion[lesson.kind]
    return lesson.confidence >= least_confidence


def counts(outcomes: list[tuple[dict, str]]) -> tuple[int, int, int]:
    """Count the right proposals, all proposals, and all lessons that there were. The wrong kind counts as wrong."""
    proposed = [(entry, kind) for entry, kind in outcomes if kind != "none"]
    right = sum(entry["label"] == kind for entry, kind in proposed)
    wanted = sum(entry["label"] != "none" for entry, _ in outcomes)
    return right, len(proposed), wanted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, action="append")
    parser.add_argument("--errors", action="store_true", help="list what it got wrong")
    options = parser.parse_args()
    for name in options.set or SETS:
        outcomes = measure(name)
        right, proposed, wanted = counts(outcomes)
        print(f"{name}: precision {right} of {proposed}, recall {right} of {wanted}")
        if options.errors:
            for entry, kind in outcomes:
                if kind != entry["label"]:
                    print(f"    {kind}, not {entry['label']}: {entry['user']!r}")


if __name__ == "__main__":
    main()
