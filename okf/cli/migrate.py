"""`okf migrate`."""

from pathlib import Path

import click

from okf.cli import base, output
from okf.cli.changes import commit_and_report
from okf.clineflow import shims
from okf.clineflow.migrate import migrate
from okf.editing.upgrade import upgrade
from okf.project.discovery import open_bundle, open_project
from okf.project.model import Project


@base.command("migrate", 'okf migrate --shims && git add -A && git commit -m "Switch to okf"')
@click.option("--shims", "with_shims", is_flag=True, help="Also point the scripts in .clineflow/bin/ at okf.")
@click.option(
    "--okf-version", type=click.Choice(["0.2", "0.3"]), help="Instead, bring the concepts up to this version of OKF."
)
@base.allow_secret_option
@base.dry_run_option
@base.json_option
def migrate_command(
    with_shims: bool, okf_version: str | None, allow_secret: bool, dry_run: bool, as_json: bool
) -> None:
    """Bring an older layout up to date.

    Archives hand-written ledgers and the log in baseline/, carries what they say into records, and stages the result.
    """
    if okf_version and with_shims:
        raise click.UsageError("--okf-version and --shims are separate steps")
    if okf_version:
        commit_and_report(upgrade(open_bundle(Path.cwd()), okf_version), as_json=as_json, dry_run=dry_run)
        return
    run_migration(open_project(), with_shims=with_shims, allow_secret=allow_secret, dry_run=dry_run, as_json=as_json)


def run_migration(
    project: Project,
    *,
    with_shims: bool = False,
    allow_secret: bool = False,
    dry_run: bool = False,
    as_json: bool = False,
) -> None:
    result = migrate(project, allow_secret=allow_secret, dry_run=dry_run)
    written = [*result.written, *(shims.install(project, dry_run=dry_run) if with_shims else ())]
    paths = [project.display_project_path(path) for path in written]
    if as_json:
        output.echo_json({"written": paths})
    else:
        output.echo_paths("would write" if dry_run else "wrote", paths, "There is nothing to migrate.")
    output.echo_notices(result.notices)
    if paths and not dry_run:
        output.echo_hint('Next: git add -A && git commit -m "Switch to okf". Then `okf doctor` checks the set-up.')
