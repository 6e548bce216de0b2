"""Measure how often search, and grep, put the right document in the top three. Needs the public sample bundles."""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from okf.project.discovery import open_bundle
from okf.recall import search
from okf.search import engine, indexing, query

SETS = ("tuning", "held-out")


def with_okf(bundle: Path, question: str) -> list[str]:
    project = open_bundle(bundle)
    results, _ = search.search_project(project, question, engine.Filters(), 3)
    return [project.paths.as_seen_from_bundle(result["path"]) for result in results]


def grep(bundle: Path, *options: str) -> dict[str, int]:
    """Count the matching lines in each file that okf would search."""
    project = open_bundle(bundle)
    command = ["grep", "-rciF", "--include=*.md", *options, "."]
    output = subprocess.run(command, cwd=bundle, capture_output=True, text=True).stdout
    counts = {}
    for line in sorted(output.splitlines()):
        path, _, count = line.removeprefix("./").rpartition(":")
        if count != "0" and indexing.is_searched(project, project.paths.to_project(path)):
            counts[path] = int(count)
    return counts


def with_grep_as_typed(bundle: Path, question: str) -> list[str]:
    return [path for path, _ in Counter(grep(bundle, "-e", question)).most_common(3)]


def with_grep_by_word(bundle: Path, question: str) -> list[str]:
    """Rank files by distinct words, and then by matching lines. Common words are left out, as okf leaves them out."""
    terms = [word for word in dict.fromkeys(re.findall(r"[\w.-]*\w", question.lower())) if word not in query.COMMON]
    counts_by_term = [grep(bundle, "-e", term) for term in terms]
    paths = sorted({path for counts in counts_by_term for path in counts})

    def score(path: str) -> tuple[int, int]:
        line_counts = [counts[path] for counts in counts_by_term if path in counts]
        return len(line_counts), sum(line_counts)

    return sorted(paths, key=score, reverse=True)[:3]


def measure(samples: Path, name: str, method) -> list[tuple[dict, list[str]]]:
    """Return each question of a set, with the top three paths that `method` gives."""
    lines = (Path(__file__).parent / "questions" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(samples, Path(scratch) / "samples")).resolve()
        return [(entry, method(copy / entry["bundle"], entry["question"])) for entry in map(json.loads, lines)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--set", choices=SETS, action="append")
    parser.add_argument("--misses", action="store_true", help="list what okf missed")
    options = parser.parse_args()
    for name in options.set or SETS:
        for method in (with_okf, with_grep_by_word, with_grep_as_typed):
            outcomes = measure(options.samples, name, method)
            missed = [(entry, top) for entry, top in outcomes if not set(top) & set(entry["answers"])]
            found = len(outcomes) - len(missed)
            first = sum(bool(top) and top[0] in entry["answers"] for entry, top in outcomes)
            print(f"{name}, {method.__name__}: {found} of {len(outcomes)} in the top three, {first} first")
            if options.misses and method is with_okf:
                for entry, top in missed:
                    print(f"    {entry['question']}\n        wanted {entry['answers']}\n        got {top}")


if __name__ == "__main__":
    main()
