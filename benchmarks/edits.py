"""Measure how each editing command grows: CPU time and peak memory at a usual size, and at ten times that.

Each row enlarges one dimension of a project and keeps the others small. Its growth is what the larger project adds to
the time on the smallest one, over what the usual project adds: 10 is linear, and 100 is quadratic. The exit status is 1
if a row grows faster than its input. Needs Linux or macOS.
"""

import argparse
import compileall
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import okf

FACTOR = 10
# Twice linear, which leaves room for noise and for sorting.
WORST_GROWTH = 20
# A row can also pass that by a single step, as when long frontmatter goes to the slower YAML reader. So it is measured
# again at half the larger size, from which linear growth is 2 and quadratic growth is 4.
WORST_DOUBLING = 3
# A smaller difference between two runs is noise.
RESOLUTION_SECONDS = 0.1
# A command is stopped here, and its row fails.
LIMIT_SECONDS = 15


class Shape(NamedTuple):
    """The size of a project in each dimension. The defaults are the smallest project."""

    files: int = 2
    # Each with a concept and an index file.
    folders: int = 1
    # In one file.
    links: int = 3
    # In one file's frontmatter.
    entries: int = 1
    # The characters in one line.
    line: int = 100
    # The megabytes of one asset.
    asset: int = 0
    depth: int = 1


USUAL = Shape(files=150, folders=30, links=300, entries=100, line=30_000, asset=10, depth=10)
DECISION = "decisions/ADR-001-first.md"


