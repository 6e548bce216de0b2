"""Render `plan.md`, the page on which a person reviews a plan: each item with its number, reason and full diff."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from okf.bundle import links
from okf.bundle.markdown.writer import code_fence, escape_markdown
from okf.drift.lost_facts import Loss
from okf.path_types import BundlePath
from okf.plans import storage
from okf.plans.items import VERBS, Item
from okf.project.model import Project
from okf.trees import Tree
from okf.util import text


def count_verbs(items: Sequence[Item]) -> dict[str, int]:
    """Count the items by verb, in the order of `VERBS`, leaving out verbs that no item has."""
    counts = Counter(item.verb for item in items)
    return {verb: counts[verb] for verb in VERBS if counts[verb]}


def summarize(items: Sequence[Item]) -> str:
    """Return a line such as `3 items: 1 write, 2 add`."""
    counts = ", ".join(f"{count} {verb}" for verb, count in count_verbs(items).items())
    return f"{text.plural(len(items), 'item')}: {counts}"


def render_plan(project: Project, plan: storage.Plan, losses: Sequence[Loss]) -> bytes:
    answer = "Answer with `okf plan apply ok`, or with `no`, `1,3-4` or `not 5-12`. Editing this file changes nothing."
    parts = [f"# {escape_markdown(plan.title or 'Plan')}", f"{summarize(plan.items)}. {answer}"]
    tree = project.disk()
    for number, item in enumerate(plan.items, 1):
        parts += _render_item(project, tree, number, item)
    if losses:
        lines = (
            f"- {_link_to_line(project, loss.path, loss.line)} {escape_markdown(loss.describe())}" for loss in losses
        )
        parts += ["## Facts that applying all of it would lose", "\n".join(lines)]
    return ("\n\n".join(parts) + "\n").encode(errors="replace")


def _render_item(project: Project, tree: Tree, number: int, item: Item) -> Iterator[str]:
    """Yield the Markdown blocks of one item: its heading, its reason and any diff."""
    current = "" if item.verb == "move" else (tree.read(item.path) or b"").decode(errors="replace")
    if item.line:
        line = item.line
    elif item.verb == "add":
        line = max(len(current.splitlines()), 1)
    else:
        line = 1
    target = f" to {escape_markdown(project.paths.to_project(item.to))}" if item.to else ""
    yield f"## {number}. {item.verb} {_link_to_line(project, item.path, line)}{target}"
    yield escape_markdown(f"Reason: {item.reason}")
    old = item.quoted if item.is_about_lines else text.normalize(current).rstrip("\n")
    # The lines that an `add` quotes stay, so they are shown as context.
    if diff := _diff_lines(" " if item.verb == "add" else "-", old) + _diff_lines("+", item.text):
        yield code_fence("diff", text.escape_controls(diff))


def _diff_lines(sign: str, content: str) -> str:
    return "".join(f"{sign} {line}\n" for line in content.split("\n")) if content else ""


def _link_to_line(project: Project, path: BundlePath, line: int) -> str:
    """Return a Markdown link that leads from `plan.md` to a line of a file in the bundle."""
    target = Path(os.path.relpath(project.bundle_dir / path, storage.markdown_file(project).parent)).as_posix()
    return f"[{escape_markdown(project.paths.to_project(path))}:{line}]({links.relative('', target)}#L{line})"
