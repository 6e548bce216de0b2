"""The precision and recall of the rule-based extractor, on model-labelled exchanges."""

import argparse
import json
from pathlib import Path

from okf.learning import heuristics, lessons
from okf.learning.transcripts import Exchange
from okf.project.config import Config

SETS = ("tuning", "held-out")


def measure(name: str) -> list[tuple[dict, str]]:
    """Each exchange, with the kind that would be proposed for it."""
    outcomes = []
    for line in (Path(__file__).parent / "exchanges" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        exchange = Exchange("", "", "conversation", entry["assistant"], entry["user"])
        found = lessons.keep_grounded(heuristics.extract(lessons.DECISIONS, exchange), exchange)
        outcomes.append((entry, next((f.kind for f in found if f.confidence >= Config().promotion[f.kind][1]), "none")))
    return outcomes


def counts(outcomes: list[tuple[dict, str]]) -> tuple[int, int, int]:
    """Right proposals, all proposals, and all that there was to find. The wrong kind counts as wrong."""
    proposed = [(entry, kind) for entry, kind in outcomes if kind != "none"]
    return (
        sum(entry["label"] == kind for entry, kind in proposed),
        len(proposed),
        sum(e["label"] != "none" for e, _ in outcomes),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, action="append")
    parser.add_argument("--errors", action="store_true", help="list what it got wrong")
    options = parser.parse_args()
    for name in options.set or SETS:
        right, proposed, wanted = counts(outcomes := measure(name))
        print(f"{name}: precision {right} of {proposed}, recall {right} of {wanted}")
        for entry, kind in outcomes if options.errors else ():
            if kind != entry["label"]:
                print(f"    {kind}, not {entry['label']}: {entry['user']!r}")
