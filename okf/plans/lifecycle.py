"""Making a plan, answering it, and checking afterwards that no fact went missing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from okf.authoring import allocate
from okf.drift import approved_removals, lost_facts
from okf.drift.lost_facts import Loss
from okf.editing.changeset import ChangeSet
from okf.errors import OkfError, Refusal
from okf.path_types import BundlePath
from okf.plans import preview, render, storage
from okf.plans.items import Item
from okf.plans.storage import Plan
from okf.project import local_state
from okf.project.model import Project
from okf.util import clock, files, text
from okf.util.files import relative_to_cwd
from okf.util.text import one_line

# After this long, what differs from a plan's starting point is mostly other work.
RECENT = timedelta(days=1)
_RANGE = r"[0-9]{1,9}(?: ?- ?[0-9]{1,9})?"


class NewPlan(NamedTuple):
    # None where every item had been rejected before.
    plan: Plan | None
    rejected_before: int
    losses: Sequence[Loss] = ()
    # What the last plan's check was still reporting, and the new one will not.
    unresolved: Sequence[Loss] = ()


class ApplyResult(NamedTuple):
    applied: Sequence[int]
    rejected: Sequence[int]
    # Left out because their lines had changed, and so not held against them.
    outdated: Sequence[int]
    changes: ChangeSet


def create(
    project: Project,
    title: str,
    items: Sequence[Item],
    *,
    cwd: Path | None = None,
    replacing: bool = False,
    rejected_too: bool = False,
) -> NewPlan:
    """Make a plan and save it for review. The items' paths start at the bundle, unless a user typed them in `cwd`."""
    changes, pinned = ChangeSet(project), {}
    for number, item in enumerate(items, 1):
        try:
            pinned[number] = preview.resolve_item(project, changes.tree, item, cwd or project.bundle_dir)
        except OkfError as error:
            raise type(error)(f"item {number}: {error.message}", error.fix) from None
    rejected = set() if rejected_too else storage.rejected_keys(project)
    kept = {number: item for number, item in pinned.items() if item.fingerprint not in rejected}
    outcome = preview.compute(changes, kept)
    if not kept:
        return NewPlan(None, len(items))
    texts = _texts(project)
    edited = {project.paths.as_seen_from_bundle(write.path): write.after for write in changes.writes}
    before = {path: texts[path] for path in edited if path in texts}
    after = {
        path: lost_facts.comparable_text(data)
        for path, data in edited.items()
        if data is not None and path.endswith(".md")
    }
    losses = lost_facts.find_losses(before, after, set(outcome.removed), outcome.moves)
    plan = Plan(title, clock.format_utc(clock.now()), _branch(project), list(kept.values()))
    with storage.lock(project):
        if not replacing:
            require_none_pending(project)
        unresolved = _unresolved(project)
        storage.drop(project)
        approved_removals.forget_undone(project, texts)
        storage.save_baseline(project, texts)
        files.write(storage.markdown_file(project), render.render_plan(project, plan, losses))
        storage.save(project, plan)
    return NewPlan(plan, len(items) - len(kept), losses, unresolved)


def _unresolved(project: Project) -> list[Loss]:
    try:
        return find_losses(project) if is_recent(project) else []
    except OkfError:
        return []


def require_none_pending(project: Project) -> None:
    if (plan := storage.load(project)) and plan.status == storage.PENDING:
        message = (
            f"a plan with {render.summarize(plan.items)} is waiting in "
            f"{relative_to_cwd(storage.markdown_file(project))}"
        )
        raise Refusal(message, "Answer it with `okf plan apply REPLY`, or drop it with `okf plan discard`.")


def require_plan(project: Project, *, pending: bool = False) -> Plan:
    plan = storage.load(project)
    if plan is None or (pending and plan.status != storage.PENDING):
        raise Refusal(
            "there is no plan" if plan is None else "the plan has been answered",
            "Make one with `okf plan new --from FILE`.",
        )
    return plan


