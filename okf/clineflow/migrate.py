"""`migrate`: archives hand-written ledgers and logs, and carries what they say into records.

The records depend on the archived text alone, so every clone that migrates writes the same bytes.
"""

import json
import re
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from okf import limits
from okf.bundle import frontmatter
from okf.errors import Notice, ParseError, Refusal
from okf.git import branches
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout, scaffold, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.publishing import restore, writer
from okf.records import legacy_ledgers, store
from okf.records.draft import Draft, RecordMeta, journal_entry, serialize, to_dict
from okf.records.journal_text import Header
from okf.records.legacy_ledgers import LegacyEvent
from okf.trees import Tree
from okf.util import clock, text
from okf.views import compare, header, render

ARCHIVE = "baseline/schema-1/"
EPOCH = "1970-01-01T00:00:00Z"
_TOPIC = "migration"
_STREAM = uuid.uuid5(uuid.NAMESPACE_URL, "okf:migration")


@dataclass(frozen=True)
class MigrationResult:
    """Paths are relative to the project."""

    written: tuple[ProjectPath, ...]
    notices: tuple[Notice, ...]


def migrate(project: Project, *, allow_secret: bool = False, dry_run: bool = False) -> MigrationResult:
    writer.require_contract(project)
    branches.require_checked_out(project.git, project.paths.bundle_in_repo)
    with transaction.lock(project):
        tree = project.disk()
        archives: dict[str, dict[str, bytes]] = {
            folder: _files_in(tree, folder) for folder in unmigrated_archives(tree)
        }
        writes: list[Write] = []
        handwritten, late = _handwritten(project, tree), _late_edits(project, tree)
        for old in filter(
            None, (handwritten, {path.removeprefix(ARCHIVE): edited for path, (edited, _) in late.items()})
        ):
            folder = _archive_for(tree, old) if old is handwritten else _own_folder(old)
            archives[folder] = _files_in(tree, folder) | old
            writes += (
                transaction.in_bundle(project, BundlePath(folder + path), None, data)
                for path, data in old.items()
                if not tree.has(folder + path)
            )
        writes += (transaction.in_bundle(project, BundlePath(path), data, None) for path, data in handwritten.items())
        writes += (transaction.in_bundle(project, path, *versions) for path, versions in late.items())
        if not archives:
            return MigrationResult((), ())
        records = {
            path: data
            for folder, old in archives.items()
            for path, data in _records(project, tree, folder, old, allow_secret)
        }
        # The settings go first: once the ledgers are gone, only okf.toml marks a project that may need recovering.
        settings = (*scaffold.settings_file(project), *scaffold.git_settings(project))
        writes[:0] = (write for write in settings if write.before != write.after)
        writes += (
            transaction.in_bundle(project, path, None, data) for path, data in records.items() if not tree.has(path)
        )
        notices = (
            []
            if dry_run
            else transaction.commit(project, writes, stage=True) + writer.refresh_views(project, stage=True)
        )
    return MigrationResult(tuple(write.path for write in writes if write.after is not None), tuple(notices))


def unmigrated_archives(tree: Tree) -> list[BundlePath]:
    """ClineFlow's own migration moved the ledgers to baseline/ and carried nothing over."""
    names = {*layout.LEDGER_FILES.values(), "log.md"}
    folders = {
        BundlePath(match[1])
        for path in tree.paths("baseline/")
        if (match := re.fullmatch("(baseline/[^/]+/)(.+)", path)) and match[2] in names
    }
    migrations = store.read_valid(
        tree, [path for path in store.record_paths(tree) if path.startswith(f"{layout.UPDATES}{_TOPIC}/")]
    )
    return sorted(folders - {record.journal.removesuffix("log.md") for record in migrations if record.ours})


def _handwritten(project: Project, tree: Tree) -> dict[str, bytes]:
    in_the_way = render.render_views(store.fold_records(project, tree), tree, project.config)
    # Beside schema-1 ledgers, one that has lost its version line is hand-written too.
    is_old = header.is_schema_1(tree)
    return {
        path: found.data
        for path, found in compare.read_views(tree)
        if path in in_the_way
        and (found.origin is header.ViewOrigin.HANDWRITTEN or (is_old and not header.claimed_digest(found.content)))
    }


def _archive_for(tree: Tree, handwritten: Mapping[str, bytes]) -> str:
    """An archive never changes, so other text, as from an old branch merged late, gets a folder of its own."""
    if not tree.paths(ARCHIVE):
        return ARCHIVE
    same = all(text.digest(tree.read(ARCHIVE + path) or b"") == text.digest(data) for path, data in handwritten.items())
    return ARCHIVE if same else _own_folder(handwritten)


def _own_folder(old: Mapping[str, bytes]) -> str:
    digests = "".join(path + text.digest(data) for path, data in sorted(old.items()))
    return f"{ARCHIVE[:-1]}-{text.digest(digests.encode())[:8]}/"


