"""Reads ClineFlow's earlier layout: five hand-written ledgers and a log."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from okf import limits
from okf.bundle import documents
from okf.bundle.yaml import reader, writer
from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError
from okf.project import layout
from okf.records.record import ItemChange
from okf.util import clock, text
from okf.util.regex import lazy_compile

_BOOKKEEPING = ("version", "updated_at", "journal_refs", "next_step_refs")
_SUMMARY_KEYS = tuple(f"{ledger}_summary" for ledger in layout.SECTIONS)
_BULLET = lazy_compile(r"(?:[-*+]|[0-9]+[.)]) +")
_BOLD_LABEL = lazy_compile(r"\*\*([^*]+)\*\*")


class LegacyEvent(NamedTuple):
    """A timeline event or a log entry. `at` is None where the source gives no usable time."""

    at: str | None
    summary: str
    actor: str | None = None
    refs: tuple[str, ...] = ()


def read_ledger(data: bytes) -> YamlDocument:
    parsed = reader.parse_yaml(text.decode(data), typed_keys=(), item_limit=limits.LEDGER_ITEMS)
    if not isinstance(parsed.data, dict):
        raise ParseError("a ledger is a YAML mapping", "Correct it.")
    return parsed


def time_of(value: object) -> str | None:
    moment = clock.parse_instant(value) or clock.parse(f"{value}Z") if isinstance(value, str) else None
    return clock.format_utc(moment) if moment else None


def statements(ledgers: Mapping[str, dict[str, Any]]) -> list[ItemChange]:
    """A key that the layout does not have is kept too, under its name."""
    changes: dict[str, ItemChange] = {}
    for ledger, data in ledgers.items():
        sections = layout.SECTIONS.get(ledger, _SUMMARY_KEYS)
        for key, value in data.items():
            if key in _BOOKKEEPING or (ledger, key) in (
                ("timeline", "events"),
                ("last_session", "latest_change"),
                ("last_session", "next_recommended_step"),
            ):
                continue
            for entry in _listed(value):
                statement = as_text(entry) if key in sections else f"{key}: {as_text(entry)}"
                change = ItemChange(
                    ledger if ledger in layout.SECTIONS else "last_session",
                    layout.id_for(statement),
                    statement,
                    key if key in sections else sections[0],
                )
                while changes.setdefault(change.item, change) != change:
                    change = change._replace(id=layout.id_for(statement, salt=change.id))
    return list(changes.values())


def events(timeline: Mapping[str, Any]) -> Iterator[LegacyEvent]:
    for event in _listed(timeline.get("events")):
        fields = event if isinstance(event, dict) else {}
        actor = as_text(fields["actor"]) if fields.get("actor") else None
        yield LegacyEvent(
            time_of(fields.get("at")), as_text(fields.get("summary") or event), actor, refs_in(fields.get("refs"))
        )


def refs_in(value: object) -> tuple[str, ...]:
    return tuple(map(as_text, _listed(value)))


def log_entries(data: bytes) -> list[LegacyEvent]:
    """Oldest first. An entry is a list item with all that is under it, or a paragraph."""
    document = documents.read("log.md", data)
    dates = {heading.position.line: clock.DATE.search(heading.text) for heading in document.outline.headings}
    blocks: list[tuple[str | None, list[str]]] = []
    at, is_open, after_blank = None, False, False
    for number, line in enumerate(document.text.split("\n"), 1):
        if date := dates.get(number):
            at, is_open = time_of(date[0]), False
        elif line.strip() and (at or (_BULLET.match(line) and number not in dates)):
            bullet = _BULLET.match(line)
            if bullet or not is_open or (after_blank and not line[0].isspace()):
                blocks.append((at, []))
            blocks[-1][1].append(line[bullet.end() :] if bullet else line.strip())
            is_open = True
        after_blank = not line.strip()
    return [LegacyEvent(at, _BOLD_LABEL.sub(r"\1", " ".join(lines), count=1)) for at, lines in reversed(blocks)]


def as_text(value: object) -> str:
    if isinstance(value, dict) and len(value) == 1:
        # An unquoted sentence with a colon in it.
        [(key, rest)] = value.items()
        return f"{key}: {as_text(rest)}".strip()
    return value.strip() if isinstance(value, str) else "" if value is None else writer.flow(value)


def _listed(value: object) -> list[Any]:
    return [entry for entry in (value if isinstance(value, list) else [value]) if entry]
