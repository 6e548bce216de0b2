"""`okf plan`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from okf.cli import base, output
from okf.cli.changes import change_lines, changes_to_json
from okf.cli.plan_output import losses_to_json, new_plan_to_json, report_new_plan
from okf.editing.changeset import ChangeSet
from okf.plans import items, lifecycle, storage
from okf.project.discovery import open_bundle
from okf.util.files import relative_to_cwd
from okf.util.text import one_line, plural

_FILES_NAMED = 3
_EXAMPLE = """okf plan new --from - <<'END'
items:
  - {verb: change, path: tokens.md, old: "Tokens last 1 hour.", new: "Tokens last 2 hours.", reason: Raised}
END"""


@base.group("plan", "okf plan new --from edits.yml && okf plan apply 1,3-4")
def plan_command() -> None:
    """Propose edits to the bundle, and apply those that you approve."""


@plan_command.command("new", example=_EXAMPLE)
@click.option("--from", "source", metavar="FILE", required=True, help="JSON or YAML; - is standard input.")
@click.option("--replace", "replacing", is_flag=True, help="Drop a plan that is still waiting.")
@click.option("--rejected", "rejected_too", is_flag=True, help="Also propose what was rejected before.")
@base.json_option
def new(source: str, replacing: bool, rejected_too: bool, as_json: bool) -> None:
    """Make a plan, and write it out as plan.md for review.

    FILE has `items`, each with a `verb`, a `reason` and a `path`. To write a file, give its `text`. To add lines, give
    `text`, and `after` unless they go at the end. To change lines, give `old` and `new`. To remove lines, give `old`;
    without it the file goes. To move, give `to`.

    `old` and `after` quote whole lines. Where those occur twice, `line` says which.
    """
    project = open_bundle(Path.cwd())
    made = lifecycle.create(
        project, *items.read(*base.read_source(source)), cwd=Path.cwd(), replacing=replacing, rejected_too=rejected_too
    )
    report_new_plan(project, made, as_json=as_json)


report = report_new_plan
as_data = new_plan_to_json


@plan_command.command("show", example="okf plan show")
@base.json_option
def show(as_json: bool) -> None:
    """Print the plan."""
    project = open_bundle(Path.cwd())
    plan, prefix = lifecycle.require_plan(project), project.paths.bundle_in_project
    if as_json:
        listed = [
            {
                "number": number,
                "verb": i.verb,
                "reason": i.reason,
                "path": prefix + i.path,
                "line": i.line or None,
                "quoted": i.quoted,
                "text": i.text,
                "to": prefix + i.to if i.to else None,
            }
            for number, i in enumerate(plan.items, 1)
        ]
        output.echo_json(
            {
                "title": plan.title,
                "status": plan.status,
                "path": relative_to_cwd(storage.markdown_file(project)),
                "items": listed,
            }
        )
    else:
        output.echo(storage.markdown_file(project).read_text(encoding="utf-8", errors="replace").rstrip("\n"))
    if plan.status != storage.PENDING:
        output.echo_hint("This plan has been answered.")


@plan_command.command("apply", example="okf plan apply not 5-12")
@click.argument("reply", nargs=-1, required=True, metavar="REPLY")
@base.dry_run_option
@base.json_option
def apply(reply: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Apply the items that you approve, all of them or none.

    REPLY is ok, no, numbers such as 1,3-4, or not and numbers. The other items are remembered as rejected.
    """
    project = open_bundle(Path.cwd())
    answer = lifecycle.apply(project, " ".join(reply), dry_run=dry_run)
    outcome = {"applied": answer.applied, "rejected": answer.rejected, "outdated": answer.outdated}
    if as_json:
        output.echo_json({**outcome, **changes_to_json(answer.changes)})
    else:
        tally = "; ".join(
            f"{name} {lifecycle.format_numbers(set(numbers))}" for name, numbers in outcome.items() if numbers
        )
        lines = change_lines(answer.changes, dry_run) if dry_run else _by_folder(answer.changes)
        output.echo("\n".join([*lines, f"Would have {tally}." if dry_run else f"{tally.capitalize()}."]))
    output.echo_notices(answer.changes.notices, project.root)
    if answer.applied and not dry_run and (losses := lifecycle.find_losses(project)):
        output.echo_hint(f"Facts are gone from {plural(len(losses), 'line')}; `okf plan check` lists them.")


def _by_folder(edited: ChangeSet) -> Iterator[str]:
    groups = defaultdict(list)
    for write in edited.writes:
        path = edited.project.display_project_path(write.path)
        groups["removed" if write.after is None else "wrote", path.rpartition("/")[0]].append(path)
    for (verb, folder), paths in groups.items():
        if len(paths) > _FILES_NAMED:
            yield f"{verb} {folder or '.'}/ ({len(paths):,} files)"
        else:
            yield from (f"{verb} {path}" for path in paths)


@plan_command.command("check", example="okf plan check")
@base.json_option
def check(as_json: bool) -> None:
    """List the facts that the bundle has lost since the plan was made.

    Exits 1 if there are any. Line numbers are those from then.
    """
    project = open_bundle(Path.cwd())
    losses = lifecycle.find_losses(project)
    if as_json:
        output.echo_json({"ok": not losses, "losses": losses_to_json(project, losses)})
    else:
        lines = (f"{one_line(project.display_path(loss.path))}:{loss.line}: {loss.describe()}" for loss in losses)
        output.echo("\n".join(lines) or "No fact was lost.")
    if losses:
        output.echo_hint("Put back what still holds. If none of it does, `okf plan discard` ends this check.")
        raise click.exceptions.Exit(1)


@plan_command.command("discard", example="okf plan discard")
@base.json_option
def discard(as_json: bool) -> None:
    """Drop the plan. Its items may be proposed again."""
    dropped = lifecycle.discard(open_bundle(Path.cwd()))
    output.echo_json({"dropped": dropped}) if as_json else output.echo(
        "Dropped the plan." if dropped else "There is no plan."
    )
