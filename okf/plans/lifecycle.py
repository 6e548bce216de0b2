"""Make a plan, apply the items that the user approves, and check afterwards that no fact went missing.

A working tree has one plan at a time. The text of every page is saved with it as a baseline, and `find_losses` compares
the bundle with that baseline until the plan is discarded or replaced.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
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
from okf.plans import matching, preview, render, storage
from okf.plans.items import Item
from okf.plans.preview import Preview
from okf.plans.replies import format_numbers, parse_reply
from okf.plans.storage import Plan
from okf.project import local_state
from okf.project.model import Project
from okf.util import clock, files, text

# After this long, what differs from a plan's baseline is mostly other work.
RECENT = timedelta(days=1)


class NewPlan(NamedTuple):
    # None where every item had been rejected before.
    plan: Plan | None
    # How many items were left out for that reason.
    rejected_before: int
    # The facts that applying every item would lose.
    losses: Sequence[Loss] = ()
    # The losses that the last plan's check was still reporting, and the new plan's will not.
    unresolved: Sequence[Loss] = ()


class ApplyResult(NamedTuple):
    """The numbers of the plan's items, by what became of them, and the edits."""

    applied: Sequence[int]
    rejected: Sequence[int]
    # Not approved, but not remembered as rejected either, since their lines had changed.
    outdated: Sequence[int]
    changes: ChangeSet
    # For `losses_after`: the text of each page as it was left, by its place before any move.
    pages: Mapping[BundlePath, str]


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
    changes = ChangeSet(project)
    resolved = {}
    for number, item in enumerate(items, 1):
        try:
            resolved[number] = matching.resolve_item(project, changes.tree, item, cwd or project.bundle_dir)
        except OkfError as error:
            raise type(error)(f"item {number}: {error.message}", error.fix) from None
    rejected = set() if rejected_too else storage.rejected_keys(project)
    kept = {number: item for number, item in resolved.items() if item.fingerprint not in rejected}
    if not kept:
        return NewPlan(None, rejected_before=len(items))
    outcome = preview.compute(changes, kept)
    baseline = _page_texts(project)
    losses = _predict_losses(outcome, baseline)
    plan = Plan(title, at=clock.format_utc(clock.now()), branch=_branch(project), items=list(kept.values()))
    with storage.lock(project):
        if not replacing:
            require_none_pending(project)
        unresolved = _losses_of_last_plan(project)
        storage.drop(project)
        approved_removals.forget_undone(project, baseline)
        storage.save_baseline(project, baseline)
        files.write(storage.markdown_file(project), render.render_plan(project, plan, losses))
        storage.save(project, plan)
    return NewPlan(plan, rejected_before=len(items) - len(kept), losses=losses, unresolved=unresolved)


def _predict_losses(outcome: Preview, baseline: Mapping[BundlePath, str]) -> list[Loss]:
    """List the facts that committing the previewed edits would lose."""
    return lost_facts.find_losses(baseline, _with_edits(baseline, outcome), set(outcome.removed), outcome.moves)


def _with_edits(pages: Mapping[BundlePath, str], outcome: Preview) -> dict[BundlePath, str]:
    """Return the text of each page after the previewed edits, but still at its place before any move."""
    edited = dict(pages)
    for write in outcome.text_edits:
        path = outcome.changes.project.paths.as_seen_from_bundle(write.path)
        if write.after is None:
            edited.pop(path, None)
        else:
            edited[path] = lost_facts.comparable_text(write.after)
    return edited


def _losses_of_last_plan(project: Project) -> list[Loss]:
    try:
        return find_losses(project) if is_recent(project) else []
    except OkfError:  # A damaged plan must not stop the plan that replaces it.
        return []


def require_none_pending(project: Project) -> None:
    """Refuse if a plan is waiting for an answer."""
    plan = storage.load(project)
    if plan and plan.status == storage.PENDING:
        path = files.relative_to_cwd(storage.markdown_file(project))
        raise Refusal(
            f"a plan with {render.summarize(plan.items)} is waiting in {path}",
            "Answer it with `okf plan apply REPLY`, or drop it with `okf plan discard`.",
        )


