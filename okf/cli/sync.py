"""`okf sync`."""

from pathlib import Path

import click

from okf.cli import base, output
from okf.project import discovery
from okf.project.model import Project
from okf.util.text import join_some
from okf.views.rebuild import SyncResult, sync

_VERBS = {"settled": "settle", "restored": "restore", "written": "write", "removed": "remove"}


@base.command("sync", "git pull && okf sync")
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if anything is out of date.")
@click.option("--discard", is_flag=True, help="Overwrite edited views, after saving a copy of each.")
@base.dry_run_option
@base.json_option
def sync_command(check: bool, discard: bool, dry_run: bool, as_json: bool) -> None:
    """Rebuild the ledgers, the log and the indexes.

    Also restores a missing journal, and settles merge conflicts in journals and committed views.
    """
    results = [
        (project, sync(project, discard=discard, dry_run=check or dry_run))
        for project in discovery.projects_with_views(Path.cwd())
    ]
    ok = all(result.ok and not (check and result.changed) for _, result in results)
    paths = {
        key: [project.display_path(path) for project, result in results for path in getattr(result, key)]
        for key in _VERBS
    }
    if as_json:
        said = {
            key: [n._asdict() for _, result in results for n in getattr(result, key)] for key in ("problems", "notices")
        }
        output.echo_json({"ok": ok, **paths, "conflicts": [item for _, r in results for item in r.conflicts], **said})
    else:
        lines = [
            f"{f'would {verb}' if check or dry_run else key.replace('written', 'wrote')} {join_some(paths[key], 8)}"
            for key, verb in _VERBS.items()
            if paths[key]
        ]
        if lines or ok:
            output.echo(
                "\n".join(lines) or ("The views are up to date." if results else "A plain OKF bundle has no views.")
            )
    for project, result in results:
        _advise(project, result, stale=check and result.changed)
    if not ok:
        raise click.exceptions.Exit(1)


def _advise(project: Project, result: SyncResult, *, stale: bool) -> None:
    output.echo_notices([*result.problems, *result.notices], project.root)
    if result.conflicts:
        output.echo_hint(
            f"In conflict: {join_some(list(result.conflicts))}. `okf status` shows how to settle it.", project.root
        )
    if stale:
        output.echo_hint("Run `okf sync`.", project.root)
