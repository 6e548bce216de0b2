"""Build the content of the five ledgers from a state, as plain data for `render` and `okf show`.

A ledger on disk has to stay small however long the project runs. So each list keeps only its newest entries, and the
ledger's `omitted` key says how many were left out and which command shows them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from okf.project import layout
from okf.project.config import Config
from okf.records.fold import Event, ItemVersion, JournalState, State

T = TypeVar("T")
# The version that a ledger shows for an item, and the item's id.
ShownItem = tuple[ItemVersion, str]
Sections = dict[str, list[ShownItem]]

# A list also ends where its text gets this long, so that long statements cannot make a ledger large.
_BYTES_PER_ENTRY = 400
_SUMMARY_CHARACTERS = 500
_JOURNALS_SHOWN = 10
# The sections that the last_session ledger repeats from each other ledger, and how many entries it takes.
_SUMMARY_SECTIONS = {
    "goals": ("active_goals", "blocked_goals"),
    "specification": ("confirmed", "constraints", "open_questions"),
    "verification": ("evidence_refs", "open_verification"),
}
_SUMMARY_ENTRIES = 5


@dataclass(eq=False, repr=False)
class _Limiter:
    """Shortens one ledger's lists and texts, and counts what it leaves out. With no config, it shortens nothing."""

    config: Config | None
    omitted: dict[str, dict[str, object]] = field(default_factory=dict)

    def cap(self, at_most: int | None = None) -> int | None:
        """Return how many entries a list may have."""
        return min(self.config.entries, at_most or self.config.entries) if self.config else None

    def keep_newest(
        self,
        key: str,
        oldest_first: Sequence[T],
        render: Callable[[T], Any],
        cap: int | None,
        command: str,
        total: int = 0,
    ) -> list[Any]:
        """Return the newest entries that fit, rendered and oldest first.

        `command` shows the rest. `total` is the whole list's length, if `oldest_first` is already only its end.
        """
        kept: list[Any] = []
        room = max(cap or 0, Config.entries) * _BYTES_PER_ENTRY
        for entry in reversed(oldest_first):
            rendered = render(entry)
            size = _text_size(rendered)
            if cap is not None and (len(kept) == cap or (kept and size > room)):
                break
            kept.append(rendered)
            room -= size
        if left_out := (total or len(oldest_first)) - len(kept):
            self.omitted[key] = {"count": left_out, "show": command}
        return kept[::-1]

    def clip(self, text: str) -> str:
        return text[: _SUMMARY_CHARACTERS - 1] + "…" if self.config and len(text) > _SUMMARY_CHARACTERS else text


def build(state: State, config: Config | None) -> dict[str, dict[str, Any]]:
    """Return each ledger's content, by name. The state needs its journals' titles. With no config, nothing is cut."""
    sections = sections_of(state)
    active = state.active
    # The active journal is listed even if it is closed.
    journals = [journal.journal for journal in reversed(state.newest_streams) if journal.is_open or journal is active]
    ledgers = {}
    for ledger in layout.LEDGER_FILES:
        limiter = _Limiter(config)
        if ledger == "timeline":
            body = _build_timeline(state, limiter)
        elif ledger == "last_session":
            body = _build_last_session(state, sections, limiter)
        else:
            body = _build_item_ledger(ledger, state, sections, limiter)
        refs = limiter.keep_newest("journal_refs", journals, str, limiter.cap(_JOURNALS_SHOWN), "okf journal list")
        content = {"version": 3, "updated_at": active.at if active else None, **body, "journal_refs": refs[::-1]}
        if limiter.omitted:
            content["omitted"] = limiter.omitted
        ledgers[ledger] = content
    return ledgers


def sections_of(state: State) -> Sections:
    """Return each section's items, oldest first. Removed items and items in conflict are in no section."""
    sections: Sections = {section: [] for section in layout.LEDGER_OF_SECTION}
    conflicts = state.conflicts
    for item, versions in state.items.items():
        version = versions[-1]
        if not version.removed and item not in conflicts:
            sections[version.section].append((version, _id_of(item)))
    return {section: _oldest_first(items) for section, items in sections.items()}