def _late_edits(project: Project, tree: Tree) -> dict[BundlePath, tuple[bytes, bytes]]:
    """Archived files as they are and were: Git takes the move for a rename, and merges an old branch into it."""
    archived = [BundlePath(ARCHIVE + path) for path in layout.FIXED_VIEWS if tree.has(ARCHIVE + path)]
    known = restore.known_versions(project) if archived else {}
    redactions = store.fold_records(project, tree).redactions
    found = {}
    for path in archived:
        first, now = project.git.objects.get(known[path][0]) if known.get(path) else None, tree.read(path) or b""
        if (
            first
            and text.digest(first.data) != text.digest(now)
            and not any(entry.path == path for entry in redactions)
        ):
            found[path] = now, first.data
    return found


def _files_in(tree: Tree, folder: str) -> dict[str, bytes]:
    return {path[len(folder) :]: tree.read(path) or b"" for path in tree.paths(folder)}


def _records(
    project: Project, tree: Tree, folder: str, old: Mapping[str, bytes], allow_secret: bool
) -> Iterator[tuple[BundlePath, bytes]]:
    ledgers, entries = _read(project, tree, folder, old)
    session = ledgers.get("last_session", {})
    times = [
        *(legacy_ledgers.time_of(data.get("updated_at")) for data in ledgers.values()),
        *(entry.at for entry in entries),
    ]
    last = max(filter(None, times), default=EPOCH)
    if last > clock.horizon():
        raise Refusal(
            f"the old ledgers or log hold the date {last}, which is in the future",
            "Correct it, then run `okf migrate` again.",
        )
    named = (
        (project.display_path(BundlePath(path if tree.has(path) else folder + path)), data.decode(errors="replace"))
        for path, data in sorted(old.items())
    )
    allowed = writer.check_for_secrets(named, (), allow=allow_secret)
    prefix, seen = project.paths.bundle_in_project, Counter[str]()
    # An entry's record depends on that entry alone, so that branches with different ledgers do not repeat it.
    for entry in entries:
        at = entry.at or last
        yield _record(
            prefix,
            journal_entry(prefix, f"{ARCHIVE}log.md", b"", None),
            at,
            seen[at],
            Draft(entry.summary),
            _event(entry),
        )
        seen[at] += 1
    journal = journal_entry(prefix, f"{folder}log.md", old.get("log.md", b""), None)
    # A statement that an earlier migration carried may have been changed or removed since.
    carried = {change.item for record in store.read_valid(tree) if record.legacy for change in record.changes}
    changes = [change for change in legacy_ledgers.statements(ledgers) if change.item not in carried]
    for start in range(0, len(changes), limits.CHANGES_PER_RECORD):
        part = changes[start : start + limits.CHANGES_PER_RECORD]
        draft = Draft(f"Carried over {text.plural(len(part), 'statement')} from the schema-1 ledgers", part)
        yield _record(prefix, journal, last, seen[last], draft, {})
    summary = legacy_ledgers.as_text(session.get("latest_change")) or "Archived the hand-written ledgers and log"
    draft = Draft(summary, next=legacy_ledgers.as_text(session.get("next_recommended_step")) or None)
    refs = legacy_ledgers.refs_in(session.get("next_step_refs")) + legacy_ledgers.refs_in(session.get("journal_refs"))
    extra = (
        _event(LegacyEvent(last, summary, refs=refs))
        | {"listed": list(_flat_journals(project, tree))}
        | ({"allowed": allowed} if allowed else {})
    )
    yield _record(prefix, journal, last, seen[last] + 1, draft, extra)


def _event(entry: LegacyEvent) -> dict[str, Any]:
    event = {key: value for key, value in (("actor", entry.actor), ("refs", list(dict.fromkeys(entry.refs)))) if value}
    return {"event": event} if event else {}


def _record(
    prefix: str, journal: dict[str, str], at: str, seq: int, draft: Draft, extra: dict[str, Any]
) -> tuple[BundlePath, bytes]:
    """Its id is a digest of everything else in it."""
    stamp = RecordMeta("", at, seq, layout.NOBODY, _TOPIC, str(_STREAM))
    record = {**to_dict(draft, stamp, journal, Header("Before the migration", "stable"), prefix), "legacy": True}
    record["okf"] |= extra
    stamp = stamp._replace(id=str(uuid.uuid5(_STREAM, json.dumps(record))))
    return stamp.path, serialize(stamp, {**record, "id": stamp.id})


def _read(
    project: Project, tree: Tree, folder: str, old: Mapping[str, bytes]
) -> tuple[dict[str, dict[str, Any]], list[LegacyEvent]]:
    ledgers, entries, path = {}, [], "log.md"
    try:
        entries += legacy_ledgers.log_entries(old.get(path, b""))
        for ledger, path in layout.LEDGER_FILES.items():
            if old.get(path, b"").strip():
                ledgers[ledger] = legacy_ledgers.read_ledger(old[path]).data
    except ParseError as error:
        raise Refusal(
            error.describe(project.display_path(BundlePath(folder + path if tree.has(folder + path) else path))),
            error.fix,
        ) from None
    return ledgers, [*entries, *legacy_ledgers.events(ledgers.get("timeline", {}))]


def _flat_journals(project: Project, tree: Tree) -> Iterator[dict[str, str]]:
    for path in sorted(tree.paths("journals/")):
        if project.paths.is_page(path) and not layout.is_journal(path) and not path.endswith("/index.md"):
            fields = frontmatter.read_if_readable(tree.read(path))
            yield {"path": path, "title": (fields.text("title") if fields else None) or path.rpartition("/")[2][:-3]}
