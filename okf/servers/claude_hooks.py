"""What Claude Code's hooks call. Whatever goes wrong is noted for `doctor`, and never reaches the agent."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from okf.errors import OkfError
from okf.git import repository as repositories
from okf.path_types import ProjectPath
from okf.project import discovery, installation, local_state
from okf.project.model import Project
from okf.util import files, text

Json = dict[str, Any]
# Claude Code takes no more context than this from a hook.
_CONTEXT_CHARACTERS = 10_000
_LOSSES_SHOWN = 15
_SESSIONS_REMEMBERED = 100


def respond(event: str, data: bytes) -> Json | None:
    """The answer to print, if there is one. Outside a project there is none."""
    if os.environ.get(installation.LEARNING):
        return None  # This session is a learner's own question to the agent.
    repository = None
    try:
        try:
            given = json.loads(data)
        except (ValueError, RecursionError):
            given = None
        start = _folder(given)
        repository = repositories.find(start)
        project = discovery.find_project(start, repository)
        if not isinstance(given, dict):
            raise OkfError("its input is not a JSON object")
        answer = _HANDLERS[event](project, given) if project and repository else None
        if repository:
            local_state.record_hook_failure(repository, event, None)
        return answer
    except Exception as error:
        with suppress(Exception):
            if repository:
                local_state.record_hook_failure(
                    repository, event, str(error) if isinstance(error, OkfError) else repr(error)
                )
        return None


def _folder(given: object) -> Path:
    """Where the agent is working, which follows it into a worktree; else where it was started."""
    named = given.get("cwd") if isinstance(given, dict) else None
    folders = [
        Path(name).resolve()
        for name in (named, os.environ.get("CLAUDE_PROJECT_DIR"), ".")
        if isinstance(name, str) and os.path.isdir(name)
    ]
    return next(filter(discovery.has_settings_above, folders), folders[0])


def _field(given: Json, *keys: str) -> str:
    value: Any = given
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    if not (isinstance(value, str) and value):
        raise OkfError(f"its input has no {'.'.join(keys)}, so the agent's format may have changed")
    return value


def _session_start(project: Project, given: Json) -> Json:
    from okf.recall import usage
    from okf.recall.briefing import build
    from okf.recall.briefing.budget import SMALLEST_BUDGET

    if isinstance(given.get("session_id"), str):
        usage.log_start(project, given["session_id"])
    budget = min(project.config.budget, _CONTEXT_CHARACTERS // 2)
    while _length(said := build.build_briefing(project, budget=budget)[0].text) > _CONTEXT_CHARACTERS:
        budget = max(budget * 3 // 4, SMALLEST_BUDGET)
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": said}}


def _length(said: str) -> int:
    """As JavaScript counts it."""
    return len(said.encode("utf-16-le", errors="replace")) // 2


def _post_tool_use(project: Project, given: Json) -> None:
    if _field(given, "tool_name") != "Read":
        return
    session, file = _field(given, "session_id"), _field(given, "tool_input", "file_path")
    place = Path(given.get("cwd") or ".", file).resolve()
    if file.endswith(".md") and place.is_relative_to(project.root):
        from okf.recall import usage
        from okf.search import indexing

        if indexing.is_searched(project, path := ProjectPath(place.relative_to(project.root).as_posix())):
            usage.log_read(project, path, session)


def _stop(project: Project, given: Json) -> Json | None:
    """Each kind of reminder is given once in a session, so that the agent is always free to stop the second time."""
    session = _field(given, "session_id")[:200]
    if given.get("stop_hook_active"):
        return None
    file = project.state_dir / "reminded.json"
    with files.lock(file.with_suffix(".lock")):
        given_before = files.read_state(file)
        due = {key: said for kind, said in _reminders(project) if (key := f"{kind} {session}") not in given_before}
        if not due:
            return None
        files.write(file, files.to_json(dict.fromkeys([*given_before, *due][-_SESSIONS_REMEMBERED:], True)))
    return {"decision": "block", "reason": installation.qualify_commands("\n\n".join(due.values()), project.root)}


def _session_end(project: Project, given: Json) -> None:
    if any((project.clone_state_dir / "learn").glob("*/enabled")):
        from okf.learning import run

        run.after_session(project, Path(_field(given, "transcript_path")).expanduser().absolute())


def _reminders(project: Project) -> Iterator[tuple[str, str]]:
    from okf.plans import lifecycle
    from okf.recall.status import status

    report = status(project) if project.config.contract else {}
    if paths := [
        path for key in ("unpublished_journals", "unpublished_changes", "edited_views") for path in report.get(key, ())
    ]:
        names = text.join_some([text.one_line(path) for path in paths])
        yield (
            "unpublished",
            f"Knowledge is not published yet: {names}. If this work is yours and "
            "is ready, run `okf publish -m SUMMARY --next TEXT`. Otherwise just stop: this is the only reminder.",
        )
    if lifecycle.is_recent(project) and (losses := lifecycle.find_losses(project)):
        prefix = project.paths.bundle_in_project
        lines = "".join(
            f"\n- {text.one_line(prefix + loss.path)}:{loss.line}: {loss.describe()}" for loss in losses[:_LOSSES_SHOWN]
        )
        yield (
            "lost",
            f"Since the plan was made, {text.plural(len(losses), 'line')} lost a fact; `okf plan "
            f"check` lists them.{lines}\n"
            "Put back what still holds, or tell the user. This is the only reminder.",
        )


_HANDLERS: dict[str, Callable[[Project, Json], Json | None]] = {
    "session-start": _session_start,
    "post-tool-use": _post_tool_use,
    "stop": _stop,
    "session-end": _session_end,
}
