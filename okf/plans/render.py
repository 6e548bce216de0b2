"""`plan.md`: every item of a plan, numbered and whole."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from okf.bundle import links
from okf.bundle.markdown.outline import code_fence, escape_markdown
from okf.drift.lost_facts import Loss
from okf.path_types import BundlePath
from okf.plans import storage
from okf.plans.items import VERBS, Item
from okf.project.model import Project
from okf.util import text


def count_verbs(items: Sequence[Item]) -> dict[str, int]:
    found = Counter(item.verb for item in items)
    return {verb: found[verb] for verb in VERBS if found[verb]}


def summarize(items: Sequence[Item]) -> str:
    return f"{text.plural(len(items), 'item')}: " + ", ".join(
        f"{number} {verb}" for verb, number in count_verbs(items).items()
    )


def render_plan(project: Project, plan: storage.Plan, losses: Sequence[Loss]) -> bytes:
    answer = "Answer with `okf plan apply ok`, or with `no`, `1,3-4` or `not 5-12`. Editing this file changes nothing."
    parts = [f"# {escape_markdown(plan.title or 'Plan')}", f"{summarize(plan.items)}. {answer}"]
    for number, item in enumerate(plan.items, 1):
        parts += _item(project, number, item)
    if losses:
        lines = (f"- {_place(project, loss.path, loss.line)} {escape_markdown(loss.describe())}" for loss in losses)
        parts += ["## Facts that applying all of it would lose", "\n".join(lines)]
    return ("\n\n".join(parts) + "\n").encode(errors="replace")


def _item(project: Project, number: int, item: Item) -> Iterator[str]:
    tree, prefix = project.disk(), project.paths.bundle_in_project
    present = (tree.read(item.path) or b"").decode(errors="replace") if item.verb != "move" else ""
    line = item.line or (max(len(present.splitlines()), 1) if item.verb == "add" else 1)
    target = f" to {escape_markdown(prefix + item.to)}" if item.to else ""
    yield f"## {number}. {item.verb} {_place(project, item.path, line)}{target}"
    yield escape_markdown(f"Reason: {item.reason}")
    old = item.quoted if item.is_about_lines else text.normalize(present).rstrip("\n")
    signed = [(" " if item.verb == "add" else "-", old), ("+", item.text)]
    if content := "".join(f"{sign} {line}\n" for sign, part in signed if part for line in part.split("\n")):
        yield code_fence("diff", text.escape_controls(content))


def _place(project: Project, path: BundlePath, line: int) -> str:
    target = Path(os.path.relpath(project.bundle_dir / path, storage.markdown_file(project).parent)).as_posix()
    return f"[{escape_markdown(project.paths.to_project(path))}:{line}]({links.relative('', target)}#L{line})"
