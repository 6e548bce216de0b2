"""`okf hook`: the entry points that Git, pre-commit, GitHub Actions and coding agents call."""

import os
import sys
from pathlib import Path

import click

from okf.cli import base, output
from okf.errors import Notice, OkfError

_PASSED_ON = {"ignore_unknown_options": True}


@base.group("hook", "okf hook pre-commit", hidden=True)
def hook_command() -> None:
    """What Git hooks, CI and coding agents call."""


@hook_command.command("pre-commit", example="okf hook pre-commit")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--all", "inherited", is_flag=True, help="Also report what was wrong before.")
def pre_commit(strict: bool, inherited: bool) -> None:
    """Run validate --staged, silently if it has nothing to say. A branch with no project passes."""
    from okf.check.run import Request, run_checks
    from okf.cli.validate import finish, in_pre_commit_range

    # Whoever lists okf in a pre-commit configuration wants it to check something, so a plain bundle counts there.
    in_framework = bool(os.environ.get("PRE_COMMIT"))
    request = in_pre_commit_range(Request(staged=True, inherited=inherited, strict=strict, plain=in_framework))
    report = run_checks(None, request)
    if in_framework and report.changed == 0 and request.staged:
        # `pre-commit run --all-files` stages nothing either.
        report = run_checks(None, request._replace(inherited=True))
    if report.findings or report.notices:
        finish(report, "text")


def _after(event: str) -> None:
    @hook_command.command(event, example=f"okf hook {event}", context_settings=dict(_PASSED_ON))
    @click.argument("arguments", nargs=-1)
    def refresh(arguments: tuple[str, ...]) -> None:
        """Rebuild the views quietly. This never fails, so that it never blocks Git."""
        from okf.setup import after_checkout

        try:
            for notice, root in after_checkout.refresh(Path.cwd(), event):
                output.echo_notices([notice], root)
        except Exception as error:
            fix = error.fix if isinstance(error, OkfError) else "Run `okf sync`."
            output.echo_notices([Notice(f"the views were not rebuilt: {error}", fix)])


for _event in ("post-checkout", "post-merge", "post-rewrite"):
    _after(_event)


def _for_agent(event: str) -> None:
    @hook_command.command(event, example=f"okf hook {event} < input.json", context_settings=dict(_PASSED_ON))
    @click.argument("arguments", nargs=-1)
    def respond(arguments: tuple[str, ...]) -> None:
        """Answer a Claude Code hook, given its JSON on standard input. This never fails."""
        from okf.servers import claude_hooks

        if answer := claude_hooks.respond(event, b"" if sys.stdin.isatty() else sys.stdin.buffer.read()):
            output.echo_json(answer)


for _event in ("session-start", "post-tool-use", "stop", "session-end"):
    _for_agent(_event)


@hook_command.command("github", example="okf hook github --label knowledge-exempt")
@click.option("--path", default="", help="The project or bundle to check.")
@click.option("--base", "revision", default="", metavar="REV", help="Instead of the event's own base.")
@click.option("--label", default="", help="A pull request with this label needs no record.")
@click.option("--bots", default="", help="Nor does one by any of these accounts, separated by commas.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def github(path: str, revision: str, label: str, bots: str, strict: bool) -> None:
    """Validate against the right base for the GitHub Actions event."""
    from okf.check import github as check_github
    from okf.check.run import Request, run_checks
    from okf.cli.validate import finish
    from okf.git import repository as repositories

    repository = repositories.find(Path(path or ".").resolve())
    if repository is None:
        raise OkfError("nothing is checked out", "Run actions/checkout first, with fetch-depth: 0.")
    plan = check_github.target_for_event(repository, revision, label, bots.replace(",", " ").split())
    finish(
        run_checks(path or None, Request(base=plan.base, exempt=plan.exempt, strict=strict, describe=True)), "github"
    )
