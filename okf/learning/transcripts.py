"""What learners read: exchanges from a transcript, or commits. Secrets are taken out here, before all else."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from okf import limits
from okf.errors import Notice, OkfError, ParseError
from okf.git import history
from okf.project.model import Project
from okf.util import clock, secrets, text
from okf.util.regex import lazy_compile

CUT = "[…]"
_ASSISTANT_CHARACTERS, _USER_CHARACTERS = 1200, 4000
_MOST_COMMITS = 5000
# What an agent wraps around text that the user did not type.
_WRAPPER = lazy_compile(
    r"<((?:system|command|local-command|bash|task|ide|user|environment|turn|subagent)[-_][\w-]+|INSTRUCTIONS)\b[^<>]*>"
    r"[\s\S]*?(?:</\1>|\Z)"
)
_NOT_TYPED = (
    "[Request interrupted",
    "Stop hook feedback",
    "Caveat:",
    "# AGENTS.md instructions",
    "This session is being continued",
)
_OURS = lazy_compile(
    r"(?m)^# Briefing\n(?:(?:## |[ ]*- |>|More: ).*\n?|\n)*|<!-- BEGIN okf -->[\s\S]*?(?:<!-- END okf -->|\Z)"
)
_TRAILER = lazy_compile(r"(?m)^(?:[A-Z][a-z]+(?:-[A-Za-z]+)+|Fixes|Closes|Refs): .*\n?")


class Exchange(NamedTuple):
    """An assistant's turn and the user's reply. For a commit, the reply is its message."""

    # The same whenever the same words are read again.
    id: str
    day: str
    # How a concept names where it came from.
    source: str
    assistant: str
    user: str

    @property
    def is_commit(self) -> bool:
        return self.source.startswith("commit ")


def from_transcript(file: Path) -> tuple[list[Exchange], list[Notice]]:
    """One exchange for each turn of the user's."""
    status = file.stat()
    if status.st_size > limits.TRANSCRIPT_BYTES:
        raise OkfError(f"{file} is larger than {limits.TRANSCRIPT_BYTES >> 20} MB", "Give a part of it.")
    day = clock.format_utc(datetime.fromtimestamp(status.st_mtime, UTC))[:10]
    exchanges, bad_lines, briefed = [], list[str](), set[str]()
    said, history, has_turns, has_rows = "", "", False, False
    for row in _rows(file, bad_lines):
        has_rows = has_rows or row.get("type") in (None, "user", "assistant", "response_item", "message")
        briefed.update(line for briefing in _briefings(row) for line in _statements(briefing))
        agent, role, words = _turn(row)
        has_turns = has_turns or bool(role)
        at = next((clock.parse_instant(row[key]) for key in ("timestamp", "at") if isinstance(row.get(key), str)), None)
        day = clock.format_utc(at)[:10] if at else day
        if role == "assistant":
            said = f"{said}\n{words}".strip()
        elif role == "user" and (typed := _typed(words, briefed)):
            # A resumed session repeats its turns with their times. Without times, what came before tells turns apart.
            history = text.digest(f"{at.isoformat() if at else history + said}\0{typed}".encode())
            assistant = _clean(said)[-_ASSISTANT_CHARACTERS:]
            exchanges.append(Exchange(history[:20], day, f"{agent} of {day}", assistant, typed[:_USER_CHARACTERS]))
            said = ""
    if not has_turns and (has_rows or bad_lines):
        fix = 'Give a Claude Code or Codex transcript, or lines such as {"role": "user", "content": "..."}.'
        raise OkfError(f"{file} has no turn that okf can read", fix)
    skipped = (
        [Notice(f"{file}: skipped line {text.join_some(bad_lines)}, which is not a JSON object")] if bad_lines else []
    )
    return exchanges, skipped


def from_history(project: Project, revisions: str) -> list[Exchange]:
    exchanges = []
    for commit, time, message in history.read_messages(
        project.git, revisions, project.paths.project_in_repo, _MOST_COMMITS
    ):
        message = _clean(_TRAILER.sub("", message)).strip()[:_USER_CHARACTERS]
        day = clock.format_utc(datetime.fromtimestamp(time, UTC))[:10]
        # Not by its id, which a rebase changes.
        exchanges.append(
            Exchange(text.digest(f"{time}\0{message}".encode())[:20], day, f"commit {commit[:12]}", "", message)
        )
    return exchanges


def _rows(file: Path, bad_lines: list[str]) -> Iterator[dict[str, Any]]:
    with open(file, "rb") as handle:
        for number, line in enumerate(handle, 1):
            try:
                source = text.decode(line, limits.TRANSCRIPT_BYTES)
                row = json.loads(source) if source.strip() else {"type": "blank"}
            except ParseError as error:
                if line.endswith(b"\n") or number == 1:
                    raise OkfError(f"{file}:{number}: {error.message}", error.fix) from None
                row = None
            except (ValueError, RecursionError):
                row = None
            if isinstance(row, dict):
                yield row
            # The agent may be in the middle of writing the last line.
            elif line.endswith(b"\n") or number == 1:
                bad_lines.append(str(number))


def _turn(row: dict[str, Any]) -> tuple[str, str, str]:
    """Whose transcript it is, the role, and the words. The role is empty for a row that is no turn."""
    agent, message = "conversation", row
    if isinstance(row.get("message"), dict):
        agent, message = "Claude Code session", row["message"]
    elif row.get("type") == "response_item" and isinstance(row.get("payload"), dict):
        agent, message = "Codex session", row["payload"]
    role, content = message.get("role"), message.get("content", message.get("text"))
    if role not in ("user", "assistant") or not isinstance(content, str | list):
        return agent, "", ""
    if "toolUseResult" in row or any(row.get(key) for key in ("isMeta", "isSidechain", "isCompactSummary")):
        return agent, "other", ""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = (
        b.get("text") for b in blocks if isinstance(b, dict) and b.get("type") in ("text", "input_text", "output_text")
    )
    return (
        agent,
        role,
        "\n".join(part for part in texts if isinstance(part, str) and not part.lstrip().startswith(_NOT_TYPED)),
    )


def _briefings(value: object, depth: int = 0) -> Iterator[str]:
    """What okf put into the context, wherever in a row the agent keeps it."""
    if isinstance(value, str) and "# Briefing" in value:
        yield from _OURS.findall(text.normalize(value.replace("\\n", "\n")).replace("# Briefing\n", "\n# Briefing\n"))
    elif isinstance(value, dict | list) and depth < 8:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _briefings(item, depth + 1)


def _statements(briefing: str) -> Iterator[str]:
    lines = (line.lstrip("->* ") for line in briefing.split("\n"))
    parts = (part.rstrip(".… ") for line in lines for part in (line, line.partition(": ")[2], *line.split(". ")))
    return (part for part in parts if len(part.split()) >= 5)


def _typed(words: str, briefed: set[str]) -> str:
    typed = _OURS.sub(f"{CUT}\n", _WRAPPER.sub("", text.normalize(words)))
    for statement in sorted((statement for statement in briefed if statement in typed), key=len, reverse=True):
        typed = typed.replace(statement, CUT)
    return _clean(typed).strip()


def _clean(words: str) -> str:
    """Before anything is cut short, since half a secret would not be recognised."""
    return secrets.mask(words.encode(errors="replace").decode(), strictly=True)
