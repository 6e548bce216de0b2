"""Add okf's hooks to Claude Code's project settings, find them there, and remove them.

The settings list *groups* under each event. A group has an optional matcher and a list of commands to run.
"""

from typing import Any, NamedTuple

from okf.errors import Notice
from okf.path_types import ProjectPath
from okf.project.model import Project
from okf.setup.agents import jsonc
from okf.setup.git_hooks import COMMAND_SETTING
from okf.util import files


class ClaudeHook(NamedTuple):
    """One of okf's hooks for Claude Code."""

    event: str
    # The argument of `okf hook`.
    name: str
    timeout_seconds: int
    # The tools that the hook is for. Empty for an event that has no tool.
    matcher: str = ""

    @property
    def group(self) -> dict[str, Any]:
        """The group that okf adds to the settings."""
        # It runs the installation that `init` noted, and never exits with status 2, which would block the agent.
        command = f'"$(git config {COMMAND_SETTING} || echo okf)" hook {self.name} || true'
        matcher = {"matcher": self.matcher} if self.matcher else {}
        return {**matcher, "hooks": [{"type": "command", "command": command, "timeout": self.timeout_seconds}]}


SETTINGS = ProjectPath(".claude/settings.json")
_SESSION_END = ClaudeHook("SessionEnd", "session-end", timeout_seconds=5)
HOOKS = (
    ClaudeHook("SessionStart", "session-start", timeout_seconds=60),
    ClaudeHook("PostToolUse", "post-tool-use", timeout_seconds=10, matcher="Read"),
    ClaudeHook("Stop", "stop", timeout_seconds=30),
    _SESSION_END,
)


def missing_hooks(settings: bytes) -> list[ClaudeHook]:
    return [hook for hook in HOOKS if all(_position_in(group, hook) is None for group in _groups(settings, hook))]


def add_hooks(settings: bytes | None) -> bytes | None:
    for hook in missing_hooks(settings or b""):
        settings = jsonc.add_value(settings, ("hooks", hook.event), [hook.group])
    return settings


def remove_hooks(settings: bytes) -> bytes | None:
    """Return the settings without okf's hooks, or None if okf made the file. A hook that someone changed stays.

    Someone may have put a hook of their own into okf's group, so a group goes only if it is as okf wrote it.
    """
    for hook in HOOKS:
        [entry] = hook.group["hooks"]
        # Backwards, so that a removal does not shift the groups that are still to come.
        for number, group in reversed(list(enumerate(_groups(settings, hook)))):
            keys: list[str | int] = ["hooks", hook.event, number]
            if group != hook.group:
                if _position_in(group, hook) is None or entry not in group["hooks"] or len(group["hooks"]) == 1:
                    continue
                keys += ["hooks", group["hooks"].index(entry)]
            remaining = jsonc.remove_value(settings, keys)
            if remaining is None:
                return None
            settings = remaining
    return settings


def check_learning_hook(project: Project) -> list[Notice]:
    """Return a notice if the project's settings lack the hook that starts the learners."""
    if _SESSION_END in missing_hooks(files.read(project.root / SETTINGS) or b""):
        return [Notice("no hook starts the learners in this project yet", "Run `okf init --agent claude`.")]
    return []


def _groups(settings: bytes, hook: ClaudeHook) -> list[Any]:
    groups = jsonc.value_at(settings, ("hooks", hook.event))
    return groups if isinstance(groups, list) else []


def _position_in(group: object, hook: ClaudeHook) -> int | None:
    """Return which of the group's commands runs `hook`, or None if none does."""
    entries = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(entries, list):
        return None
    for position, entry in enumerate(entries):
        command = entry.get("command") if isinstance(entry, dict) else None
        if isinstance(command, str) and "okf" in command and f" hook {hook.name}" in command:
            return position
    return None
