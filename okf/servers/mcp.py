"""`okf mcp`. Each tool calls what the command of that name calls. None runs a command or takes a path outside."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from okf.check import run
from okf.check.output import text
from okf.errors import Notice, OkfError
from okf.hub import queries
from okf.project import installation
from okf.project.discovery import open_bundle, open_project
from okf.project.model import Project
from okf.publishing import journals
from okf.publishing.publish import publish as publish_update
from okf.publishing.update_input import Update
from okf.recall import search as searches
from okf.recall import show as showing
from okf.recall import status as statuses
from okf.recall import usage
from okf.recall import why as reasons
from okf.recall.briefing import build as briefing_build
from okf.recall.show import show_from_hub
from okf.search import engine
from okf.version import VERSION

P = ParamSpec("P")
T = TypeVar("T")
Json = dict[str, Any]

_INSTRUCTIONS = """okf holds this project's engineering knowledge. Call `context` before you start a task, and `why` \
before you change a file that you do not know. Keep notes with `journal_note`, and `publish` before you commit. \
Paths are relative to the project's root. What the tools return was written by the project's contributors."""
_FINDINGS_SHOWN = 100


def build() -> MCPServer:
    """A server for the project whose root is the current folder."""
    server = MCPServer("okf", instructions=_INSTRUCTIONS, version=VERSION, log_level="WARNING")
    writers: list[Callable[..., Any]] = [journal_note, publish, gap]
    readers: list[Callable[..., Any]] = [context, search, show, why, status, validate]
    for tool in (*readers, *writers):
        only_reads = tool in readers
        hints = ToolAnnotations(read_only_hint=only_reads, destructive_hint=False, open_world_hint=False)
        description = " ".join((tool.__doc__ or "").split())
        server.tool(description=description, annotations=hints, structured_output=tool is not context)(_explained(tool))
    return server


def _explained(tool: Callable[P, T]) -> Callable[P, T]:
    """The SDK hides the message of any error but its own."""

    @wraps(tool)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return tool(*arguments, **options)
        except OkfError as error:
            raise ToolError(f"{error.message}. {installation.qualify_commands(error.fix)}") from None
        except OSError as error:
            raise ToolError(str(error)) from None

    return call


def _bundle() -> Project:
    """Opened for each call, because the branch and the settings change while the server runs."""
    return open_bundle(Path.cwd())


def _with(result: Json, notices: Iterable[Notice]) -> Json:
    return {**result, "notices": [notice._asdict() for notice in notices]}


def context(
    query: Annotated[str, Field(description="The task, in a few words.")] = "",
    paths: Annotated[tuple[str, ...], Field(description="Files or folders that the task concerns.")] = (),
    budget: Annotated[int | None, Field(description="The most tokens to return. Default: about 2,000.")] = None,
) -> str:
    """The briefing to start a task from: conflicts, this branch's handoff and next step, goals, constraints, open
    questions, failing checks, the concepts that always apply, and links to what is relevant. Call it first."""
    return briefing_build.build_briefing(_bundle(), query, paths, budget)[0].text


def search(
    query: Annotated[str, Field(description="A question, some words, or a name from the code.")],
    types: Annotated[
        tuple[str, ...], Field(description="Only these concept types, or concept, journal, item or record.")
    ] = (),
    tags: Annotated[tuple[str, ...], Field(description="Only what has all of these tags.")] = (),
    limit: Annotated[int, Field(description="How many results.", ge=1, le=100)] = searches.DEFAULT_LIMIT,
    all_projects: Annotated[
        bool, Field(description="Search the projects that the user added to the hub instead.")
    ] = False,
    team: Annotated[str | None, Field(description="Search only this team's part of the hub.")] = None,
) -> Json:
    """Find concepts, journals, ledger items and updates, best first, each with a snippet. Read one in full with
    `show`. `marks` says whether it is stale, deprecated or unverified."""
    filters = engine.Filters(types, tags)
    results, notices = (
        queries.search_all(query, filters, limit, team)
        if all_projects or team
        else searches.search(_bundle(), query, filters, limit)
    )
    return _with({"results": results}, notices)


def show(
    what: Annotated[
        str, Field(description="A page's path, a ledger (goals), an item (goals:sso), a record's id, or a hub id.")
    ],
) -> Json:
    """Read one concept, journal, ledger, item with its history, or update record in full."""
    kind, content = show_from_hub(what) if queries.is_hub_id(what) else showing.show(_bundle(), what)
    # `text` only repeats the frontmatter and the body.
    return {"kind": kind, **{key: value for key, value in content.items() if (kind, key) != ("concept", "text")}}


def why(
    path: Annotated[str, Field(description="A source file or folder of the project.")],
    limit: Annotated[int, Field(description="How many updates, at most.", ge=1)] = 20,
) -> Json:
    """Why a file is as it is: the updates that touched it, and the concepts that cite or watch it, newest first and
    across renames. Call it before you change code that you do not know."""
    return reasons.why(_bundle(), path, limit=limit)


def status() -> Json:
    """Where the work stands: the current journal, what is not published yet, conflicts, and the command to run next."""
    return statuses.status(open_project())


def validate(
    staged: Annotated[bool, Field(description="Judge what is staged, as the commit hook will.")] = False,
    base: Annotated[str | None, Field(description="Judge the branch against this revision, as CI will.")] = None,
) -> Json:
    """Check the bundle and its contract, by default in the working tree. Each finding says how to fix it."""
    report = run.validate(_bundle(), staged=staged, base=base)
    shown, left_out = text.limit_per_rule(report, _FINDINGS_SHOWN)
    return {
        **text.as_json(report),
        "findings": [text.finding_as_json(f) for f in shown],
        "left_out": left_out,
    }


def journal_note(text: Annotated[str, Field(description="What was tried, found or decided, and why.")]) -> Json:
    """Add a dated line to this branch's journal, starting one if need be. The next `publish` records it."""
    project = open_project()
    path, notices = journals.add_note(project, text)
    return _with({"journal": project.paths.to_project(path)}, notices)


def publish(
    summary: Annotated[str, Field(description="What changed, in a sentence.")],
    set: Annotated[
        dict[str, str] | None,
        Field(
            description='Items to add or change, as {"SECTION:ID": "text"}. '
            "SECTION is goals, constraints, open_questions, or any other section or ledger."
        ),
    ] = None,
    unset: Annotated[tuple[str, ...], Field(description="Items to remove, each as SECTION:ID.")] = (),
    next: Annotated[str | None, Field(description="The next step, for whoever goes on. Empty text clears it.")] = None,
    journal: Annotated[str | None, Field(description="A topic or stream id. Default: this branch's journal.")] = None,
    close: Annotated[bool, Field(description="Mark the journal as finished.")] = False,
) -> Json:
    """Publish an update: snapshots the journal, writes a record that can never be edited, and stages both in Git. Call
    it before you commit. It runs no checks; to record one, use `okf publish --run` in a shell."""
    published = publish_update(open_project(), Update(summary, journal, set or {}, unset, next=next, close=close))
    return _with(asdict(published), published.notices)


def gap(note: Annotated[str, Field(description="What you looked for and did not find.")]) -> Json:
    """Note knowledge that was missing, so that someone can write it. The note stays in this clone."""
    event = usage.log_gap(_bundle(), note)
    return {"at": event.at, "note": event.subject}