def require_plan(project: Project, *, pending: bool = False) -> Plan:
    """Return the plan. Refuse if there is none, or with `pending` if it has been answered."""
    plan = storage.load(project)
    fix = "Make one with `okf plan new --from FILE`."
    if plan is None:
        raise Refusal("there is no plan", fix)
    if pending and plan.status != storage.PENDING:
        raise Refusal("the plan has been answered", fix)
    return plan


def apply(project: Project, reply: str, *, dry_run: bool = False) -> ApplyResult:
    """Apply the items that `reply` approves, all of them or none, and remember the others as rejected."""
    require_plan(project, pending=True)  # Before the lock, which would leave a folder behind.
    with storage.lock(project), allocate.lock(project, dry_run=dry_run):
        plan = require_plan(project, pending=True)
        items = dict(enumerate(plan.items, 1))
        approved = parse_reply(reply, len(items))
        changes = ChangeSet(project)
        outdated = {number for number, item in items.items() if matching.has_changed(project, changes.tree, item)}
        if approved & outdated:
            raise _outdated_refusal(changes, items, approved, outdated)
        to_apply = {number: items[number] for number in sorted(approved)}
        rejected = sorted(items.keys() - approved - outdated)
        outcome = preview.compute(changes, to_apply, numbered=True)
        pages = _with_edits(_page_texts(project), outcome)
        if not dry_run:
            answered = replace(plan, status=storage.APPLIED, at=clock.format_utc(clock.now()), moves=outcome.moves)
            # In one transaction with the edits, so that no kill lets them be applied twice.
            changes.commit(storage.as_state(project, answered))
            allocate.mark_taken(project, outcome.numbers)
            approved_removals.add(project, outcome.removed)
            storage.save_answers(project, to_apply.values(), [items[number] for number in rejected])
    return ApplyResult(sorted(approved), rejected, sorted(outdated), changes, pages)


def losses_after(project: Project, result: ApplyResult) -> list[Loss]:
    """Like `find_losses`, just after `apply`. It is quick however many pages moved."""
    baseline, moves = storage.load_baseline(project), require_plan(project).moves
    return lost_facts.find_losses(baseline, result.pages, approved_removals.load(project), moves)


def _outdated_refusal(changes: ChangeSet, items: Mapping[int, Item], approved: set[int], outdated: set[int]) -> Refusal:
    """Return the error for approved items whose files have changed. It offers the reply that applies the rest."""
    refused = approved & outdated
    paths = []
    for number in sorted(refused):
        item = items[number]
        # A move no longer fits either because its target has appeared or because its source has gone.
        paths.append(changes.project.display_path(item.to if changes.tree.has(item.to) else item.path))
    changed = text.join_some(list(dict.fromkeys(paths)))
    rest = approved - outdated
    lead = f"Apply the others with `okf plan apply {format_numbers(rest)}`, or" if rest else "Now"
    return Refusal(
        f"item {format_numbers(refused)} no longer fits: {changed} changed since the plan was made",
        f"{lead} make the plan again with --replace. Nothing was changed.",
    )


def discard(project: Project) -> bool:
    """Drop the plan, and return whether there was one. Unlike the answer `no`, this rejects none of its items."""
    if not local_state.plan_folder(project).exists():
        return False
    with storage.lock(project):
        return storage.drop(project)


def find_losses(project: Project) -> list[Loss]:
    """List the facts that the bundle has lost since the plan was made, by the plan or in any other way."""
    plan = require_plan(project)
    baseline = storage.load_baseline(project)
    return lost_facts.find_losses(baseline, _page_texts(project), approved_removals.load(project), plan.moves)


def is_recent(project: Project) -> bool:
    """Tell whether there is a plan from this branch that was made or answered within `RECENT`."""
    plan = storage.load(project)
    return bool(plan and plan.branch == _branch(project) and plan.at >= clock.format_utc(clock.now() - RECENT))


def _branch(project: Project) -> str:
    return project.git.branch if project.repository else ""


def _page_texts(project: Project) -> Mapping[BundlePath, str]:
    """Read the Markdown that people write from the disk, leaving out files that are excluded or ignored."""
    tree = project.disk()
    is_left_out = project.exclusion_filter()
    texts = {}
    for path in tree.paths():
        if project.paths.is_page(path) and not is_left_out(project.paths.to_project(path)):
            with suppress(PermissionError):
                texts[path] = lost_facts.comparable_text(tree.read(path))
    return texts
