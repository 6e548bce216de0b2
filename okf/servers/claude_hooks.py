"""Answer the hooks that `okf init --agent claude` installs in Claude Code.

Claude Code sends a JSON payload for each event, and reads a JSON answer. A failure never reaches the agent: it is
saved for `okf doctor` to report. Each handler imports what it needs, because one of them runs after every file read.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from okf.errors import OkfError
from okf.git import repository as repositories
from okf.path_types import BundlePath, ProjectPath
from okf.project import discovery, installation, local_state
from okf.project.model import Project
from okf.util import files, text

Json = dict[str, Any]
# Claude Code takes no more context than this from a hook.
_CONTEXT_CHARACTERS = 10_000
_LOSSES_SHOWN = 15
_REMINDERS_REMEMBERED = 100


def respond(event: str, data: bytes) -> Json | None:
    """Handle one event, and return the answer to print. Return None if there is none, as outside a project."""
    if os.environ.get(installation.LEARNING_VARIABLE):
        return None  # This session is a learner's own question to the agent.
    repository = None
    try:
        payload = _parse_payload(data)
        folder = _working_folder(payload or {})
        repository = repositories.find(folder)
        project = discovery.find_project(folder, repository)
        # Raised only now, when there is a repository to save the failure in.
        if payload is None:
            raise OkfError("its input is not a JSON object")
        if repository is None:
            return None
        answer = _HANDLERS[event](project, payload) if project else None
        local_state.record_hook_failure(repository, event, None)  # Clears an earlier failure.
        return answer
    except Exception as error:
        if repository:
            with suppress(Exception):
                message = str(error) if isinstance(error, OkfError) else repr(error)
                local_state.record_hook_failure(repository, event, message)
        return None


def _parse_payload(data: bytes) -> Json | None:
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return payload if isinstance(payload, dict) else None


def _working_folder(payload: Json) -> Path:
    """Return the folder that the agent works in, which may be a worktree.

    If that is in no project, try the folder where the agent was started.
    """
    names = (payload.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR"), ".")
    folders = [Path(name).resolve() for name in names if isinstance(name, str) and os.path.isdir(name)]
    return next(filter(discovery.has_settings_above, folders), folders[0])


def _require_text(payload: Json, *keys: str) -> str:
    """Return the text that `keys` lead to in nested objects. Raise `OkfError` if there is none."""
    value: Any = payload
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    if not (isinstance(value, str) and value):
        raise OkfError(f"its input has no {'.'.join(keys)}, so the agent's format may have changed")
    return value


def _on_session_start(project: Project, payload: Json) -> Json:
    """Give the agent the briefing, with a smaller budget if Claude Code would cut it short."""
    from okf.recall import usage
    from okf.recall.briefing.budget import SMALLEST_BUDGET
    from okf.recall.briefing.build import build_briefing

    if isinstance(payload.get("session_id"), str):
        usage.log_start(project, payload["session_id"])
    budget = min(project.config.budget, _CONTEXT_CHARACTERS // 2)
    while True:
        briefing, _notices = build_briefing(project, budget=budget)
        if _javascript_length(briefing.text) <= _CONTEXT_CHARACTERS:
            return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": briefing.text}}
        budget = max(budget * 3 // 4, SMALLEST_BUDGET)


def _javascript_length(content: str) -> int:
    """Count UTF-16 code units, as Claude Code does."""
    return len(content.encode("utf-16-le", errors="replace")) // 2


def _on_post_tool_use(project: Project, payload: Json) -> None:
    """Note in the usage log that the agent read a concept or a journal."""
    if _require_text(payload, "tool_name") != "Read":
        return
    session = _require_text(payload, "session_id")
    name = _require_text(payload, "tool_input", "file_path")
    file = Path(payload.get("cwd") or ".", name).resolve()
    if name.endswith(".md") and file.is_relative_to(project.root):
        from okf.recall import usage
        from okf.search import indexing

        path = ProjectPath(file.relative_to(project.root).as_posix())
        if indexing.is_searched(project, path):
            usage.log_read(project, path, session)


def _on_stop(project: Project, payload: Json) -> Json | None:
    """Keep the agent from stopping while it has unpublished work, or has lost facts while following a plan.

    Each kind of reminder is given once in a session, so the agent is always free to stop the second time.
    """
    session = _require_text(payload, "session_id")[:200]
    if payload.get("stop_hook_active"):
        return None
    file = project.state_dir / "reminded.json"
    with files.lock(file.with_suffix(".lock")):
        already_given = files.read_state(file)
        reminders = {f"{kind} {session}": reminder for kind, reminder in _find_reminders(project)}
        due = {key: reminder for key, reminder in reminders.items() if key not in already_given}
        if not due:
            return None
        newest_keys = [*already_given, *due][-_REMINDERS_REMEMBERED:]
        files.write(file, files.to_json(dict.fromkeys(newest_keys, True)))
    return {"decision": "block", "reason": installation.qualify_commands("\n\n".join(due.values()), project.root)}


def _find_reminders(project: Project) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each reminder that applies now."""
    if reminder := _unpublished_reminder(project):
        yield "unpublished", reminder
    if reminder := _lost_facts_reminder(project):
        yield "lost", reminder


def _unpublished_reminder(project: Project) -> str | None:
    if not project.config.contract:
        return None
    from okf.recall.status import read_status

    status = read_status(project)
    paths = [*status.unpublished_journals, *status.unpublished_changes, *status.edited_views]
    if not paths:
        return None
    names = text.join_some([text.one_line(path) for path in paths])
    return (
        f"Knowledge is not published yet: {names}. If this work is yours and is ready, "
        "run `okf publish -m SUMMARY --next TEXT`. Otherwise just stop: this is the only reminder."
    )


def _lost_facts_reminder(project: Project) -> str | None:
    from okf.plans import lifecycle

    losses = lifecycle.find_losses(project) if lifecycle.is_recent(project) else []
    if not losses:
        return None
    count = text.plural(len(losses), "line")
    lines = [f"Since the plan was made, {count} lost a fact; `okf plan check` lists them."]
    for loss in losses[:_LOSSES_SHOWN]:
        path = project.paths.to_project(BundlePath(loss.path))
        lines.append(f"- {text.one_line(path)}:{loss.line}: {loss.describe()}")
    lines.append("Put back what still holds, or tell the user. This is the only reminder.")
    return "\n".join(lines)


def _on_session_end(project: Project, payload: Json) -> None:
    """Hand the session's transcript to the learners, if any is enabled."""
    if any((project.clone_state_dir / "learn").glob("*/enabled")):
        from okf.learning import run

        run.after_session(project, Path(_require_text(payload, "transcript_path")).expanduser().absolute())


_HANDLERS: dict[str, Callable[[Project, Json], Json | None]] = {
    "session-start": _on_session_start,
    "post-tool-use": _on_post_tool_use,
    "stop": _on_stop,
    "session-end": _on_session_end,
}
