"""The `okf doctor` command, which checks a clone's set-up, and `okf uninstall`, which removes that set-up."""

from pathlib import Path

import click

from okf.cli import base, output
from okf.git import repository as repositories
from okf.project import installation
from okf.setup.doctor import examine
from okf.setup.uninstall import uninstall
from okf.util.files import relative_to_cwd
from okf.util.text import plural


@base.command("doctor", "okf doctor")
@base.json_option
def doctor_command(as_json: bool) -> None:
    """Find set-up problems, and say how to fix each."""
    problems = [
        {"message": notice.message, "fix": installation.qualify_commands(notice.fix, folder)}
        for notice, folder in examine(Path.cwd(), repositories.require(Path.cwd()))
    ]
    lines = [f"{problem['message']}\n{problem['fix']}".replace("\n", "\n    ") for problem in problems]
    lines.append(f"Found {plural(len(problems), 'problem')}." if problems else "The set-up is in order.")
    output.emit({"ok": not problems, "problems": problems}, lines, as_json=as_json)
    if problems:
        raise click.exceptions.Exit(1)


@base.command("uninstall", "okf uninstall")
@base.dry_run_option
@base.json_option
def uninstall_command(dry_run: bool, as_json: bool) -> None:
    """Remove okf's hooks and managed blocks, never knowledge.

    It covers the whole repository, with every project in it. Hooks of your own go back to where they were.
    """
    changed, notices = uninstall(repositories.require(Path.cwd()), dry_run=dry_run)
    paths = [relative_to_cwd(path) for path in changed]
    verb = "would take okf out of" if dry_run else "took okf out of"
    lines = (f"{verb} {path}" for path in paths)
    output.emit({"changed": paths}, lines, "okf is not installed here.", as_json=as_json)
    output.echo_notices(notices)
    output.echo_hint("The bundle, okf.toml and any CI workflow stay as they are.")
