"""okf's hooks in Claude Code's project settings."""

from functools import partial
from typing import Any, NamedTuple

from okf.errors import Notice
from okf.project.model import Project
from okf.setup.agents import jsonc
from okf.setup.git_hooks import COMMAND_SETTING
from okf.util import files

SETTINGS = ".claude/settings.json"


class ClaudeHook(NamedTuple):
    event: str
    # What follows `okf hook`.
    name: str
    seconds: int
    tools: str = ""

    @property
    def group(self) -> dict[str, Any]:
        # Through the installation that `init` noted, and never with exit status 2, which would block the agent.
        command = f'"$(git config {COMMAND_SETTING} || echo okf)" hook {self.name} || true'
        matcher = {"matcher": self.tools} if self.tools else {}
        return {**matcher, "hooks": [{"type": "command", "command": command, "timeout": self.seconds}]}


HOOKS = (
    ClaudeHook("SessionStart", "session-start", 60),
    ClaudeHook("PostToolUse", "post-tool-use", 10, "Read"),
    ClaudeHook("Stop", "stop", 30),
    ClaudeHook("SessionEnd", "session-end", 5),
)


def missing_hooks(data: bytes) -> list[ClaudeHook]:
    return [hook for hook in HOOKS if not any(_holds(hook, group) for group in _groups(data, hook))]


def add_hooks(data: bytes) -> bytes:
    for hook in missing_hooks(data):
        data = jsonc.add_value(data, ("hooks", hook.event), [hook.group])
    return data


def remove_hooks(data: bytes) -> bytes | None:
    """Someone may have put a hook of their own into okf's group, so the group goes only if that empties it."""
    left: bytes | None = data
    for hook in HOOKS:
        for number, group in reversed(list(enumerate(_groups(left or b"", hook)))):
            if left and _holds(hook, group):
                keys: list[str | int] = ["hooks", hook.event, number]
                if len(group["hooks"]) > 1:
                    keys += ["hooks", list(map(partial(_is, hook), group["hooks"])).index(True)]
                left = jsonc.remove_value(left, keys)
    return left


def _groups(data: bytes, hook: ClaudeHook) -> list[Any]:
    groups = jsonc.value_at(data, ("hooks", hook.event))
    return groups if isinstance(groups, list) else []


def _holds(hook: ClaudeHook, group: object) -> bool:
    entries = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(entries, list) and any(_is(hook, entry) for entry in entries)


def _is(hook: ClaudeHook, entry: object) -> bool:
    command = entry.get("command") if isinstance(entry, dict) else None
    return isinstance(command, str) and "okf" in command and f" hook {hook.name}" in command


def check_learning_hook(project: Project) -> list[Notice]:
    absent = missing_hooks(files.read(project.root / SETTINGS) or b"")
    notice = Notice("no hook starts the learners in this project yet", "Run `okf init --agent claude`.")
    return [notice for hook in absent if hook.name == "session-end"]
