"""The `okf import` commands: `journals`, and one command for each module of `okf.importers`, named after it."""

import pkgutil
from collections import Counter
from importlib import import_module
from pathlib import Path

import click

from okf import importers
from okf.cli import base, output
from okf.cli.adoption import import_journals_and_report
from okf.errors import Notice
from okf.importers import _base
from okf.project.discovery import open_bundle, open_project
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
    folder = Path(path).resolve() if path else None
    import_journals_and_report(open_project(), folder, allow_secret=allow_secret, dry_run=dry_run, as_json=as_json)


def _add_importer_command(name: str) -> None:
    """Add `okf import NAME`. The importer's module docstring is the command's help text."""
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
        counts = Counter(concept.type.lower() for concept in result.written)
        data = {
            "imported": [project.display_path(concept.path) for concept in result.written],
            "counts": counts,
            "present": len(result.present),
            "skipped": [{"path": entry.what, "reason": entry.reason} for entry in result.skipped],
        }
        output.emit(data, [_summary_line(counts, len(result.present), dry_run)], as_json=as_json)
        if as_json:
            return
        output.echo_notices(
            Notice(f"skipped {one_line(entry.what)}: {one_line(entry.reason)}") for entry in result.skipped
        )
        if result.written and project.config.contract and not dry_run:
            output.echo_hint(f"Next: `okf publish -m 'Imported from {name}'`")


def _summary_line(counts: Counter[str], already_present: int, dry_run: bool) -> str:
    verb = "Would import" if dry_run else "Imported"
    imported = ", ".join(plural(count, concept_type) for concept_type, count in counts.items()) or "nothing new"
    present = f"; {already_present:,} were here already" if already_present else ""
    return f"{verb} {imported}{present}."


for _module in pkgutil.iter_modules(importers.__path__):
    if not _module.name.startswith("_"):
        _add_importer_command(_module.name)
