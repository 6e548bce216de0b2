"""`okf validate`."""

import os

import click

from okf.check import reporters
from okf.check.findings import Report
from okf.check.validation import validate
from okf.cli import base, output


@base.command("validate", "okf validate --base origin/main")
@click.argument("path", required=False)
@click.option("--staged", is_flag=True, help="Judge the index, as the commit hook does.")
@click.option(
    "--base", "revision", metavar="REV", help="Judge HEAD against its merge base with REV, as a pull request."
)
@click.option("--all", "inherited", is_flag=True, help="With --staged or --base, also report what was wrong before.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print the findings."
)
def validate_command(
    path: str | None, staged: bool, revision: str | None, inherited: bool, strict: bool, form: str
) -> None:
    """Check the format and the contract.

    PATH is a project or any OKF bundle. With no flag, everything in the working tree is checked.
    """
    commits = pre_commit_range() if staged and revision is None else None
    if commits:
        finish(validate(path, base=commits[0], head=commits[1], inherited=inherited, strict=strict), form)
    finish(validate(path, staged=staged, base=revision, inherited=inherited, strict=strict), form)


def pre_commit_range() -> tuple[str, str] | None:
    """`pre-commit run --from-ref A --to-ref B` stages nothing, so a staged check would pass without looking."""
    first, last = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (first, last) if first and last else None


def finish(report: Report, form: str) -> None:
    if form == "json":
        output.say_json(reporters.as_json(report))
    else:
        click.echo("\n".join(reporters.as_text(report, output.painted)), color=output.uses_colour())
    raise click.exceptions.Exit(0 if report.ok else 1)
