"""`okf migrate` and `okf import`."""

from collections import Counter
from importlib import import_module
from pathlib import Path

import click

from okf.actions import shims
from okf.actions.import_journals import import_journals
from okf.actions.migrate import migrate
from okf.actions.upgrade import upgrade
from okf.check.selection import open_bundle
from okf.cli import base, edit, output
from okf.errors import Notice
from okf.project import Project, open_project, relative_to_here
from okf.text import count, one_line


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
        edit.report(upgrade(open_bundle(Path.cwd()), okf_version, dry_run=dry_run), as_json=as_json, dry_run=dry_run)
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
    paths = [relative_to_here(project.root / path) for path in written]
    if as_json:
        output.say_json({"written": paths})
    else:
        output.say_paths("would write" if dry_run else "wrote", paths, "There is nothing to migrate.")
    output.tell(result.notices)
    if paths and not dry_run:
        output.hint('Next: git add -A && git commit -m "Switch to okf". Then `okf doctor` checks the set-up.')


@base.group("import", "okf import journals")
def import_command() -> None:
    """Bring knowledge in from elsewhere."""


@import_command.command("journals", example="okf import journals docs/journals")
@click.argument("path", required=False)
@base.allow_secret_option
@base.dry_run_option
@base.json_option
def journals(path: str | None, allow_secret: bool, dry_run: bool, as_json: bool) -> None:
    """Copy plain Markdown journals into the bundle.

    PATH is docs/journals unless given. The originals stay as they are, and repeating it imports only new ones.
    """
    run_import(open_project(), path, allow_secret=allow_secret, dry_run=dry_run, as_json=as_json)


def _importer(name: str, about: str, example: str) -> None:
    @import_command.command(name, example=f"okf import {name} {example}", help=f"{about}\n\n{_REPEATABLE}")
    @click.argument("path", type=click.Path(exists=True), default=".")
    @base.dry_run_option
    @base.json_option
    def command(path: str, dry_run: bool, as_json: bool) -> None:
        from okf.curate.importers import importing

        project = open_bundle(Path.cwd())
        found, skipped = import_module(f"okf.curate.importers.{name}").read(project, Path(path).resolve())
        result = importing.bring_in(project, found, skipped, dry_run=dry_run)
        types = Counter(entry.type.lower() for entry in result.written)
        if as_json:
            imported = [project.shown(entry.path) for entry in result.written]
            left = [{"path": entry.what, "reason": entry.reason} for entry in result.skipped]
            output.say_json({"imported": imported, "counts": types, "present": len(result.present), "skipped": left})
            return
        tally = ", ".join(count(number, noun) for noun, number in types.items()) or "nothing new"
        present = f"; {len(result.present):,} were here already" if result.present else ""
        output.say(f"{'Would import' if dry_run else 'Imported'} {tally}{present}.")
        output.tell(Notice(f"skipped {one_line(entry.what)}: {one_line(entry.reason)}") for entry in result.skipped)
        if result.written and project.config.contract and not dry_run:
            output.hint(f"Next: `okf publish -m 'Imported from {name}'`")


_REPEATABLE = "The originals stay as they are. Repeating it imports only what is new, and it reports all that it skips."
_importer("devflow", "Import devflow's decisions, pitfalls and feature notes.", ".")
_importer("ukb", "Import a ukb export, as insights and links.", "shared/ui.json")
_importer("adr", "Import a folder of adr-tools or MADR decision records.", "docs/adr")


def run_import(
    project: Project,
    path: str | None = None,
    *,
    allow_secret: bool = False,
    dry_run: bool = False,
    as_json: bool = False,
) -> None:
    result = import_journals(
        project, Path(path).resolve() if path else None, allow_secret=allow_secret, dry_run=dry_run
    )
    imported = [relative_to_here(project.root / source) for source in result.imported]
    skipped = [{"path": relative_to_here(project.root / source), "reason": reason} for source, reason in result.skipped]
    if as_json:
        output.say_json({"imported": imported, "skipped": skipped})
    else:
        output.say_paths("would import" if dry_run else "imported", imported, "There is nothing new to import.")
        output.tell(Notice(f"skipped {entry['path']}: {entry['reason']}") for entry in skipped)
    output.tell(result.notices)