def version_to_json(version: ItemVersion) -> dict[str, object]:
    """Return a version as it is listed under a conflict."""
    data: dict[str, object] = {}
    if version.removed:
        data["removed"] = True
    else:
        data["statement"] = version.statement
        data["section"] = version.section
    data |= {"record": version.record, "author": version.author, "at": version.at}
    if version.absent:
        data["absent_records"] = list(version.absent)
    return data


def _build_item_ledger(ledger: str, state: State, sections: Sections, limiter: _Limiter) -> dict[str, Any]:
    def render_item(shown: ShownItem) -> dict[str, object]:
        version, item_id = shown
        return {"id": item_id, "statement": version.statement, "record": version.record}

    def render_conflict(item: str) -> dict[str, object]:
        versions = [version_to_json(version) for version in state.conflicts[item]]
        return {"id": _id_of(item), "versions": versions, "resolve": f"okf resolve {item} --keep RECORD"}

    cap = limiter.cap()
    command = f"okf show {ledger}"
    body = {
        section: limiter.keep_newest(section, sections[section], render_item, cap, command)
        for section in layout.SECTIONS[ledger]
    }
    conflicts = [item for item in state.conflicts if item.startswith(f"{ledger}:")]
    conflicts.sort(key=lambda item: state.conflicts[item][-1].sort_key)
    body["conflicts"] = limiter.keep_newest("conflicts", conflicts, render_conflict, cap, command)
    return body


def _build_last_session(state: State, sections: Sections, limiter: _Limiter) -> dict[str, Any]:
    def render_handoff(journal: JournalState) -> dict[str, object]:
        return {
            "journal": journal.journal,
            "title": limiter.clip(journal.title or ""),
            "author": journal.author,
            "at": journal.at,
            "latest_change": limiter.clip(journal.summary),
            "next": journal.next,
        }

    active = state.active
    command = "okf show last_session"
    body: dict[str, Any] = {
        "latest_change": limiter.clip(active.summary) if active else None,
        "next_recommended_step": active.next if active else None,
        "next_step_refs": [active.journal] if active and active.next else [],
    }
    for ledger, names in _SUMMARY_SECTIONS.items():
        key = f"{ledger}_summary"
        texts = [text for summary_key, text in state.summaries if summary_key == key]
        texts += [version.statement for version, _ in _oldest_first(item for name in names for item in sections[name])]
        body[key] = limiter.keep_newest(key, texts, limiter.clip, limiter.cap(_SUMMARY_ENTRIES), command)
    open_journals = [journal for journal in reversed(state.newest_streams) if journal.is_open]
    body["handoffs"] = limiter.keep_newest("handoffs", open_journals, render_handoff, limiter.cap(), command)[::-1]
    return body


def _build_timeline(state: State, limiter: _Limiter) -> dict[str, Any]:
    def render_event(event: Event) -> dict[str, object]:
        data: dict[str, object] = {
            "at": event.at,
            "actor": event.actor,
            "summary": limiter.clip(event.summary),
            "refs": list(event.refs),
            "record": event.record,
        }
        if event.retracted:
            data["retracted"] = True
        return data

    cap = limiter.config.events if limiter.config else None
    return {"events": limiter.keep_newest("events", state.events, render_event, cap, "okf log", total=state.count)}


def _oldest_first(items: Iterable[ShownItem]) -> list[ShownItem]:
    """Sort items by their version, and those from one record by their id."""

    def sort_key(shown: ShownItem) -> tuple[object, str]:
        version, item_id = shown
        return version.sort_key, item_id

    return sorted(items, key=sort_key)


def _id_of(item: str) -> str:
    return item.partition(":")[2]


def _text_size(value: object) -> int:
    if isinstance(value, dict):
        return sum(map(_text_size, value.values()))
    if isinstance(value, list):
        return sum(map(_text_size, value))
    return len(str(value).encode())
