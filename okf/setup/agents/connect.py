"""Connect coding agents to a project, and disconnect them.

An agent gets a block in its instruction file and an entry for okf's MCP server. Claude Code also gets hooks. Every
file that is edited here is one that a team commits: okf never touches a user's own settings.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from okf.editing.changeset import ChangeSet
from okf.errors import Notice, Refusal, refuse_unreadable
from okf.path_types import ProjectPath
from okf.project import installation
from okf.project.model import Project
from okf.setup import github_workflow
from okf.setup.agents import claude, codex, instructions, jsonc

# Takes a file's content, which is empty if there is no file, and returns the new content or None to remove the file.
_Edit = Callable[[bytes], bytes | None]


class Agent(NamedTuple):
    """Where one coding agent looks for its instructions and its MCP servers."""

    instructions: str
    # The project's file that lists MCP servers. Empty if only the user's own settings can list them.
    servers: str = ""
    # The key of the servers in that file, if it is JSON.
    table: str = "mcpServers"
    arguments: Sequence[str] = ("mcp",)
    # What a new instruction file has to start with.
    preamble: str = ""

    @property
    def server_entry(self) -> dict[str, Any]:
        return {"command": "okf", "args": list(self.arguments)}


# An editor may start a server in any folder.
_IN_WORKSPACE = ("mcp", "-C", "${workspaceFolder}")
AGENTS = {
    "claude": Agent("CLAUDE.md", ".mcp.json"),
    "codex": Agent("AGENTS.md", ".codex/config.toml"),
    "cursor": Agent("AGENTS.md", ".cursor/mcp.json", arguments=_IN_WORKSPACE),
    "cline": Agent(".clinerules/okf.md"),
    "copilot": Agent(".github/copilot-instructions.md", ".vscode/mcp.json", table="servers", arguments=_IN_WORKSPACE),
    "gemini": Agent("GEMINI.md", ".gemini/settings.json"),
    "windsurf": Agent(".windsurf/rules/okf.md", preamble=instructions.ALWAYS_ON),
}


def connect(changes: ChangeSet, names: Sequence[str], source: str | None) -> None:
    """Add the edits that connect the named agents. `source` is what the instructions say to install with pip.

    A block or an entry that is already there stays as it is, even where it differs from what okf would write.
    """
    project = changes.project
    notices: list[Notice] = []

    def add_instructions(agent: Agent, data: bytes) -> bytes:
        if instructions.has_block(data):
            return data
        return instructions.add_block(data, project, source or _default_source(notices), agent.preamble)

    for name in dict.fromkeys(names):
        agent = AGENTS[name]
        _edit_file(changes, _instruction_file(project.root, agent), partial(add_instructions, agent))
        if agent.servers:
            _edit_file(changes, ProjectPath(agent.servers), partial(_add_server, agent))
        else:
            entry = {"command": str(installation.program_path()), "args": ["mcp", "-C", str(project.root)]}
            message = f"{name} reads MCP servers only from your own settings, which okf does not touch"
            notices.append(Notice(message, f'Add this under mcpServers there: "okf": {json.dumps(entry)}'))
        if name == "claude":
            _edit_file(changes, claude.SETTINGS, claude.add_hooks)
    if any(AGENTS[name].servers for name in names):
        notices += _server_problems()
    changes.notices += dict.fromkeys(notices)


def disconnect(changes: ChangeSet) -> None:
    """Add the edits that take okf out of every agent's files. A file that cannot be read is reported and left."""
    root = changes.project.root
    removals: list[tuple[ProjectPath, _Edit]] = [(claude.SETTINGS, claude.remove_hooks)]
    for agent in AGENTS.values():
        removals.append((_instruction_file(root, agent), instructions.remove_block))
        if agent.servers:
            removals.append((ProjectPath(agent.servers), partial(_remove_server, agent)))
    for path, edit in removals:
        # Agents can share an instruction file, so an earlier edit may have removed this one.
        is_removed = any(write.path == path and not write.after for write in changes.writes)
        if is_removed or not _mentions_okf(root / path):
            continue
        try:
            _edit_file(changes, path, edit)
        except Refusal as error:
            changes.notices.append(Notice(error.message, "Take okf out of that file by hand."))


def find_problems(project: Project) -> Iterator[Notice]:
    """Yield the reasons why an agent that is connected to the project would not work with okf."""
    if any(agent.servers and _mentions_okf(project.root / agent.servers) for agent in AGENTS.values()):
        yield from _server_problems()
    settings = project.root / claude.SETTINGS
    if _mentions_okf(settings):
        with _refuse_unreadable(project, claude.SETTINGS):
            missing = claude.missing_hooks(settings.read_bytes())
        if 0 < len(missing) < len(claude.HOOKS):
            events = ", ".join(hook.event for hook in missing)
            yield Notice(f"{claude.SETTINGS} lacks okf's hooks for {events}", "Run `okf init --agent claude`.")


def _server_problems() -> Iterator[Notice]:
    if not find_spec("mcp"):
        yield Notice(
            "the MCP server cannot start without the mcp package",
            installation.install_hint(installation.MCP_REQUIREMENT),
        )
    if installation.command_name() != "okf":
        fix = f"Link {installation.command_name()} into a folder on your path."
        yield Notice("agents start the MCP server as okf, which on your path is not this installation", fix)


def _default_source(notices: list[Notice]) -> str:
    """Return the pip requirement for this copy of okf. If others cannot install that, return okf's name and say so."""
    pinned = github_workflow.pinned_source()
    # For a copy from a local path, the workflow's source is a GitHub expression, which means nothing to an agent.
    if "${{" not in pinned:
        return pinned
    name = github_workflow.DISTRIBUTION
    message = f"this okf came from a place on this machine, so the instructions say to install {name}"
    notices.append(Notice(message, "If your team gets okf from elsewhere, edit that line of the block."))
    return name


def _mentions_okf(file: Path) -> bool:
    return file.is_file() and b"okf" in file.read_bytes()


def _instruction_file(root: Path, agent: Agent) -> ProjectPath:
    """Return the file that holds, or is to hold, okf's block for this agent."""
    path = agent.instructions
    # `.clinerules` may be a file or a folder.
    if path.startswith(".clinerules") and (root / ".clinerules").is_file():
        path = ".clinerules"
    # CLAUDE.md is often a symlink to AGENTS.md.
    target = Path(os.path.realpath(root / path))
    if (root / path).is_symlink() and target.is_relative_to(root) and target.suffix == ".md":
        path = target.relative_to(root).as_posix()
    return ProjectPath(path)


def _edit_file(changes: ChangeSet, path: ProjectPath, edit: _Edit) -> None:
    with _refuse_unreadable(changes.project, path):
        changes.write(path, edit(changes.read(path) or b""))


def _refuse_unreadable(project: Project, path: ProjectPath) -> AbstractContextManager[None]:
    return refuse_unreadable(project.display_project_path(path), "Nothing was changed.")


def _add_server(agent: Agent, data: bytes) -> bytes:
    if agent is AGENTS["codex"]:
        return codex.add_server(data)
    if jsonc.value_at(data, (agent.table, "okf")) is not None:
        return data
    return jsonc.add_value(data, (agent.table,), {"okf": agent.server_entry})


def _remove_server(agent: Agent, data: bytes) -> bytes | None:
    """Remove okf's entry, unless someone has changed it and so made it their own."""
    if agent is AGENTS["codex"]:
        return codex.remove_server(data)
    keys = (agent.table, "okf")
    if jsonc.value_at(data, keys) != agent.server_entry:
        return data
    return jsonc.remove_value(data, keys)
