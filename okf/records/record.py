"""Reads one update record."""

import re
from typing import Any, NamedTuple

from okf.bundle import data_files
from okf.errors import ParseError, Position
from okf.path_types import BundlePath
from okf.project import layout
from okf.util import clock, files
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath
from okf.util.text import one_line

FORMAT = 1
TYPED_KEYS = frozenset({"schema", "legacy", "removed", "format", "seq", "exit", "seconds"})

# A record spells out the bundle's folder. Only what follows it is used, so that a bundle can be moved.
_JOURNAL = lazy_compile(r"(?:.*/)?((?:baseline/.+|journals/.+)\.md)")
_BASELINE = lazy_compile(r"(?:.*/)?(baseline/.+\.md)")
_SNAPSHOT = lazy_compile(r"(?:.*/)?(updates/[^/]+/snapshots/[^/]+\.md)")
_PUBLISHED = lazy_compile(r"(?:.*/)?(updates/[^/]+/(?:snapshots/[^/]+\.md|[^/]+\.ya?ml)|baseline/[^/]+/.+)")


class NewerFormatError(ParseError):
    """A record written by a later okf."""


class ItemChange(NamedTuple):
    ledger: str
    id: str
    statement: str
    section: str | None = None
    # None in ClineFlow's records, where order within a stream takes its place.
    supersedes: tuple[str, ...] | None = ()
    removed: bool = False

    @property
    def item(self) -> str:
        return f"{self.ledger}:{self.id}"

    @property
    def meaning(self) -> tuple[str | None, str] | None:
        return None if self.removed else (self.section, self.statement)


class Redaction(NamedTuple):
    path: BundlePath
    before: str
    after: str


class Record(NamedTuple):
    """Paths are relative to the bundle, and `at` is in UTC. The first three fields are the display order."""

    at: str
    seq: int
    id: str
    path: BundlePath
    author: str
    topic: str
    stream: str
    journal: BundlePath
    digest: str
    snapshot: BundlePath | None
    changes: tuple[ItemChange, ...]
    summary: str
    log: str
    # What `revises` and `resolves` name, which mean the same to the fold.
    replaces: tuple[str, ...] = ()
    retracts: tuple[str, ...] = ()
    legacy: bool = False
    # Whether it has an `okf` block.
    ours: bool = True
    title: str | None = None
    status: str | None = None
    # Empty clears the next step; None leaves it as it was.
    next: str | None = None
    redactions: tuple[Redaction, ...] = ()
    # Fingerprints of text that looks like a secret and is not.
    allowed: tuple[str, ...] = ()
    disallowed: tuple[str, ...] = ()
    # From before a migration: who an event was by, what it referred to, and the flat journals with their titles.
    actor: str | None = None
    refs: tuple[str, ...] = ()
    listed: tuple[tuple[str, str], ...] = ()
    # The feature notes that it confirms, each with the records whose confirmation that replaces.
    confirms: tuple[tuple[str, tuple[str, ...]], ...] = ()


class UnreadableRecord(NamedTuple):
    path: BundlePath
    message: str
    position: Position
    newer_format: bool = False
    # The path of another record with the same id.
    twin: str | None = None


def load_record(data: bytes) -> dict[str, Any]:
    """The record as it is stored, checked against its schema."""
    stored = data_files.read(data, TYPED_KEYS)
    ours = stored.get("okf") if isinstance(stored, dict) else None
    written = ours.get("format") if isinstance(ours, dict) else None
    if isinstance(written, int) and written > FORMAT:
        message = f"this record has format {written}, and this okf reads up to {FORMAT}: upgrade okf"
        raise NewerFormatError(message, "", data_files.position_of(data, ("okf", "format")))
    checked: dict[str, Any] = data_files.require_schema(data, stored, "record", "")
    return checked


def read_record(path: BundlePath, data: bytes) -> Record | UnreadableRecord:
    try:
        return _record(path, load_record(data))
    except _Invalid as error:
        return UnreadableRecord(path, error.args[1], data_files.position_of(data, error.args[0]))
    except ParseError as error:
        return UnreadableRecord(path, error.message, error.position, isinstance(error, NewerFormatError))


