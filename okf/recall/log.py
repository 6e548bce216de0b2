"""`log`: the records, newest first."""

from typing import Any

from okf.errors import OkfError
from okf.project.model import Project
from okf.records import fold, item_keys, store
from okf.records.record import ItemChange, Record, UnreadableRecord
from okf.util import clock, text


def read_log(
    project: Project, *, topic: str | None = None, since: str | None = None, item: str | None = None
) -> tuple[list[dict[str, Any]], list[UnreadableRecord]]:
    """The entries, and the records that could not be read."""
    records, broken, retracted = fold.split_usable(store.read(project.disk()))
    start = clock.parse_instant(since) if since is not None else None
    if since is not None and start is None:
        raise OkfError(f"{text.one_line(since, 60)!r} is not a date", "Write it as 2026-01-31 or 2026-01-31T09:30:00Z.")
    wanted = item_keys.parse(item).item if item else None
    entries = [
        record_to_json(project, record, record.id in retracted)
        for record in reversed(records)
        if (topic is None or record.topic == text.slug(topic))
        and (start is None or record.at >= clock.format_utc(start))
        and (wanted is None or any(change.item == wanted for change in record.changes))
    ]
    return entries, broken


def record_to_json(project: Project, record: Record, retracted: bool) -> dict[str, Any]:
    return {
        "id": record.id,
        "at": record.at,
        "author": record.author,
        "topic": record.topic,
        "summary": record.log,
        "changes": [change_to_json(change) for change in record.changes],
        "next": record.next,
        "retracts": list(record.retracts),
        "retracted": retracted,
        "path": project.paths.to_project(record.path),
        "journal": project.paths.to_project(record.journal),
    }


def change_to_json(change: ItemChange) -> dict[str, Any]:
    return {"item": change.item, "section": change.section, "statement": change.statement, "removed": change.removed}
