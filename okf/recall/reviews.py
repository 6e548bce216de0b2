"""How far the usage log has been reviewed, and the nudge when that is overdue."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path

from okf import clock, files, text
from okf.knowledge import plan_state
from okf.project import Project
from okf.recall import usage
from okf.recall.usage import Event

NUDGE_AT_GAPS = 3
NUDGE_AFTER = timedelta(days=14)


def watermark(project: Project, log: str, name: str = "reviewed") -> int:
    """The number of the last event that was reviewed; or, by the other name, that was shown."""
    marks = files.read_state(_file(project, name)) if project.repository else {}
    return number if isinstance(number := marks.get(log), int) else 0


def note_shown(project: Project, marks: Mapping[str, int]) -> None:
    files.write(_file(project, "shown"), files.to_json(marks))


def was_shown(project: Project) -> bool:
    return _file(project, "shown").exists()


def mark_reviewed(project: Project) -> None:
    """Whatever was logged after the last report stays pending."""
    _file(project, "shown").replace(_file(project, "reviewed"))


def pending(project: Project, log: str) -> list[Event]:
    events, mark = usage.events(project, log), watermark(project, log)
    # A log that was deleted starts again at 1.
    return events if events and events[-1].number < mark else [event for event in events if event.number > mark]


def nudge(project: Project) -> str | None:
    if not usage.is_on(project):
        return None
    gaps, overdue = pending(project, usage.GAPS), clock.stamp(clock.now() - NUDGE_AFTER)
    if len(gaps) >= NUDGE_AT_GAPS or (gaps and gaps[0].at <= overdue):
        return f"{text.count(len(gaps), 'gap')} in the knowledge to review: `okf reflect`"
    since = plan_state.waiting_since(project)
    return f"A plan has been waiting since {since[:10]}: `okf plan show`" if since and since <= overdue else None


def _file(project: Project, name: str) -> Path:
    return usage.folder(project) / f"{name}.json"
