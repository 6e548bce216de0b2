"""Read ClineFlow's schema-1 layout, from before records: five hand-written ledgers and a log.

People wrote these files freely, so the readers accept values of any shape and turn them into text.
"""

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
# (ledger, key) pairs that become events or the next step, and so are not statements.
_NOT_STATEMENTS = (("timeline", "events"), ("last_session", "latest_change"), ("last_session", "next_recommended_step"))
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
    """Parse a ledger, reading every scalar as text."""
    document = reader.parse_yaml(text.decode(data), typed_keys=(), item_limit=limits.LEDGER_ITEMS)
    if not isinstance(document.data, dict):
        raise ParseError("a ledger is a YAML mapping", "Correct it.")
    return document


def time_of(value: object) -> str | None:
    """Return a date or time in okf's UTC form, or None if the value is neither. A time without a zone is in UTC."""
    if not isinstance(value, str):
        return None
    moment = clock.parse_instant(value) or clock.parse(f"{value}Z")
    return clock.format_utc(moment) if moment else None


def statements(ledgers: Mapping[str, dict[str, Any]]) -> list[ItemChange]:
    """Return a change for each entry in the ledgers.

    An entry under an unknown key is kept too: it goes into the ledger's first section, with the key in front.
    """
    changes: dict[str, ItemChange] = {}
    for ledger, data in ledgers.items():
        sections = layout.SECTIONS.get(ledger, _SUMMARY_KEYS)
        for key, value in data.items():
            if key in _BOOKKEEPING or (ledger, key) in _NOT_STATEMENTS:
                continue
            for entry in _as_list(value):
                statement = as_text(entry) if key in sections else f"{key}: {as_text(entry)}"
                change = ItemChange(
                    ledger=ledger if ledger in layout.SECTIONS else "last_session",
                    id=layout.make_item_id(statement),
                    statement=statement,
                    section=key if key in sections else sections[0],
                )
                # The same statement in another section needs another id.
                while changes.setdefault(change.item, change) != change:
                    change = change._replace(id=layout.make_item_id(statement, salt=change.id))
    return list(changes.values())


def events(timeline: Mapping[str, Any]) -> Iterator[LegacyEvent]:
    """Yield the events of a timeline ledger, in the file's order."""
    for event in _as_list(timeline.get("events")):
        fields = event if isinstance(event, dict) else {}
        yield LegacyEvent(
            at=time_of(fields.get("at")),
            summary=as_text(fields.get("summary") or event),
            actor=as_text(fields["actor"]) if fields.get("actor") else None,
            refs=refs_in(fields.get("refs")),
        )


def refs_in(value: object) -> tuple[str, ...]:
    """Return the references in a field that holds one or a list."""
    return tuple(map(as_text, _as_list(value)))


def log_entries(data: bytes) -> list[LegacyEvent]:
    """Return the entries of a log.md, oldest first.

    An entry is a list item with everything under it, or a paragraph below a dated heading.
    """
    document = documents.read("log.md", data)
    heading_dates = {heading.position.line: clock.DATE.search(heading.text) for heading in document.outline.headings}
    entries: list[tuple[str | None, list[str]]] = []
    at = None
    in_entry = after_blank = False
    for number, line in enumerate(document.text.split("\n"), 1):
        bullet = _BULLET.match(line)
        if date := heading_dates.get(number):
            at = time_of(date[0])
            in_entry = False
        elif line.strip() and (at or (bullet and number not in heading_dates)):
            starts_paragraph = after_blank and not line[0].isspace()
            if bullet or starts_paragraph or not in_entry:
                lines: list[str] = []
                entries.append((at, lines))
            lines.append(line[bullet.end() :] if bullet else line.strip())
            in_entry = True
        after_blank = not line.strip()
    return [LegacyEvent(at, _BOLD_LABEL.sub(r"\1", " ".join(lines), count=1)) for at, lines in reversed(entries)]


def as_text(value: object) -> str:
    """Return a YAML value of any shape as a statement."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict) and len(value) == 1:
        # YAML reads an unquoted sentence with a colon in it as a mapping.
        [(key, rest)] = value.items()
        return f"{key}: {as_text(rest)}".strip()
    return writer.flow(value)


def _as_list(value: object) -> list[Any]:
    """Return the non-empty entries of a field that holds one entry or a list."""
    entries = value if isinstance(value, list) else [value]
    return [entry for entry in entries if entry]
