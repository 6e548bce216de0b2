"""`migrate`: archives hand-written ledgers and logs, and carries what they say into records.

The records depend on the archived text alone, so every clone that migrates writes the same bytes.
"""

import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from okf import clock, limits, text
from okf.actions import init, recording
from okf.bundle import frontmatter
from okf.errors import Notice, Refusal, Unreadable
from okf.git import branches
from okf.git.trees import Tree
from okf.ledger import drafts, layout, schema_1, seals, staleness, store, transaction, views
from okf.ledger.drafts import Draft, Stamp
from okf.ledger.journals import Header
from okf.ledger.schema_1 import Entry
from okf.ledger.transaction import Write
from okf.project import Project

ARCHIVE = "baseline/schema-1/"
EPOCH = "1970-01-01T00:00:00Z"
_TOPIC = "migration"


@dataclass(frozen=True)
class Migrated:
    """Paths are relative to the project."""

    written: tuple[str, ...]
    notices: tuple[Notice, ...]


def migrate(project: Project, *, allow_secret: bool = False, dry_run: bool = False) -> Migrated:
    recording.require_contract(project)
    branches.require_checked_out(project.git, project.bundle_prefix)
    with transaction.locked(project):
        tree = project.disk()
        archives = {folder: _files_in(tree, folder) for folder in uncarried_archives(tree)}
        writes: list[Write] = []
        if handwritten := _handwritten(project, tree):
            folder = _archive_for(tree, handwritten)
            archives[folder] = _files_in(tree, folder) | handwritten
            for path, data in handwritten.items():
                writes += [
                    transaction.in_bundle(
                        project, folder + path, tree.read(folder + path), tree.read(folder + path) or data
                    ),
                    transaction.in_bundle(project, path, data, None),
                ]
        if not archives:
            return Migrated((), ())
        records = {
            path: data
            for folder, old in archives.items()
            for path, data in _records(project, tree, folder, old, allow_secret)
        }
        # The settings go first: once the ledgers are gone, only okf.toml marks a project that may need recovering.
        settings = (*init.settings_file(project), *init.git_settings(project))
        writes[:0] = (write for write in settings if write.before != write.after)
        writes += (
            transaction.in_bundle(project, path, None, data) for path, data in records.items() if not tree.has(path)
        )
        notices = (
            []
            if dry_run
            else transaction.commit(project, writes, stage=True) + recording.refresh_views(project, stage=True)
        )
    return Migrated(tuple(write.path for write in writes if write.after is not None), tuple(notices))


def uncarried_archives(tree: Tree) -> list[str]:
    """ClineFlow's own migration moved the ledgers to baseline/ and carried nothing over."""
    names = {*layout.LEDGER_FILES.values(), "log.md"}
    folders = {
        match[1]
        for path in tree.paths("baseline/")
        if (match := re.fullmatch("(baseline/[^/]+/)(.+)", path)) and match[2] in names
    }
    migrations = store.readable(
        tree, [path for path in store.record_paths(tree) if path.startswith(f"{layout.UPDATES}{_TOPIC}/")]
    )
    return sorted(folders - {record.journal.removesuffix("log.md") for record in migrations if record.ours})


def _handwritten(project: Project, tree: Tree) -> dict[str, bytes]:
    in_the_way = views.render(store.state_of(tree, project.config), tree, project.config)
    # Beside schema-1 ledgers, one that has lost its version line is hand-written too.
    is_old = seals.is_schema_1(tree)
    return {
        path: found.data
        for path, found in staleness.existing(tree)
        if path in in_the_way
        and (found.origin is seals.Origin.HANDWRITTEN or (is_old and not seals.claimed_digest(found.content)))
    }


def _archive_for(tree: Tree, handwritten: Mapping[str, bytes]) -> str:
    """An archive never changes, so other text, as from an old branch merged late, gets a folder of its own."""
    if not tree.paths(ARCHIVE):
        return ARCHIVE
    digests = "".join(path + text.digest(data) for path, data in sorted(handwritten.items()))
    same = all(text.digest(tree.read(ARCHIVE + path) or b"") == text.digest(data) for path, data in handwritten.items())
    return ARCHIVE if same else f"{ARCHIVE[:-1]}-{text.digest(digests.encode())[:8]}/"


