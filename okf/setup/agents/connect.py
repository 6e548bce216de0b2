"""Connects coding agents to a project, and disconnects them. Every file here is one that a team commits."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from okf.bundle import edits
from okf.editing.changeset import ChangeSet
from okf.errors import Notice, ParseError, Refusal, refuse_unreadable
from okf.path_types import ProjectPath
from okf.project import installation
from okf.project.model import Project
from okf.setup import github_workflow
from okf.setup.agents import claude, instructions, jsonc
from okf.util import text


class Agent(NamedTuple):
    instructions: str
    # The project's file that lists MCP servers. Empty where only the user's own settings can.
    servers: str = ""
    table: str = "mcpServers"
    arguments: Sequence[str] = ("mcp",)

    @property
    def entry(self) -> dict[str, Any]:
        return {"command": "okf", "args": list(self.arguments)}


# An editor may start a server in any folder.
_IN_WORKSPACE = ("mcp", "-C", "${workspaceFolder}")
AGENTS = {
    "claude": Agent("CLAUDE.md", ".mcp.json"),
    "codex": Agent("AGENTS.md", ".codex/config.toml"),
    "cursor": Agent("AGENTS.md", ".cursor/mcp.json", arguments=_IN_WORKSPACE),
    "cline": Agent(".clinerules/okf.md"),
    "copilot": Agent(".github/copilot-instructions.md", ".vscode/mcp.json", "servers", _IN_WORKSPACE),
    "gemini": Agent("GEMINI.md", ".gemini/settings.json"),
    "windsurf": Agent(".windsurf/rules/okf.md"),
}
_CODEX_TABLE = '[mcp_servers.okf]\ncommand = "okf"\nargs = ["mcp"]\n'


def connect(changes: ChangeSet, names: Sequence[str], source: str | None) -> None:
    """What is there already stays as it is, even where it differs from what okf would write."""
    project = changes.project
    notices: list[Notice] = []
    for name in dict.fromkeys(names):
        agent = AGENTS[name]

        def with_block(data: bytes, name: str = name) -> bytes | None:
            preamble = instructions.ALWAYS_ON if name == "windsurf" else ""
            return (
                data
                if instructions.has_block(data)
                else instructions.add_block(data, project, source or _source(notices), preamble)
            )

        _edit(changes, _instruction_file(project.root, agent), with_block)
        if agent.servers:
            _edit(changes, agent.servers, partial(_with_server, agent))
        else:
            entry = {"command": str(installation.program_path()), "args": ["mcp", "-C", str(project.root)]}
            message = f"{name} reads MCP servers only from your own settings, which okf does not touch"
            notices.append(Notice(message, f'Add this under mcpServers there: "okf": {json.dumps(entry)}'))
        if name == "claude":
            _edit(changes, claude.SETTINGS, claude.add_hooks)
    if any(AGENTS[name].servers for name in names):
        notices += _server_problems()
    changes.notices += dict.fromkeys(notices)


def disconnect(changes: ChangeSet) -> None:
    """A file that cannot be read is reported and left."""
    root = changes.project.root
    steps: list[tuple[str, Callable[[bytes], bytes | None]]] = [(claude.SETTINGS, claude.remove_hooks)]
    for agent in AGENTS.values():
        steps.append((_instruction_file(root, agent), instructions.remove_block))
        steps += [(agent.servers, partial(_without_server, agent))] if agent.servers else []
    for path, edit in steps:
        if _mentions_okf(root / path) and all(write.path != path or write.after for write in changes.writes):
            try:
                _edit(changes, path, edit)
            except Refusal as error:
                changes.notices.append(Notice(error.message, "Take okf out of that file by hand."))


def find_problems(project: Project) -> Iterator[Notice]:
    if any(agent.servers and _mentions_okf(project.root / agent.servers) for agent in AGENTS.values()):
        yield from _server_problems()
    settings = project.root / claude.SETTINGS
    if _mentions_okf(settings):
        with _reading(project, claude.SETTINGS):
            missing = claude.missing_hooks(settings.read_bytes())
        if 0 < len(missing) < len(claude.HOOKS):
            yield Notice(
                f"{claude.SETTINGS} lacks okf's hooks for {', '.join(hook.event for hook in missing)}",
                "Run `okf init --agent claude`.",
            )


def _server_problems() -> Iterator[Notice]:
    if not find_spec("mcp"):
        yield Notice("the MCP server cannot start without the mcp package", installation.install_hint(installation.MCP))
    if installation.command_name() != "okf":
        fix = f"Link {installation.command_name()} into a folder on your path."
        yield Notice("agents start the MCP server as okf, which on your path is not this installation", fix)


def _source(notices: list[Notice]) -> str:
    pinned = github_workflow.pinned_source()
    if "${{" not in pinned:
        return pinned
    message = (
        f"this okf came from a place on this machine, so the instructions say to install {github_workflow.DISTRIBUTION}"
    )
    notices.append(Notice(message, "If your team gets okf from elsewhere, edit that line of the block."))
    return github_workflow.DISTRIBUTION


def _mentions_okf(file: Path) -> bool:
    return file.is_file() and b"okf" in file.read_bytes()


def _instruction_file(root: Path, agent: Agent) -> str:
    """`.clinerules` may be a file or a folder, and CLAUDE.md is often a symlink to AGENTS.md."""
    path = (
        ".clinerules"
        if agent.instructions.startswith(".clinerules") and (root / ".clinerules").is_file()
        else agent.instructions
    )
    target = Path(os.path.realpath(root / path))
    is_shared = (root / path).is_symlink() and target.is_relative_to(root) and target.suffix == ".md"
    return target.relative_to(root).as_posix() if is_shared else path


def _edit(changes: ChangeSet, name: str, edit: Callable[[bytes], bytes | None]) -> None:
    path = ProjectPath(name)
    with _reading(changes.project, path):
        changes.write(path, edit(changes.read(path) or b""))


def _reading(project: Project, path: str) -> AbstractContextManager[None]:
    return refuse_unreadable(project.display_project_path(ProjectPath(path)), "Nothing was changed.")


def _with_server(agent: Agent, data: bytes) -> bytes | None:
    if not agent.servers.endswith(".toml"):
        is_there = jsonc.value_at(data, (agent.table, "okf")) is not None
        return data if is_there else jsonc.add_value(data, (agent.table,), {"okf": agent.entry})
    if _codex_entry(data) is not None:
        return data
    after = edits.append(data, ("\n" if data else "") + _CODEX_TABLE)
    _codex_entry(after)  # Which fails where mcp_servers is an inline table, since that cannot be added to.
    return after


def _without_server(agent: Agent, data: bytes) -> bytes | None:
    """An entry that someone has changed is theirs."""
    if not agent.servers.endswith(".toml"):
        keys = (agent.table, "okf")
        return jsonc.remove_value(data, keys) if jsonc.value_at(data, keys) == agent.entry else data
    source = text.decode(data)
    start = source.find(_CODEX_TABLE)
    if start < 0 or _codex_entry(data) != agent.entry:
        return data
    return (
        edits.apply(data, [edits.Splice(start - source.endswith("\n\n", 0, start), start + len(_CODEX_TABLE), "")])
        or None
    )


def _codex_entry(data: bytes) -> Any:
    import tomllib

    try:
        servers = tomllib.loads(text.decode(data)).get("mcp_servers")
    except (ValueError, RecursionError) as error:
        raise ParseError(
            f"okf cannot add a table to this TOML: {error}", "Correct it, or add [mcp_servers.okf] by hand."
        ) from None
    return servers.get("okf") if isinstance(servers, dict) else None
