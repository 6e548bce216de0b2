"""How often the lost-fact check catches a seeded loss, and how often it cries wolf. It needs the public samples.

The mutations find their targets with their own simple patterns, and share no code with the check.
"""

import argparse
import random
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from okf.drift import lost_facts

BUNDLES = ("memory-bank", "okf/acme_retail", "okf/stackoverflow", "okf/tuika")
DROPPED = {
    "number": r"(?<![\w.^/#-])[0-9]+(?:[.,][0-9]+)*(?![\w/]|\.\w|[.)] )",
    "path": r"(?<![\w/.(:#-])\.?[\w-]+(?:/[\w.-]+)*/[\w-]+\.[a-z]{2,4}\b",
    "code": r"(?<![`\w])`[^`\n]+`(?![`\w])",
    "negation": r"\b(?:[Nn]ot|[Nn]ever) |n't\b",
}
_PROSE = re.compile(r"(?<=\n\n)(?:[A-Za-z][^\n|]*\n)(?:[A-Za-z`(][^\n|]*\n)*(?=\n|\Z)")


def read(folder: Path) -> dict[str, str]:
    return {
        file.relative_to(folder).as_posix(): file.read_text(encoding="utf-8") for file in sorted(folder.rglob("*.md"))
    }


def blanked(source: str) -> str:
    """With frontmatter, fenced code, headings and table headers as spaces, so that offsets hold."""
    exempt = r"\A---\n[\s\S]*?\n---\n|^ *```[\s\S]*?^ *```|^#+ .*|^.*\|.*(?=\n *\|?[ :]*-[-:| ]*$)"
    return re.sub(exempt, lambda match: re.sub(r"[^\n]", " ", match[0]), source, flags=re.MULTILINE)


def rewrapped(source: str, choose: random.Random) -> str:
    def wrap(paragraph: str) -> str:
        wrapped = textwrap.fill(paragraph, choose.choice((40, 60, 72, 500)), break_long_words=False)
        # No editor starts a line with what would turn it into a heading or a fence.
        return paragraph if re.search(r"^(?:#|```|[-=]+$)", wrapped, re.MULTILINE) else wrapped + "\n"

    return _each_paragraph(source, wrap)


def as_lists(source: str, choose: random.Random) -> str:
    def listed(paragraph: str) -> str:
        sentences, is_numbered = (
            re.split(r"(?<=[a-z][.;]) (?=[A-Z])", " ".join(paragraph.split())),
            choose.random() < 0.5,
        )
        return "".join(f"{f'{n}.' if is_numbered else '-'} {sentence}\n" for n, sentence in enumerate(sentences, 1))

    return _each_paragraph(source, listed)


def _each_paragraph(source, change):
    for match in reversed(list(_PROSE.finditer(blanked(source)))):
        source = source[: match.start()] + change(match[0]) + source[match.end() :]
    return source


def drops(files, kind, count, choose, *, rewrap) -> Iterator[tuple[bool, str]]:
    """Whether each dropped thing was reported in its own file."""
    targets = [(path, match) for path, source in files.items() for match in re.finditer(DROPPED[kind], blanked(source))]
    for path, match in choose.sample(targets, min(count, len(targets))):
        after = files[path][: match.start()] + files[path][match.end() :]
        found = lost_facts.find_losses({path: files[path]}, {path: rewrapped(after, choose) if rewrap else after})
        yield bool(found), f"{path}: {match[0]}"


def harmless(files, kind, count, choose) -> Iterator[tuple[bool, str]]:
    """Whether each edit that loses nothing raised an alarm."""
    paths = [path for path, source in files.items() if _PROSE.search(blanked(source))]
    for path in (choose.choice(paths) for _ in range(count)):
        other, source = choose.choice([other for other in files if other != path]), files[path]
        if kind == "paragraph moved":
            match = choose.choice(list(_PROSE.finditer(blanked(source))))
            after = {
                path: source[: match.start()] + source[match.end() :],
                other: rewrapped(f"{files[other]}\n\n{match[0]}", choose),
            }
        elif kind == "file moved":
            after = {f"moved/{path}": source, other: files[other]}
        else:
            after = {path: (rewrapped if kind == "rewrap" else as_lists)(source, choose), other: files[other]}
        found = lost_facts.find_losses({path: source, other: files[other]}, after)
        yield bool(found), f"{path}: {found[:1]}"


def measure(samples: Path, count: int, seed: int) -> dict[str, list[tuple[bool, str]]]:
    """`count` is of each kind in each bundle."""
    choose, results = random.Random(seed), {}
    for files in (read(samples / name) for name in BUNDLES):
        for kind in DROPPED:
            results.setdefault(kind, []).extend(drops(files, kind, count, choose, rewrap=False))
            results.setdefault(f"{kind}, in a rewrapped file", []).extend(
                drops(files, kind, count, choose, rewrap=True)
            )
        for kind in ("rewrap", "prose to list", "paragraph moved", "file moved"):
            results.setdefault(kind, []).extend(harmless(files, kind, count, choose))
    return results


def is_drop(kind: str) -> bool:
    return kind.partition(",")[0] in DROPPED


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for kind, outcomes in measure(options.samples, options.count, options.seed).items():
        print(f"{kind}: {sum(alarm for alarm, _ in outcomes)} of {len(outcomes)} reported")
        for what in [what for alarm, what in outcomes if alarm != is_drop(kind)][:5]:
            print(f"    {what}")
