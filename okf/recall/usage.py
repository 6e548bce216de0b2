"""The usage log: which concepts were read, and what was looked for in vain. It stays in the Git directory."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from okf import limits
from okf.errors import OkfError, Refusal
from okf.project import local_state
from okf.project.model import Project
from okf.util import clock, files, secrets, text

# Gaps have a file of their own, so that no amount of reading pushes one out.
READS, GAPS = "reads", "gaps"
# Whoever gives no session's name joins the last one, unless it has been quiet for this long.
SESSION_PAUSE = timedelta(minutes=30)
_TAIL_BYTES = 64 * 1024
NUDGE_AT_GAPS = 3
NUDGE_AFTER = timedelta(days=14)


class UsageEvent(NamedTuple):
    """`number` rises with each event of a log. `subject` is a path in the project, or a gap's text."""

    number: int
    at: str
    session: str
    # read, start, gap or search
    kind: str
    subject: str


def is_on(project: Project) -> bool:
    return project.repository is not None and project.config.usage and not os.environ.get("OKF_NO_USAGE")


def log_read(project: Project, path: str, session: str | None = None) -> None:
    if is_on(project):
        _append(project, READS, "read", path, session)


def log_start(project: Project, session: str) -> None:
    if is_on(project):
        _append(project, READS, "start", "", session)


def log_empty_search(project: Project, question: str) -> None:
    with suppress(OSError):  # A read-only clone can still be searched.
        if is_on(project):
            _append(project, GAPS, "search", _kept(question))


def log_gap(project: Project, note: str) -> UsageEvent:
    if not note.strip():
        raise OkfError("the note is empty", "Say what you looked for and did not find.")
    if len(note) > limits.TEXT_CHARACTERS:
        raise OkfError(f"the note is longer than {limits.TEXT_CHARACTERS:,} characters", "Shorten it.")
    if project.git and not is_on(project):
        raise Refusal("the usage log is switched off", "Unset OKF_NO_USAGE, and remove usage.enabled from okf.toml.")
    return _append(project, GAPS, "gap", _kept(note))


def read_events(project: Project, log: str) -> list[UsageEvent]:
    """Oldest first."""
    return _parsed(files.read(folder(project) / f"{log}.jsonl") or b"") if project.repository else []


def folder(project: Project) -> Path:
    return project.clone_state_dir / "usage"


def _kept(note: str) -> str:
    return text.one_line(secrets.mask(note), limits.TEXT_CHARACTERS)


def _append(project: Project, log: str, kind: str, subject: str, session: str | None = None) -> UsageEvent:
    file, now = folder(project) / f"{log}.jsonl", clock.now()
    with files.lock(folder(project) / "lock"):
        tails = {name: _tail(file.with_stem(name)) for name in (READS, GAPS)}
        last = {name: found[0] for name, tail in tails.items() if (found := _parsed(tail, newest=1))}
        latest = max(last.values(), key=lambda event: event.at, default=None)
        goes_on = latest and clock.format_utc(now - SESSION_PAUSE) <= latest.at
        session = (
            session or os.environ.get("OKF_SESSION") or (latest.session if latest and goes_on else os.urandom(6).hex())
        )
        event = UsageEvent(
            last[log].number + 1 if log in last else 1,
            clock.format_utc(now),
            session[: limits.NAME_CHARACTERS],
            kind,
            subject,
        )
        with open(file, "ab") as handle:
            # A writer that was killed may have left half a line.
            handle.write(b"\n" * (tails[log][-1:] not in (b"", b"\n")) + json.dumps(event._asdict()).encode() + b"\n")
            size = handle.tell()
        if size > limits.USAGE_BYTES:
            files.write(file, file.read_bytes()[-limits.USAGE_BYTES // 2 :].partition(b"\n")[2])
    return event


def _tail(file: Path) -> bytes:
    with suppress(FileNotFoundError), open(file, "rb") as handle:
        handle.seek(max(handle.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return handle.read()
    return b""


def _parsed(data: bytes, newest: int | None = None) -> list[UsageEvent]:
    found: list[UsageEvent] = []
    for line in reversed(data.split(b"\n")):
        with suppress(ValueError, TypeError, KeyError):
            stored = json.loads(line)
            event = UsageEvent(*(stored[key] for key in UsageEvent._fields))
            if list(map(type, event)) == [int, str, str, str, str]:
                found.append(event)
        if len(found) == newest:
            break
    return found[::-1]


def watermark(project: Project, log: str, name: str = "reviewed") -> int:
    """The number of the last event that was reviewed; or, by the other name, that was shown."""
    marks = files.read_state(_watermark_file(project, name)) if project.repository else {}
    return number if isinstance(number := marks.get(log), int) else 0


def mark_shown(project: Project, marks: Mapping[str, int]) -> None:
    files.write(_watermark_file(project, "shown"), files.to_json(marks))


def was_shown(project: Project) -> bool:
    return _watermark_file(project, "shown").exists()


def mark_reviewed(project: Project) -> None:
    """Whatever was logged after the last report stays pending."""
    _watermark_file(project, "shown").replace(_watermark_file(project, "reviewed"))


def unreviewed_events(project: Project, log: str) -> list[UsageEvent]:
    logged, mark = read_events(project, log), watermark(project, log)
    # A log that was deleted starts again at 1.
    return logged if logged and logged[-1].number < mark else [event for event in logged if event.number > mark]


def review_reminder(project: Project) -> str | None:
    if not is_on(project):
        return None
    gaps, overdue = unreviewed_events(project, GAPS), clock.format_utc(clock.now() - NUDGE_AFTER)
    if len(gaps) >= NUDGE_AT_GAPS or (gaps and gaps[0].at <= overdue):
        return f"{text.plural(len(gaps), 'gap')} in the knowledge to review: `okf reflect`"
    since = local_state.plan_waiting_since(project)
    return f"A plan has been waiting since {since[:10]}: `okf plan show`" if since and since <= overdue else None


def _watermark_file(project: Project, name: str) -> Path:
    return folder(project) / f"{name}.json"
