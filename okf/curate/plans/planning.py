"""Making a plan, answering it, and checking afterwards that no fact went missing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from okf import clock, files, text
from okf.actions import editing, move, numbering
from okf.actions.editing import Edited
from okf.curate.plans import effects, page, replies, store
from okf.curate.plans.items import Item
from okf.curate.plans.store import Plan
from okf.errors import OkfError, Refusal
from okf.knowledge import facts, plan_state
from okf.knowledge.facts import Loss
from okf.ledger import layout
from okf.project import Project, relative_to_here

# After this long, what differs from a plan's starting point is mostly other work.
RECENT = timedelta(days=1)


class Made(NamedTuple):
    # None where every item had been rejected before.
    plan: Plan | None
    rejected_before: int
    losses: Sequence[Loss] = ()
    # What the last plan's check was still reporting, and the new one will not.
    unresolved: Sequence[Loss] = ()


class Answered(NamedTuple):
    applied: Sequence[int]
    rejected: Sequence[int]
    # Left out because their lines had changed, and so not held against them.
    outdated: Sequence[int]
    edited: Edited


def new(
    project: Project, title: str, items: Sequence[Item], *, replacing: bool = False, rejected_too: bool = False
) -> Made:
    tree, pinned = project.disk(), {}
    for number, item in enumerate(items, 1):
        try:
            pinned[number] = effects.pinned(project, tree, item)
        except OkfError as error:
            raise type(error)(f"item {number}: {error.message}", error.fix) from None
    rejected = set() if rejected_too else store.rejected(project)
    kept = {number: item for number, item in pinned.items() if item.fingerprint not in rejected}
    outcome = effects.of(project, tree, kept)
    if not kept:
        return Made(None, len(items))
    texts = _texts(project)
    after = {
        path: facts.decoded(data) for path, data in outcome.after.items() if data is not None and path.endswith(".md")
    }
    losses = facts.losses(
        {path: texts[path] for path in outcome.after if path in texts}, after, set(outcome.removed), outcome.moves
    )
    plan = Plan(title, clock.stamp(clock.now()), _branch(project), list(kept.values()))
    with store.locked(project):
        if not replacing:
            require_none_pending(project)
        unresolved = _unresolved(project)
        store.drop(project)
        plan_state.forget_undone(project, texts)
        store.save_baseline(project, texts)
        files.write(store.page(project), page.rendered(project, plan, losses))
        store.save(project, plan)
    return Made(plan, len(items) - len(kept), losses, unresolved)


def _unresolved(project: Project) -> list[Loss]:
    try:
        return check(project) if is_recent(project) else []
    except OkfError:
        return []


def require_none_pending(project: Project) -> None:
    if (plan := store.load(project)) and plan.status == store.PENDING:
        message = f"a plan with {page.summary(plan.items)} is waiting in {relative_to_here(store.page(project))}"
        raise Refusal(message, "Answer it with `okf plan apply REPLY`, or drop it with `okf plan discard`.")


def current(project: Project, *, pending: bool = False) -> Plan:
    plan = store.load(project)
    if plan is None or (pending and plan.status != store.PENDING):
        raise Refusal(
            "there is no plan" if plan is None else "the plan has been answered",
            "Make one with `okf plan new --from FILE`.",
        )
    return plan


def apply(project: Project, reply: str, *, dry_run: bool = False) -> Answered:
    current(project, pending=True)  # Before the lock, which would leave a folder behind.
    with store.locked(project), numbering.locked(project, dry_run=dry_run):
        plan, tree = current(project, pending=True), project.disk()
        items, chosen = dict(enumerate(plan.items, 1)), replies.chosen(reply, len(plan.items))
        outdated = {number for number, item in items.items() if effects.has_changed(project, tree, item)}
        if refused := chosen & outdated:
            places = text.some(
                list(
                    dict.fromkeys(
                        project.shown(items[number].to if tree.has(items[number].to) else items[number].path)
                        for number in sorted(refused)
                    )
                )
            )
            rest = (
                f"Apply the others with `okf plan apply {replies.written(chosen - outdated)}`, or "
                if chosen - outdated
                else ""
            )
            fix = f"{rest or 'Now '}make the plan again with --replace. Nothing was changed."
            raise Refusal(
                f"item {replies.written(refused)} no longer fits: {places} changed since the plan was made", fix
            )
        outcome = effects.of(project, tree, {number: items[number] for number in sorted(chosen)}, numbered=True)
        with move.keeping_modes(project, {} if dry_run else outcome.moves):
            edited = editing.write(project, outcome.before, outcome.after, outcome.notices, dry_run=dry_run)
        rejected, now = sorted(items.keys() - chosen - outdated), clock.stamp(clock.now())
        if not dry_run:
            numbering.note_taken(project, outcome.numbers)
            plan_state.remember_removals(project, outcome.removed)
            store.remember_answers(project, map(items.__getitem__, chosen), map(items.__getitem__, rejected))
            store.save(project, replace(plan, status=store.APPLIED, at=now, moves=outcome.moves))
    return Answered(sorted(chosen), rejected, sorted(outdated), edited)


def discard(project: Project) -> bool:
    """Unlike the answer `no`, this holds nothing against the items."""
    if not plan_state.folder(project).exists():
        return False
    with store.locked(project):
        return store.drop(project)


def check(project: Project) -> list[Loss]:
    """What the bundle has lost since the plan was made, by the plan or in any other way."""
    plan = current(project)
    return facts.losses(store.baseline(project), _texts(project), plan_state.approved_removals(project), plan.moves)


def is_recent(project: Project) -> bool:
    plan = store.load(project)
    return bool(plan and plan.branch == _branch(project) and plan.at >= clock.stamp(clock.now() - RECENT))


def _branch(project: Project) -> str:
    return project.git.branch if project.repository else ""


def _texts(project: Project) -> Mapping[str, str]:
    tree, is_left_out, prefix = project.disk(), project.left_out(), project.config.bundle_prefix
    paths = (path for path in tree.paths() if layout.is_page(project, path) and not is_left_out(prefix + path))
    return {path: facts.decoded(tree.read(path)) for path in paths}
