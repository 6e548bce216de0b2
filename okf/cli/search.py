"""`okf context`, `search`, `why`, `gap` and `mcp`."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from okf.cli import base, output
from okf.errors import OkfError
from okf.path_types import ProjectPath
from okf.project.discovery import open_bundle
from okf.project.model import Project
from okf.recall import search, usage
from okf.search import engine
from okf.util.text import one_line, plural


@base.command("context", 'okf context "add logout" --path src/login.py')
@click.argument("query", nargs=-1, metavar="[QUERY]")
@click.option("--path", "paths", metavar="FILE", multiple=True, help="A file or folder that the task concerns.")
@click.option("--budget", type=int, metavar="TOKENS", help="Never more than this. Default: context.budget, 2,000.")
@base.json_option
def context_command(query: tuple[str, ...], paths: tuple[str, ...], budget: int | None, as_json: bool) -> None:
    """Print the briefing to start a task from.

    Conflicts, this branch's handoff, goals, constraints, open questions and failing checks; then the always-loaded
    concepts, and links to what is relevant. It ends with what it left out.
    """
    from okf.recall.briefing.build import build_briefing

    briefing, notices = build_briefing(open_bundle(Path.cwd()), " ".join(query), paths, budget)
    if as_json:
        omitted = [{"section": entry.section, "count": entry.entries, "show": entry.show} for entry in briefing.omitted]
        output.echo_json(
            {"text": briefing.text, "tokens": briefing.tokens, "sections": briefing.sections, "omitted": omitted}
        )
    else:
        output.echo(briefing.text.rstrip("\n"))
    output.echo_notices(notices)


@base.command("search", 'okf search "how long do tokens last?"')
@click.argument("query", nargs=-1, required=True, metavar="QUERY")
@click.option(
    "--type", "types", multiple=True, metavar="TYPE", help="A concept type; or concept, journal, item or update."
)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only what has this tag.")
@click.option("--all-projects", is_flag=True, help="Search the hub instead of this project.")
@click.option("--team", metavar="TEAM", help="Search only this team's part of the hub.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10_000),
    default=search.DEFAULT_LIMIT,
    metavar="N",
    help="Only the best N. Default: 10.",
)
@base.json_option
def search_command(
    query: tuple[str, ...],
    types: tuple[str, ...],
    tags: tuple[str, ...],
    all_projects: bool,
    team: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """Find concepts, journals, items and updates, best first.

    QUERY is a question, some words or a name from the code. Words in double quotes must stand together.
    """
    question, filters = " ".join(query), engine.Filters(types, tags)
    project = None if all_projects or team else open_bundle(Path.cwd())
    if project:
        results, notices = search.search(project, question, filters, limit)
    else:
        from okf.hub.queries import search_all

        results, notices = search_all(question, filters, limit, team)
    if as_json:
        output.echo_json({"results": results})
    elif results:
        output.echo("\n".join(line for result in results for line in _result_lines(project, result)))
    if not results:
        output.echo_hint("Nothing matches.")
    output.echo_notices(notices)


@base.command("why", "okf why src/login.py")
@click.argument("path")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help="Only the newest N updates. Default: 20 as text, all as JSON.",
)
@base.json_option
def why_command(path: str, limit: int | None, as_json: bool) -> None:
    """List what is known about a file or folder, newest first.

    The updates that touched it, and the concepts that cite or watch it, under its former names too.
    """
    from okf.recall.why import why

    project = open_bundle(Path.cwd())
    report = why(project, path, limit=limit or (None if as_json else 20))
    if as_json:
        output.echo_json(report)
        return
    for result in report["results"]:
        former = f" as {one_line(result['former_name'])}" if result["former_name"] else ""
        first, *rest = _result_lines(project, result)
        output.echo("\n".join([f"{(result['at'] or 'undated')[:10]:10}  {result['relation']}{former}: {first}", *rest]))
    if report["omitted"]:
        everything = f"okf why {shlex.quote(path)} --limit {len(report['results']) + report['omitted']}"
        output.echo_hint(f"For {plural(report['omitted'], 'older update')}, run `{everything}`.")
    if not report["results"]:
        output.echo_hint(
            f"Nothing concerns {one_line(path)}" + ("." if report["exists"] else ", and there is no such file.")
        )


@base.command("gap", 'okf gap "Nothing says how tokens are revoked"')
@click.argument("note", nargs=-1, metavar="[NOTE]")
@base.json_option
def gap_command(note: tuple[str, ...], as_json: bool) -> None:
    """Note knowledge that you looked for and did not find.

    Without NOTE, list the gaps so far, empty searches included. They stay in this clone.
    """
    project = open_bundle(Path.cwd())
    gaps = [usage.log_gap(project, " ".join(note))] if note else usage.read_events(project, usage.GAPS)
    if as_json:
        output.echo_json({"gaps": [{"at": gap.at, "kind": gap.kind, "note": gap.subject} for gap in gaps]})
    elif note:
        output.echo_hint("Noted, in this clone only.")
    else:
        output.echo(
            "\n".join(f"{gap.at[:10]}  {gap.kind:6}  {one_line(gap.subject)}" for gap in gaps) or "There are no gaps."
        )


@base.command("mcp", "okf mcp")
def mcp_command() -> None:
    """Serve this project to a coding agent over MCP.

    It speaks on standard input and output, and needs okf's mcp extra. `okf init --agent NAME` registers it.
    """
    from okf.project import installation

    project = open_bundle(Path.cwd())
    try:
        from okf.servers.mcp import build
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "pydantic"):
            raise
        raise OkfError(
            "the MCP server needs version 2 of the mcp package", installation.install_hint(installation.MCP)
        ) from None
    os.chdir(project.root)
    installation.original_cwd.clear()
    build().run("stdio")


def _result_lines(project: Project | None, result: dict[str, Any]) -> Iterator[str]:
    """The first word is what `okf show` takes. Without a project, the result is from the hub."""

    def shown(path: ProjectPath) -> str:
        return one_line(project.display_project_path(path) if project else path)

    marks = f" ({', '.join(result['marks'])})" if result["marks"] else ""
    if result["kind"] in ("item", "record"):
        name = result["id"][:8] if project and result["kind"] == "record" else result["id"]
        yield f"{name}  {result['title']} [{result['type'] or 'update'}]{marks}"
        return
    yield f"{shown(result['path' if project else 'id'])}  {result['title']}{marks}"
    if result["superseded_by"]:
        yield f"    Replaced by {shown(result['superseded_by'])}"
    if result["snippet"]:
        yield f"    {result['snippet']}"