def apply(project: Project, reply: str, *, dry_run: bool = False) -> ApplyResult:
    require_plan(project, pending=True)  # Before the lock, which would leave a folder behind.
    with storage.lock(project), allocate.lock(project, dry_run=dry_run):
        plan, changes = require_plan(project, pending=True), ChangeSet(project)
        tree = changes.tree
        items, chosen = dict(enumerate(plan.items, 1)), parse_reply(reply, len(plan.items))
        outdated = {number for number, item in items.items() if preview.has_changed(project, tree, item)}
        if refused := chosen & outdated:
            places = text.join_some(
                list(
                    dict.fromkeys(
                        project.display_path(items[number].to if tree.has(items[number].to) else items[number].path)
                        for number in sorted(refused)
                    )
                )
            )
            rest = (
                f"Apply the others with `okf plan apply {format_numbers(chosen - outdated)}`, or "
                if chosen - outdated
                else ""
            )
            fix = f"{rest or 'Now '}make the plan again with --replace. Nothing was changed."
            raise Refusal(
                f"item {format_numbers(refused)} no longer fits: {places} changed since the plan was made", fix
            )
        outcome = preview.compute(changes, {number: items[number] for number in sorted(chosen)}, numbered=True)
        rejected, now = sorted(items.keys() - chosen - outdated), clock.format_utc(clock.now())
        if not dry_run:
            changes.commit()
            allocate.mark_taken(project, outcome.numbers)
            approved_removals.add(project, outcome.removed)
            storage.save_answers(project, map(items.__getitem__, chosen), map(items.__getitem__, rejected))
            storage.save(project, replace(plan, status=storage.APPLIED, at=now, moves=outcome.moves))
    return ApplyResult(sorted(chosen), rejected, sorted(outdated), changes)


def discard(project: Project) -> bool:
    """Unlike the answer `no`, this holds nothing against the items."""
    if not local_state.plan_folder(project).exists():
        return False
    with storage.lock(project):
        return storage.drop(project)


def find_losses(project: Project) -> list[Loss]:
    """What the bundle has lost since the plan was made, by the plan or in any other way."""
    plan = require_plan(project)
    return lost_facts.find_losses(
        storage.load_baseline(project), _texts(project), approved_removals.load(project), plan.moves
    )


def is_recent(project: Project) -> bool:
    plan = storage.load(project)
    return bool(plan and plan.branch == _branch(project) and plan.at >= clock.format_utc(clock.now() - RECENT))


def _branch(project: Project) -> str:
    return project.git.branch if project.repository else ""


def _texts(project: Project) -> Mapping[BundlePath, str]:
    tree, is_left_out = project.disk(), project.exclusion_filter()
    paths = (
        path for path in tree.paths() if project.paths.is_page(path) and not is_left_out(project.paths.to_project(path))
    )
    return {path: lost_facts.comparable_text(tree.read(path)) for path in paths}


def parse_reply(reply: str, count: int) -> set[int]:
    """The numbers of the approved items. An answer that is not plainly one of the four forms approves nothing."""
    said, everything = " ".join(reply.lower().split()), set(range(1, count + 1))
    if said in ("ok", "no"):
        return everything if said == "ok" else set()
    match = re.fullmatch(rf"(not )?({_RANGE}(?: ?, ?{_RANGE})*)", said)
    fix = "Answer ok, no, some numbers such as 1,3-4, or not and some numbers. Nothing was changed."
    if not match:
        raise OkfError(f"{one_line(reply, 80)!r} is not an answer to a plan", fix)
    named: set[int] = set()
    for part in match[2].split(","):
        first, last = int(part.partition("-")[0]), int(part.rpartition("-")[2])
        if not 1 <= first <= last <= count:
            raise OkfError(f"{part.strip()} is not among the items, which are 1 to {count}", fix)
        named.update(range(first, last + 1))
    return everything - named if match[1] else named


def format_numbers(numbers: set[int]) -> str:
    """The shortest answer that approves these."""
    starts, ends = (sorted(n for n in numbers if n + step not in numbers) for step in (-1, 1))
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)) or "no"
