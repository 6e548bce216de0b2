"""Print a plan that has just been made, for `okf plan new` and the other commands that make one.

A plan is a numbered list of proposed edits. A loss is a fact, such as a number, path or link, that an edit drops.
"""

from collections.abc import Sequence

from okf.cli import output
from okf.drift.lost_facts import Loss
from okf.plans import render, storage
from okf.plans.lifecycle import NewPlan
from okf.project.model import Project
from okf.util.files import relative_to_cwd
from okf.util.text import one_line, plural

_MAX_LOSSES_LISTED = 3


def report_new_plan(project: Project, made: NewPlan, *, as_json: bool) -> None:
    """Print a summary of the plan and where to read it. Warnings and the next step go to standard error."""
    if as_json:
        output.echo_json(new_plan_to_json(project, made))
    elif made.plan:
        output.echo(f"{render.summarize(made.plan.items)}\n{relative_to_cwd(storage.markdown_file(project))}")
    else:
        output.echo("There is nothing to propose.")
    if made.rejected_before:
        output.echo_hint(f"Left out {plural(made.rejected_before, 'item')} that you rejected before.")
    _warn_of_earlier_losses(project, made.unresolved)
    if made.losses:
        output.echo_hint(
            f"Applying all of it would lose facts from {plural(len(made.losses), 'line')}; plan.md lists them."
        )
    if made.plan:
        output.echo_hint(
            "Read it, then run `okf plan apply ok`. In place of `ok`, give `no` to reject it all, "
            "or pick items as in `1,3-4` or `not 5-12`."
        )


def _warn_of_earlier_losses(project: Project, losses: Sequence[Loss]) -> None:
    """Name what the last plan lost and nobody has put back, since the new plan's check will not."""
    for loss in losses[:_MAX_LOSSES_LISTED]:
        path = one_line(project.display_path(loss.path))
        output.echo_err(f"Still lost since the last plan: {path}: {loss.describe()}")
    unlisted = len(losses) - _MAX_LOSSES_LISTED
    if unlisted > 0:
        output.echo_hint(f"{unlisted:,} more are still lost; `okf validate` lists the uncommitted ones.")


def new_plan_to_json(project: Project, made: NewPlan) -> dict[str, object]:
    return {
        "path": relative_to_cwd(storage.markdown_file(project)) if made.plan else None,
        "counts": render.count_verbs(made.plan.items if made.plan else ()),
        "rejected_before": made.rejected_before,
        "losses": losses_to_json(project, made.losses),
    }


def losses_to_json(project: Project, losses: Sequence[Loss]) -> list[dict[str, object]]:
    return [{**loss._asdict(), "path": project.paths.to_project(loss.path)} for loss in losses]
