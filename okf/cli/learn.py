"""`okf learn` and `okf reflect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from okf.cli import base, output, plan
from okf.errors import Notice, OkfError
from okf.learning import reflect, run, state
from okf.learning.lessons import LEARNERS
from okf.plans import lifecycle
from okf.project.discovery import open_bundle
from okf.project.model import Project
from okf.recall import usage
from okf.setup.agents import claude
from okf.util.text import one_line, plural

_GROUPS = {
    "write": "Concepts to write",
    "link": "Links to add",
    "promote": "Read often, but ranked low",
    "cold": "Cold: demote or retire",
    "keep": "Cold, but foundational: keep",
}


@base.command("learn", "okf learn decisions --git main")
@click.argument("name", metavar="[decisions|workflows]", type=click.Choice(list(LEARNERS)), required=False)
@click.option(
    "--transcript",
    "transcripts",
    metavar="FILE",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="From Claude Code or Codex, or plain JSON Lines.",
)
@click.option("--git", "revisions", metavar="RANGE", help="Read these commits' messages.")
@click.option("--enable", is_flag=True, help="Also run after each Claude Code session, in this clone.")
@click.option("--disable", is_flag=True, help="Stop doing that.")
@click.option(
    "--status", "wants_status", is_flag=True, help="Show the settings, the queue, and what is not proposed yet."
)
@click.option(
    "--background", is_flag=True, help="Run as the agent's hook does: silently, and only what is enabled and due."
)
@base.json_option
def learn_command(
    name: str | None,
    transcripts: tuple[Path, ...],
    revisions: str | None,
    enable: bool,
    disable: bool,
    wants_status: bool,
    background: bool,
    as_json: bool,
) -> None:
    """Propose what to remember from transcripts and history.

    The decisions learner finds decisions and pitfalls, and the workflows learner finds repeated steps. Without a name,
    both run. The result is a plan: nothing is written to the bundle until you apply it.
    """
    if sum(map(bool, (transcripts or revisions, enable, disable, wants_status, background))) > 1:
        raise click.UsageError("give input, or one of --enable, --disable, --status and --background")
    project, learners = open_bundle(Path.cwd()), [LEARNERS[name]] if name else list(LEARNERS.values())
    if background:
        run.run_in_background(project, learners)
    elif enable or disable or wants_status:
        for learner in learners if not wants_status else ():
            state.set_enabled(project, learner, on=enable)
        report = {learner.name: run.status(project, learner) for learner in learners}
        output.echo_json(report) if as_json else output.echo(
            "\n".join(line for entry in report.items() for line in _status_lines(*entry))
        )
        output.echo_notices(claude.check_learning_hook(project) if enable else ())
    else:
        outcome = run.run_by_hand(project, learners, transcripts, revisions)
        _report(project, outcome, as_json=as_json, had_input=bool(transcripts or revisions))


def _report(project: Project, outcome: run.LearningResult, *, as_json: bool, had_input: bool) -> None:
    if as_json:
        output.echo_json({"read": outcome.read, "found": outcome.found, "plan": plan.as_data(project, outcome.made)})
    else:
        for name, read in outcome.read.items():
            output.echo_err(f"{name}: read {plural(read, 'new input')}, found {outcome.found[name]}")
        if outcome.made.plan or not (outcome.notices or outcome.failures):
            plan.report(project, outcome.made, as_json=False)
    output.echo_notices(outcome.notices)
    if not outcome.made.plan and any(outcome.found.values()):
        output.echo_hint("`okf learn --status` shows what is not proposed yet.")
    elif not (had_input or outcome.made.plan or any(outcome.read.values()) or outcome.failures):
        output.echo_hint("Give it something to read, with --transcript FILE or --git RANGE.")
    if outcome.failures:
        output.echo_notices(dict.fromkeys(outcome.failures), prefix="okf: error: ")
        raise click.exceptions.Exit(OkfError.exit_status)


def _status_lines(name: str, status: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{name}: {'enabled' if status['enabled'] else 'disabled'} in the background, with the "
        f"{status['backend']} back end"
    )
    yield (
        f"    {status['sessions']} of {plural(status['batch'], 'session')} for a batch; "
        f"{plural(status['pending'], 'input')} pending"
    )
    calls = (
        f"; {status['calls_this_month']} of {status['monthly_calls']} calls this month"
        if status["backend"] != "rules"
        else ""
    )
    yield f"    {status['runs_today']} of {status['daily_runs']} runs today{calls}; log: {status['log']}"
    for entry in status["observations"]:
        state = "in the waiting plan" if entry["proposed"] else f"{entry['days']} of {plural(entry['needed'], 'day')}"
        yield f"    {entry['kind']}: {one_line(entry['title'])} ({state}, confidence {entry['confidence']:.2f})"


@base.command("reflect", "okf reflect --plan")
@click.option("--plan", "wants_plan", is_flag=True, help="Also turn the report into a plan.")
@click.option("--mark-reviewed", is_flag=True, help="Mark what the last report showed as reviewed, and nothing newer.")
@base.json_option
def reflect_command(wants_plan: bool, mark_reviewed: bool, as_json: bool) -> None:
    """Say what to write, link, promote or retire, from what was read.

    It goes by this clone's usage log and gaps.
    """
    project = open_bundle(Path.cwd())
    if project.git and mark_reviewed and not wants_plan and usage.was_shown(project):
        usage.mark_reviewed(project)
        left = len(usage.unreviewed_events(project, usage.GAPS))
        output.echo_json({"pending_gaps": left}) if as_json else output.echo(
            f"Marked as reviewed; {plural(left, 'newer gap')} pending."
        )
        return
    if wants_plan:
        lifecycle.require_none_pending(project)
    report = reflect.reflect(project)
    items = reflect.plan_items(project, report) if wants_plan else []
    made = lifecycle.create(project, "From the usage log", items) if items else lifecycle.NewPlan(None, 0)
    if as_json:
        groups = {
            name: [{key: value for key, value in e.items() if key != "key"} for e in report[name]] for name in _GROUPS
        }
        output.echo_json(
            {"reads": report["reads"], **groups, **({"plan": plan.as_data(project, made)} if wants_plan else {})}
        )
    else:
        output.echo("\n".join(_report_lines(report)))
        if wants_plan:
            plan.report(project, made, as_json=False)
    if not usage.is_on(project):
        output.echo_notices([Notice("the usage log is switched off, so nothing new is logged")])
    if mark_reviewed:
        usage.mark_reviewed(project)
    elif any(report[name] for name in ("write", "link", "promote")):
        output.echo_hint("When you have dealt with this, run `okf reflect --mark-reviewed`.")


def _report_lines(report: dict[str, Any]) -> Iterator[str]:
    for name, title in _GROUPS.items():
        if report[name]:
            yield f"{title}:"
            yield from (f"    {one_line(reflect.describe(name, entry))}" for entry in report[name])
    if not any(report[name] for name in _GROUPS):
        yield "There is nothing to suggest."
    if report["reads"] < reflect.READS_FOR_A_VERDICT:
        yield f"With {plural(report['reads'], 'read')} logged, it is too early to say what goes unread."