def confirmed_name(entry: dict[str, Any]) -> str:
    """A feature note is known by its id, which outlasts a move."""
    return str(entry.get("id") or entry["concept"].rpartition("/")[2].removesuffix(".md"))


def pack_record(found: Record | UnreadableRecord) -> tuple[Any, ...] | None:
    """As plain values, to pass between processes. None for the rare ones, which are simply read again."""
    if isinstance(found, UnreadableRecord) or found.redactions:
        return None
    return (*found[:10], [tuple(change) for change in found.changes], *found[11:])


def unpack_record(values: tuple[Any, ...]) -> Record:
    return Record._make((*values[:10], tuple(map(ItemChange._make, values[10])), *values[11:]))


class _Invalid(Exception):
    """Holds where in the record, and what is wrong there."""


def _in_bundle(written: str, keys: KeyPath, *patterns: re.Pattern[str]) -> BundlePath:
    for pattern in patterns if files.is_safe_relative(written) else ():
        if match := pattern.fullmatch(written):
            return BundlePath(match[1])
    raise _Invalid(keys, f"{one_line(written, 100)} is not a place in the bundle that a record may name here")


def _record(path: BundlePath, stored: dict[str, Any]) -> Record:
    at = clock.normalize(stored["at"])
    if at is None:
        raise _Invalid(("at",), f"at is {stored['at']}, a time that does not exist")
    author, journal, ours = stored["author"]["id"], stored["journal"], stored.get("okf", {})
    # ClineFlow files imported journals in one folder, whatever their topic.
    folder = path.split("/")[1] if "legacy_import" in stored else stored["topic"]
    if path != (expected := layout.record_path(folder, stored["id"], author)):
        raise _Invalid(("id",), f"the record's id, author and topic say that its file is {expected}")
    changes = tuple(
        ItemChange(
            change["ledger"],
            change["id"],
            change.get("statement", ""),
            change.get("section"),
            tuple(change["supersedes"]) if "supersedes" in change else None,
            change.get("removed", False),
        )
        for change in stored.get("ledger_changes", ())
    )
    handoffs = [change.statement for change in changes if change.ledger == "last_session" and not change.section]
    snapshot, event = journal.get("snapshot"), ours.get("event", {})
    return Record(
        at=at,
        seq=int(ours.get("seq", 0)),
        id=stored["id"],
        path=path,
        author=author,
        topic=stored["topic"],
        stream=stored["stream"],
        journal=_in_bundle(
            journal["path"], ("journal", "path"), _BASELINE if stored.get("legacy") else _JOURNAL, _JOURNAL
        ),
        digest=journal["sha256"],
        snapshot=_in_bundle(snapshot, ("journal", "snapshot"), _SNAPSHOT) if snapshot else None,
        changes=changes,
        summary=stored["timeline"]["summary"],
        log=stored["log"]["summary"],
        replaces=(*stored.get("revises", ()), *stored.get("resolves", ())),
        retracts=tuple(stored.get("retracts", ())),
        legacy=stored.get("legacy", False),
        ours="okf" in stored,
        title=ours.get("title"),
        status=ours.get("status"),
        next=handoffs[-1] if handoffs and ours.get("next") is None else ours.get("next"),
        redactions=tuple(
            Redaction(
                _in_bundle(entry["path"], ("okf", "redactions"), _PUBLISHED, _JOURNAL), entry["before"], entry["after"]
            )
            for entry in ours.get("redactions", ())
        ),
        allowed=tuple(ours.get("allowed", ())),
        disallowed=tuple(ours.get("disallowed", ())),
        actor=event.get("actor"),
        refs=tuple(event.get("refs", ())),
        listed=tuple((entry["path"], entry["title"]) for entry in ours.get("listed", ())),
        confirms=tuple(
            (confirmed_name(entry), tuple(entry.get("supersedes", ()))) for entry in ours.get("confirms", ())
        ),
    )
