"""`okf validate`."""

import os

import click

from okf.check.findings import Report
from okf.check.output import text
from okf.check.run import Request, run_checks
from okf.cli import base, output


@base.command("validate", "okf validate --base origin/main")
@click.argument("path", required=False)
@click.option("--staged", is_flag=True, help="Judge the index, as the commit hook does.")
@click.option(
    "--base", "revision", metavar="REV", help="Judge HEAD against its merge base with REV, as a pull request."
)
@click.option("--all", "inherited", is_flag=True, help="With --staged or --base, also report what was wrong before.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="First repair what is mechanical, in the working tree.")
@click.option("--dry-run", is_flag=True, help="With --fix, show the repairs and make none.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github", "sarif"]),
    default="text",
    help="How to print the findings.",
)
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=0),
    default=text.SHOWN_PER_RULE,
    metavar="N",
    help=f"Print N findings of each rule; 0 prints all. Default: {text.SHOWN_PER_RULE}. JSON and SARIF hold all.",
)
def validate_command(
    path: str | None,
    staged: bool,
    revision: str | None,
    inherited: bool,
    strict: bool,
    fix: bool,
    dry_run: bool,
    form: str,
    limit: int,
) -> None:
    """Check the format and the contract.

    PATH is a project or any OKF bundle. With no flag, everything in the working tree is checked.
    """
    if fix and (staged or revision is not None):
        raise click.UsageError("--fix edits the working tree, so it cannot go with --staged or --base")
    if dry_run and not fix:
        raise click.UsageError("--dry-run goes with --fix")
    fixed = _repaired(path, dry_run) if fix else None
    request = Request(staged, revision, inherited=inherited, strict=strict, describe=form == "github")
    finish(run_checks(path, in_pre_commit_range(request)), form, limit, fixed)


def in_pre_commit_range(request: Request) -> Request:
    """`pre-commit run --from-ref A --to-ref B` stages nothing, so a staged check would pass without looking."""
    first, last = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (
        request._replace(staged=False, base=first, head=last)
        if first and last and request.staged and request.base is None
        else request
    )


def finish(report: Report, form: str, limit: int = text.SHOWN_PER_RULE, fixed: list[str] | None = None) -> None:
    if form == "json":
        output.echo_json(text.as_json(report, fixed))
    elif form == "text":
        click.echo("\n".join(text.as_text(report, output.colour_severity, limit)), color=output.uses_colour())
    else:
        from okf.check.output import ci

        if form == "sarif":
            output.echo_json(ci.as_sarif(report))
        else:
            output.echo("\n".join(ci.as_annotations(report, limit)))
            if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
                with open(summary_file, "a", encoding="utf-8") as file:
                    file.write(ci.as_job_summary(report))
    raise click.exceptions.Exit(0 if report.ok else 1)


def _repaired(path: str | None, dry_run: bool) -> list[str]:
    from okf.cli.changes import change_lines
    from okf.editing.autofix import fix_findings

    results = fix_findings(path)
    for result in results:
        if not dry_run:
            result.commit()
        for line in change_lines(result, dry_run):
            output.echo_err(line)
        output.echo_notices(result.notices, result.project.root)
    return [result.project.display_project_path(write.path) for result in results for write in result.writes]
