"""`okf identity`."""

from pathlib import Path

import click

from okf.cli import base, output
from okf.git import repository as repositories
from okf.records import identity
from okf.records.identity import Identity


@base.group("identity", "okf identity show")
def identity_command() -> None:
    """Show or change the pseudonym that this clone publishes under."""


@identity_command.command("show", example="okf identity show")
@base.json_option
def show(as_json: bool) -> None:
    """Show the tenant id, pinning it on first use."""
    report(*identity.current(repositories.require(Path.cwd())), as_json=as_json)


@identity_command.command("set", example="okf identity set email you@example.com")
@click.argument("source", type=click.Choice(identity.SOURCES))
@click.argument("value")
@click.option("--name", help="Shown on your terminal only.")
@base.json_option
def set_(source: str, value: str, name: str | None, as_json: bool) -> None:
    """Pin another identity. Records already published keep theirs."""
    report(identity.pin(repositories.require(Path.cwd()), identity.derive(source, value, name)), None, as_json=as_json)


def report(known: Identity, detected: Identity | None, *, as_json: bool) -> None:
    if as_json:
        change = {"detected_change": {"source": detected.source, "id": detected.id}} if detected else {}
        output.echo_json({"id": known.id, "source": known.source, "name": known.name, "pinned": True, **change})
    else:
        output.echo(f"{known.id} (from the {known.source} {known.value})")
    if detected:
        output.echo_notices([identity.change_notice(known, detected)])
