"""`okf import`. Each module of `okf.importers` is one of its commands."""

import pkgutil
from collections import Counter
from importlib import import_module
from pathlib import Path

import click

from okf import importers
from okf.cli import base, output
from okf.clineflow.import_journals import import_journals
from okf.errors import Notice
from okf.importers import _base
from okf.project.discovery import open_bundle, open_project
from okf.project.model import Project
from okf.util.text import one_line, plural

_REPEATABLE = "The originals stay as they are. Repeating it imports only what is new, and it reports all that it skips."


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


def _importer(name: str) -> None:
    module = import_module(f"{importers.__name__}.{name}")

    @import_command.command(
        name, example=f"okf import {name} {module.EXAMPLE}", help=f"{module.__doc__}\n\n{_REPEATABLE}"
    )
    @click.argument("path", type=click.Path(exists=True), default=".")
    @base.dry_run_option
    @base.json_option
    def command(path: str, dry_run: bool, as_json: bool) -> None:
        project = open_bundle(Path.cwd())
        found, skipped = module.read(project, Path(path).resolve())
        result = _base.write_concepts(project, found, skipped, dry_run=dry_run)
        types = Counter(entry.type.lower() for entry in result.written)
        if as_json:
            imported = [project.display_path(entry.path) for entry in result.written]
            left = [{"path": entry.what, "reason": entry.reason} for entry in result.skipped]
            output.echo_json({"imported": imported, "counts": types, "present": len(result.present), "skipped": left})
            return
        tally = ", ".join(plural(number, noun) for noun, number in types.items()) or "nothing new"
        present = f"; {len(result.present):,} were here already" if result.present else ""
        output.echo(f"{'Would import' if dry_run else 'Imported'} {tally}{present}.")
        output.echo_notices(
            Notice(f"skipped {one_line(entry.what)}: {one_line(entry.reason)}") for entry in result.skipped
        )
        if result.written and project.config.contract and not dry_run:
            output.echo_hint(f"Next: `okf publish -m 'Imported from {name}'`")


for _module in pkgutil.iter_modules(importers.__path__):
    if not _module.name.startswith("_"):
        _importer(_module.name)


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
    imported = [project.display_project_path(source) for source in result.imported]
    skipped = [{"path": project.display_project_path(source), "reason": reason} for source, reason in result.skipped]
    if as_json:
        output.echo_json({"imported": imported, "skipped": skipped})
    else:
        output.echo_paths("would import" if dry_run else "imported", imported, "There is nothing new to import.")
        output.echo_notices(Notice(f"skipped {entry['path']}: {entry['reason']}") for entry in skipped)
    output.echo_notices(result.notices)
