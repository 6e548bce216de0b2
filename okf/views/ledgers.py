"""What each of the five ledgers holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from okf.project import layout
from okf.project.config import Config
from okf.records.fold import Event, ItemVersion, JournalState, State

T = TypeVar("T")

# A list also ends where its text gets this long, so that long statements cannot make a ledger large.
_BYTES_PER_ENTRY = 400
_SUMMARY_CHARACTERS = 500
_JOURNALS_SHOWN = 10
_SUMMARIES = {
    "goals": ("active_goals", "blocked_goals"),
    "specification": ("confirmed", "constraints", "open_questions"),
    "verification": ("evidence_refs", "open_verification"),
}
_SUMMARY_ENTRIES = 5


@dataclass
class _Lists:
    """Cuts lists down to their caps and keeps count of what was left out. With no config, nothing is."""

    config: Config | None
    omitted: dict[str, dict[str, object]] = field(default_factory=dict)

    def cap(self, most: int | None = None) -> int | None:
        return min(self.config.entries, most or self.config.entries) if self.config else None

    def newest(
        self,
        key: str,
        oldest_first: Sequence[T],
        render: Callable[[T], Any],
        cap: int | None,
        show: str,
        total: int = 0,
    ) -> list[Any]:
        kept: list[Any] = []
        room = max(cap or 0, Config.entries) * _BYTES_PER_ENTRY
        for entry in reversed(oldest_first):
            rendered = render(entry)
            size = _size(rendered)
            if cap is not None and (len(kept) == cap or (kept and size > room)):
                break
            kept.append(rendered)
            room -= size
        if left_out := (total or len(oldest_first)) - len(kept):
            self.omitted[key] = {"count": left_out, "show": show}
        return kept[::-1]

    def clipped(self, text: str) -> str:
        return text[: _SUMMARY_CHARACTERS - 1] + "…" if self.config and len(text) > _SUMMARY_CHARACTERS else text


def sections_of(state: State) -> dict[str, list[tuple[ItemVersion, str]]]:
    """The version shown and the id of every settled item, by section, oldest first."""
    sections: dict[str, list[tuple[ItemVersion, str]]] = {section: [] for section in layout.LEDGER_OF_SECTION}
    conflicts = state.conflicts
    for item, versions in state.items.items():
        if not versions[-1].removed and item not in conflicts:
            sections[versions[-1].section].append((versions[-1], item.partition(":")[2]))
    for entries in sections.values():
        entries.sort(key=lambda entry: (entry[0][:3], entry[1]))
    return sections


def build(state: State, config: Config | None) -> dict[str, dict[str, Any]]:
    """By ledger. `state` must have been through `store.described`. With no config, nothing is capped."""
    sections = sections_of(state)
    active = state.active
    others = [stream for stream in state.newest_streams[1:] if stream.is_open]
    journals = [stream.journal for stream in (active, *others) if stream][::-1]
    ledgers = {}
    for ledger in layout.LEDGER_FILES:
        lists = _Lists(config)
        if ledger == "timeline":
            body = _timeline(state, lists)
        elif ledger == "last_session":
            body = _last_session(state, sections, lists)
        else:
            body = _items(ledger, state, sections, lists)
        refs = lists.newest("journal_refs", journals, str, lists.cap(_JOURNALS_SHOWN), "okf journal list")[::-1]
        ledgers[ledger] = {"version": 3, "updated_at": active.at if active else None, **body, "journal_refs": refs}
        if lists.omitted:
            ledgers[ledger]["omitted"] = lists.omitted
    return ledgers


def version_to_json(version: ItemVersion) -> dict[str, object]:
    what: dict[str, object] = {"removed": True}
    if not version.removed:
        what = {"statement": version.statement, "section": version.section}
    absent = {"absent_records": list(version.absent)} if version.absent else {}
    return {**what, "record": version.record, "author": version.author, "at": version.at, **absent}


def _items(
    ledger: str, state: State, sections: dict[str, list[tuple[ItemVersion, str]]], lists: _Lists
) -> dict[str, Any]:
    def entry(shown: tuple[ItemVersion, str]) -> dict[str, object]:
        return {"id": shown[1], "statement": shown[0].statement, "record": shown[0].record}

    def conflict(item: str) -> dict[str, object]:
        versions = [version_to_json(version) for version in state.conflicts[item]]
        return {"id": item.partition(":")[2], "versions": versions, "resolve": f"okf resolve {item} --keep RECORD"}

    show = f"okf show {ledger}"
    body = {name: lists.newest(name, sections[name], entry, lists.cap(), show) for name in layout.SECTIONS[ledger]}
    conflicted = [item for item in state.conflicts if item.startswith(f"{ledger}:")]
    conflicted.sort(key=lambda item: state.conflicts[item][-1][:3])
    return {**body, "conflicts": lists.newest("conflicts", conflicted, conflict, lists.cap(), show)}


def _last_session(state: State, sections: dict[str, list[tuple[ItemVersion, str]]], lists: _Lists) -> dict[str, Any]:
    def handoff(stream: JournalState) -> dict[str, object]:
        return {
            "journal": stream.journal,
            "title": lists.clipped(stream.title or ""),
            "author": stream.author,
            "at": stream.at,
            "latest_change": lists.clipped(stream.summary),
            "next": stream.next,
        }

    active = state.active
    body: dict[str, Any] = {
        "latest_change": lists.clipped(active.summary) if active else None,
        "next_recommended_step": active.next if active else None,
        "next_step_refs": [active.journal] if active and active.next else [],
    }
    for ledger, names in _SUMMARIES.items():
        entries = sorted((entry for name in names for entry in sections[name]), key=lambda e: (e[0][:3], e[1]))
        key, cap = f"{ledger}_summary", lists.cap(_SUMMARY_ENTRIES)
        texts = [
            *(text for name, text in state.summaries if name == key),
            *(version.statement for version, _ in entries),
        ]
        body[key] = lists.newest(key, texts, lists.clipped, cap, "okf show last_session")
    open_streams = [stream for stream in reversed(state.newest_streams) if stream.is_open]
    return {
        **body,
        "handoffs": lists.newest("handoffs", open_streams, handoff, lists.cap(), "okf show last_session")[::-1],
    }


def _timeline(state: State, lists: _Lists) -> dict[str, Any]:
    def entry(event: Event) -> dict[str, object]:
        summary, mark = lists.clipped(event.summary), {"retracted": True} if event.retracted else {}
        return {
            "at": event.at,
            "actor": event.actor,
            "summary": summary,
            "refs": list(event.refs),
            "record": event.record,
            **mark,
        }

    cap = lists.config.events if lists.config else None
    return {"events": lists.newest("events", state.events, entry, cap, "okf log", state.count)}


def _size(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(str(value).encode())