def write(path: Path, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")


def concept(body: str, fields: str = "", kind: str = "Note") -> str:
    return f"---\ntype: {kind}\ntitle: A title\ndescription: What it says.\n{fields}---\n\n{body}\n"


def busy_body(shape: Shape, target: str) -> str:
    """Return a body with the shape's links and its long line, all of which lead to `target`."""
    phrase = f"As ADR-001 says, see [this]({target}). "
    links = "".join(f"* [Link {number}]({target})\n" for number in range(shape.links))
    return f"{phrase * (shape.line // len(phrase))}\n\n{links}"


def busy_fields(shape: Shape, target: str) -> str:
    return "sources:\n" + "".join(f"  - resource: {target}#s{number}\n" for number in range(shape.entries))


def fill(bundle: Path, shape: Shape) -> None:
    """Write the files that every command starts from. Most of them link to the decision, and to their neighbour."""
    cited = f"[ADR-001](/{DECISION})"
    fields = busy_fields(shape, "../area/hub.md")
    write(bundle / DECISION, concept(busy_body(shape, "../area/hub.md"), f"x-okf-id: ADR-001\n{fields}", "Decision"))
    write(bundle / "area/hub.md", concept(busy_body(shape, f"../{DECISION}"), busy_fields(shape, f"../{DECISION}")))
    for number in range(shape.files):
        body = f"See {cited} and [the next](n{(number + 1) % shape.files}.md). " + "Some words. " * 80
        write(bundle / f"area/n{number}.md", concept(body))
    for number in range(shape.folders):
        write(bundle / f"area/f{number}/listed.md", concept(cited))
        write(bundle / f"area/f{number}/unlisted.md", concept(cited))
        write(bundle / f"area/f{number}/index.md", "* [Listed](listed.md) - What it says.\n")
    for level in range(shape.depth):
        write(bundle / f"area/{'d/' * (level + 1)}page.md", concept(f"[Up]({'../' * (level + 1)}hub.md) {cited}"))
    with open(bundle / "area/film.mp4", "wb") as asset:
        asset.truncate(shape.asset << 20)


def nothing(bundle: Path, shape: Shape) -> None:
    pass


def dead_entries(bundle: Path, shape: Shape) -> None:
    entries = (f"* [Gone](gone{number}.md) - It was here.\n" for number in range(shape.files + shape.links))
    write(bundle / "area/index.md", f"{busy_body(shape, 'hub.md')}\n{''.join(entries)}")


def faults(bundle: Path, shape: Shape) -> None:
    """Give each dimension something for `--fix` to repair."""
    dates = "verified:\n" + "  - { by: human:a, at: 2026/01/02 }\n" * shape.entries
    write(bundle / "area/faulty.md", concept(busy_body(shape, "HUB.md"), dates))
    parts = "".join(f"# Part {number}\n\n[Next](#prat-{number})\n\n" for number in range(shape.links // 3))
    write(bundle / "area/parts.md", concept(parts))
    for number in range(shape.files):
        write(bundle / f"area/n{number}.md", concept(f"[Hub](Hub.md) [Gone](m{number}.md)", "status: Draft\n"))


def old_concepts(bundle: Path, shape: Shape) -> None:
    """Write concepts as OKF 0.1 had them, with paths that only the bundle's root explains."""
    fields = "timestamp: 2026-01-02T03:04:05Z\n"
    numbers = range(1, shape.links // 3 + 1)
    claims = "".join(f"A claim [{number}].\n" for number in numbers) + "A claim [1]. " * (shape.line // 13)
    citations = "".join(f"[{number}] [Page](https://example.com/{number})\n" for number in numbers)
    body = f"{claims}\n\n# Citations\n\n{citations}"
    write(bundle / "area/old.md", concept(body, fields + busy_fields(shape, "area/hub.md")))
    for number in range(shape.files):
        body = "A claim [1].\n\n# Citations\n\n[1] https://example.com"
        write(bundle / f"area/n{number}.md", concept(body, f"{fields}resource: area/hub.md\n"))


def numbered(bundle: Path, shape: Shape) -> None:
    """Write as many decisions and pitfalls as the shape has files, with an index file for each kind."""
    for kind, prefix in (("Decision", "ADR"), ("Pitfall", "PF")):
        folder = bundle / f"{kind.lower()}s"
        write(folder / "index.md", busy_body(shape, "../area/hub.md"))
        for number in range(2, shape.files // 2 + 2):
            write(folder / f"{prefix}-{number:03}-old.md", concept("Text.", kind=kind))


def plan_input(bundle: Path, shape: Shape) -> None:
    """Propose a move for a fifth of the files, a change for another fifth, and moves of the large things."""
    moves = [f"area/n{number}.md" for number in range(0, shape.files, 5)]
    items = [{"verb": "move", "path": path, "to": "moved/"} for path in (*moves, "area/hub.md", "area/film.mp4")]
    items += [{"verb": "move", "path": "area/d", "to": "deep"}]
    items += [{"verb": "add", "path": f"area/n{number}.md", "text": "More."} for number in range(1, shape.files, 5)]
    write(bundle.parent / "edits.json", json.dumps({"items": [{**item, "reason": "Tidier"} for item in items]}))


def waiting_plan(bundle: Path, shape: Shape) -> None:
    plan_input(bundle, shape)
    run("okf plan new --from edits.json", bundle.parent)


def decision_records(bundle: Path, shape: Shape) -> None:
    folder = bundle.parent / "docs/adr"
    fields = "".join(f"key{number}: value\n" for number in range(shape.entries))
    write(folder / ("d/" * shape.depth) / "0002-busy.md", f"---\n{fields}---\n# Busy\n\n{busy_body(shape, '../a.md')}")
    for number in range(3, shape.files + 3):
        body = f"# {number}. Next\n\n## Status\n\nAccepted\n\n## Decision\n\nAs [before]({number - 1:04}-next.md).\n"
        write(folder / f"{number:04}-next.md", body)


class Command(NamedTuple):
    name: str
    line: str
    # Adds what this command needs to the bundle.
    prepare: Callable[[Path, Shape], None] = nothing
    dimensions: tuple[str, ...] = Shape._fields


ONE_FILE = ("files", "links", "entries", "line")
COMMANDS = [
    Command("mv a folder", "okf mv area deeper/area"),
    Command("mv a concept", f"okf mv {DECISION} moved/", dimensions=ONE_FILE),
    Command("index", "okf index", dead_entries),
    Command("verify", "okf verify area/hub.md --by human:a", dimensions=ONE_FILE),
    Command("validate --fix", "okf validate --fix", faults),
    Command("migrate", "okf migrate --okf-version 0.3", old_concepts),
    Command("decision add", "okf decision add --title T --decision D --rationale R --supersedes ADR-001", numbered),
    Command("pitfall add", "okf pitfall add --title T --issue I --resolution R", numbered, ("files", "links", "line")),
    Command("deprecate", "okf decision deprecate ADR-001 --reason Gone", dimensions=ONE_FILE),
    Command("renumber", "okf decision renumber ADR-001"),
    Command("plan new", "okf plan new --from edits.json", plan_input),
    Command("plan apply", "okf plan apply ok", waiting_plan),
    Command("import", "okf import adr docs/adr", decision_records, (*ONE_FILE, "depth")),
]


class Cost(NamedTuple):
    # With the processes that it started.
    seconds: float
    # Of the largest process.
    megabytes: float


def limit_cpu() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (LIMIT_SECONDS, LIMIT_SECONDS + 5))


def run(line: str, folder: Path) -> Cost:
    """Run a command and return its cost. Failure ends the benchmark, since a refusal would look fast."""
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(
            shlex.split(line), cwd=folder, stdin=subprocess.DEVNULL, stdout=said, stderr=said, preexec_fn=limit_cpu
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        said.seek(0)
        output = said.read().decode(errors="replace")
    # Validation also fails because these edits come with no record.
    accepted = (0, 1) if line.startswith("okf validate") else (0,)
    if process.returncode not in (*accepted, -signal.SIGXCPU):
        sys.exit(f"{line} failed:\n{output[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))


def measure(command: Command, shape: Shape, empty_project: Path) -> Cost:
    project = shutil.copytree(empty_project, empty_project.with_name("project"))
    fill(project / "knowledge", shape)
    command.prepare(project / "knowledge", shape)
    cost = run(command.line, project)
    shutil.rmtree(project)
    return cost


def growth_between(smaller: Cost, larger: Cost, floor: float) -> float:
    """Return the ratio of two times, less the `floor` seconds that the smallest project takes."""
    return max(larger.seconds - floor, 0) / max(smaller.seconds - floor, RESOLUTION_SECONDS)


def was_stopped(cost: Cost) -> bool:
    return cost.seconds >= LIMIT_SECONDS - RESOLUTION_SECONDS


def new_project(scratch: Path) -> Path:
    """Start a project with its own home and Git settings."""
    write(scratch / "gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
    os.environ |= {"GIT_CONFIG_GLOBAL": f"{scratch}/gitconfig", "GIT_CONFIG_NOSYSTEM": "1"}
    os.environ |= {
        "OKF_HOME": f"{scratch}/home",
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    }
    project = scratch / "empty"
    project.mkdir()
    for line in ("git init -q -b main", "okf init --no-hooks", "git add -A", "git commit -qm Start"):
        run(line, project)
    return project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help='only the rows with this in their name, such as "index, files"')
    parser.add_argument("--scale", type=int, default=1, help="multiply the usual sizes by this")
    options = parser.parse_args()
    compileall.compile_dir(Path(okf.__file__).parent, quiet=1)
    too_fast = []
    print("| Command, dimension | Usual size | CPU seconds | Peak MB | Growth |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        project = new_project(Path(scratch).resolve())
        for command in COMMANDS:
            rows = {name: f"{command.name}, {name}" for name in command.dimensions}
            rows = {dimension: row for dimension, row in rows.items() if options.only in row}
            if not rows:
                continue
            floor = measure(command, Shape(), project).seconds
            for dimension, row in rows.items():
                size = getattr(USUAL, dimension) * options.scale
                usual, large = (measure(command, Shape(**{dimension: n}), project) for n in (size, size * FACTOR))
                growth = growth_between(usual, large, floor)
                seconds = f"{usual.seconds:.2f} → {large.seconds:.2f}"
                memory = f"{usual.megabytes:.0f} → {large.megabytes:.0f}"
                print(f"| {row} | {size:,} | {seconds} | {memory} | {growth:.1f} |", flush=True)
                if was_stopped(large) or large.megabytes > usual.megabytes * FACTOR:
                    too_fast.append(row)
                elif growth > WORST_GROWTH:
                    half = measure(command, Shape(**{dimension: size * FACTOR // 2}), project)
                    # The first figure may also have come from a busy moment.
                    large = min(large, measure(command, Shape(**{dimension: size * FACTOR}), project))
                    doubling = growth_between(half, large, floor)
                    print(f"| {row}, last doubling | | {half.seconds:.2f} → {large.seconds:.2f} | | {doubling:.1f} |")
                    if doubling > WORST_DOUBLING:
                        too_fast.append(row)
    if too_fast:
        sys.exit(f"These grow faster than their input: {'; '.join(too_fast)}")


if __name__ == "__main__":
    main()