def _files_in(tree: Tree, folder: str) -> dict[str, bytes]:
    return {path[len(folder) :]: tree.read(path) or b"" for path in tree.paths(folder)}


def _records(
    project: Project, tree: Tree, folder: str, old: Mapping[str, bytes], allow_secret: bool
) -> Iterator[tuple[str, bytes]]:
    ledgers, entries = _read(project, tree, folder, old)
    session = ledgers.get("last_session", {})
    times = [*(schema_1.time_of(data.get("updated_at")) for data in ledgers.values()), *(entry.at for entry in entries)]
    last = max(filter(None, times), default=EPOCH)
    if last > clock.horizon():
        raise Refusal(
            f"the old ledgers or log hold the date {last}, which is in the future",
            "Correct it, then run `okf migrate` again.",
        )
    named = (
        (project.shown(path if tree.has(path) else folder + path), data.decode(errors="replace"))
        for path, data in sorted(old.items())
    )
    allowed = recording.false_alarms(named, (), allow=allow_secret)
    steps: list[tuple[Entry, Draft, dict[str, Any]]] = [
        (entry, Draft(entry.summary), {}) for entry in sorted(entries, key=lambda e: e.at or last)
    ]
    changes, size = schema_1.statements(ledgers), limits.CHANGES_PER_RECORD
    for start in range(0, len(changes), size):
        part = changes[start : start + size]
        steps.append(
            (
                Entry(last, ""),
                Draft(f"Carried over {text.count(len(part), 'statement')} from the schema-1 ledgers", part),
                {},
            )
        )
    summary = schema_1.as_text(session.get("latest_change")) or "Archived the hand-written ledgers and log"
    extra = {"listed": list(_flat_journals(tree))} | ({"allowed": allowed} if allowed else {})
    closing = Entry(
        last, "", refs=schema_1.refs_in(session.get("next_step_refs")) + schema_1.refs_in(session.get("journal_refs"))
    )
    steps.append((closing, Draft(summary, next=schema_1.as_text(session.get("next_recommended_step")) or None), extra))
    prefix = project.config.bundle_prefix
    journal = drafts.journal_entry(prefix, f"{folder}log.md", old.get("log.md", b""), None)
    stream = uuid.uuid5(
        uuid.NAMESPACE_URL, "okf:migration:" + "".join(text.digest(data) for _, data in sorted(old.items()))
    )
    for number, (entry, draft, extra) in enumerate(steps):
        stamp = Stamp(
            str(uuid.uuid5(stream, f"{number}:{extra}")), entry.at or last, number, layout.NOBODY, _TOPIC, str(stream)
        )
        record = drafts.stored(draft, stamp, journal, Header("Before the migration", "stable"), prefix)
        event = {
            key: value for key, value in (("actor", entry.actor), ("refs", list(dict.fromkeys(entry.refs)))) if value
        }
        record["okf"] |= extra | ({"event": event} if event else {})
        yield stamp.path, drafts.encoded(stamp, {**record, "legacy": True})


def _read(
    project: Project, tree: Tree, folder: str, old: Mapping[str, bytes]
) -> tuple[dict[str, dict[str, Any]], list[Entry]]:
    ledgers, entries, path = {}, [], "log.md"
    try:
        entries += schema_1.log_entries(old.get(path, b""))
        for ledger, path in layout.LEDGER_FILES.items():
            if old.get(path, b"").strip():
                ledgers[ledger] = schema_1.read_ledger(old[path]).data
    except Unreadable as error:
        raise Refusal(
            error.describe(project.shown(folder + path if tree.has(folder + path) else path)), error.fix
        ) from None
    return ledgers, [*entries, *schema_1.events(ledgers.get("timeline", {}))]


def _flat_journals(tree: Tree) -> Iterator[dict[str, str]]:
    for path in sorted(tree.paths("journals/")):
        if layout.is_linted(path) and not layout.is_journal(path) and not path.endswith("/index.md"):
            try:
                fields = frontmatter.read(text.decode(tree.read(path) or b""))
            except Unreadable:
                fields = None
            yield {"path": path, "title": (fields.text("title") if fields else None) or path.rpartition("/")[2][:-3]}
