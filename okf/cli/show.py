"""`okf log` and `okf show`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from okf.bundle.yaml import writer
from okf.cli import base, output
from okf.errors import Notice
from okf.hub import queries
from okf.project.discovery import open_bundle, open_project
from okf.recall import log
from okf.recall.show import show, show_from_hub
from okf.records import identity, store
from okf.util.text import one_line


@base.command("log", "okf log --item goals:sso")
@click.option("--topic", help="Only this topic.")
@click.option("--since", metavar="DATE", help="Only from this date or time on.")
@click.option("--item", metavar="LEDGER:ID", help="Only records that change this item.")
@click.option("-n", "--limit", type=click.IntRange(min=0), metavar="N", help="Only the newest N; 0 is all.")
@base.json_option
def log_command(topic: str | None, since: str | None, item: str | None, limit: int | None, as_json: bool) -> None:
    """List the updates, newest first."""
    project, limit = open_project(), limit or None
    entries, broken = log.read_log(project, topic=topic, since=since, item=item)
    if as_json:
        output.echo_json({"records": entries[:limit]})
    elif entries:
        names = identity.tenant_names(project.repository)
        output.echo("\n".join(line for entry in entries[:limit] for line in _entry_lines(entry, names)))
    else:
        output.echo_hint("No record matches.")
    output.echo_notices(Notice(store.describe(project, entry), store.fix_hint(entry)) for entry in broken)


@base.command("show", "okf show goals:sso")
@click.argument("what")
@base.json_option
def show_command(what: str, as_json: bool) -> None:
    """Show a ledger, item, record or concept in full.

    WHAT is a ledger (goals), a section (constraints), an item (goals:sso), the start of a record's id, a
    concept's path, a number (ADR-007), or an id from the hub (team:project/concept).
    """
    project = None if queries.is_hub_id(what) else open_bundle(Path.cwd())
    kind, content = show(project, what) if project else show_from_hub(what)
    if as_json:
        output.echo_json(content)
    elif kind == "concept":
        output.echo(content["text"].rstrip("\n"))
    elif kind == "item":
        output.echo("\n".join(_item_lines(content, identity.tenant_names(project.repository if project else None))))
    else:
        output.echo(writer.dump(content).rstrip("\n"))


def _who(entry: dict[str, Any], names: dict[str, str]) -> str:
    return one_line(names.get(entry["author"], entry["author"][:10]))


def _entry_lines(entry: dict[str, Any], names: dict[str, str]) -> Iterator[str]:
    mark = " (retracted)" if entry["retracted"] else ""
    summary = one_line(entry["summary"])
    yield f"{entry['id'][:8]}  {entry['at']}  {_who(entry, names)}  {entry['topic']}{mark}: {summary}"
    for change in entry["changes"]:
        yield f"    {change['item']}" + (" removed" if change["removed"] else f" = {one_line(change['statement'])}")
    yield from (f"    retracts {one_line(name)[:8]}" for name in entry["retracts"])


def _item_lines(item: dict[str, Any], names: dict[str, str]) -> Iterator[str]:
    if item["statement"] is not None:
        yield f"{item['item']} ({item['section']}): {item['statement']}"
    else:
        yield f"{item['item']} " + ("is in conflict." if item["conflict"] else "is not in the ledger.")
    yield "\nHistory, newest first:"
    for version in item["versions"]:
        what = "(removed)" if version["removed"] else one_line(version["statement"])
        yield f"{version['record'][:8]}  {version['at']}  {version['state']:9}  {_who(version, names)}: {what}"
