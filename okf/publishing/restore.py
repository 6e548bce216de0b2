"""`record restore`: brings back published files that were edited or deleted."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from okf import limits
from okf.errors import Notice
from okf.git import diff, history
from okf.git.tree import GitTree
from okf.path_types import BundlePath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.publishing import writer
from okf.publishing.writer import RecordWriter
from okf.records import redaction, store
from okf.records.record import Record, Redaction, read_record
from okf.trees import object_id
from okf.util import text
from okf.util.files import relative_to_cwd


@dataclass(frozen=True)
class RestoreResult:
    """Paths are relative to the bundle."""

    paths: tuple[BundlePath, ...]
    # Snapshots of which no intact copy is left, with their records' ids.
    lost: tuple[tuple[BundlePath, str], ...]
    notices: tuple[Notice, ...]


def restore(
    project: Project, names: Collection[str] = (), *, base: str | None = None, dry_run: bool = False
) -> RestoreResult:
    """With `names`, only the records whose ids start so, and their files."""
    with writer.open_writer(project, dry_run=dry_run, tolerate_broken=True) as session:
        known = known_versions(project, base)
        everything = {*filter(layout.is_record, known), *store.record_paths(session.tree)}
        wanted = {store.require_record(everything, name) for name in names} if names else None
        writes, lost = plan_repairs(session, known, wanted)
        notices = save_edited_copies(session, writes)
        if writes and not dry_run:
            notices += transaction.commit(project, writes, stage=True) + writer.refresh_views(project, stage=True)
    paths = tuple(project.paths.as_seen_from_bundle(write.path) for write in writes)
    return RestoreResult(paths, tuple(lost), tuple(notices))


def known_versions(
    project: Project, base: str | None = None, also: Collection[str] = ()
) -> dict[BundlePath, list[str]]:
    """The blob ids that each published file has had, the most trusted first: history, then the index."""
    git, prefix = project.git, project.paths.bundle_in_repo
    parents = git.parents()
    if base:
        diff.commit_or_error(git, base)
    in_history = history.versions_of_files(
        git, parents, base or project.config.base, [prefix + folder for folder in layout.IMMUTABLE]
    )
    found = project.paths.select_bundle(in_history)
    for commit in (*parents, *also, None):
        tree = GitTree(git, commit, prefix)
        for path, blob in tree.ids([path for folder in layout.IMMUTABLE for path in tree.paths(folder)]).items():
            if blob.strip("0") and blob not in found.setdefault(path, []):
                found[path].append(blob)
    return found


def plan_repairs(
    session: RecordWriter, known: dict[BundlePath, list[str]], wanted: Collection[BundlePath] | None
) -> tuple[list[Write], list[tuple[BundlePath, str]]]:
    """The writes that put back the records in `wanted`, or every published file, and the snapshots that are lost."""
    project, tree = session.project, session.tree
    right: dict[BundlePath, bytes] = {}
    firsts = {
        path: _first_readable(session, path, known.get(path, []))
        for path in {*known, *store.record_paths(tree)}
        if layout.is_record(path)
    }
    read = (read_record(path, data) for path, data in firsts.items())
    redactions = [entry for record in read if isinstance(record, Record) for entry in record.redactions]
    lost, journals = [], {}
    for path in sorted(firsts if wanted is None else wanted):
        right[path] = _as_last_redacted(session, path, firsts[path], known.get(path, []), redactions)
    found = (read_record(path, data) for path, data in right.items())
    for record in sorted(record for record in found if isinstance(record, Record) and record.snapshot):
        snapshot = record.snapshot or BundlePath("")
        intact = _snapshot(session, record, known.get(snapshot, []))
        if intact is not None:
            right[snapshot] = journals[record.journal] = intact
        elif record.id not in session.state.retracted:
            lost.append((snapshot, record.id))
    for path in sorted(known.keys() - right.keys() - {path for path, _ in lost}) if wanted is None else ():
        if known[path]:
            right[path] = _as_last_redacted(session, path, _content(project, known[path][0]), known[path], redactions)
    right |= {path: data for path, data in journals.items() if not tree.has(path) and layout.is_journal(path)}
    index = GitTree(project.git, None, project.paths.bundle_in_repo)
    writes = []
    for path, data in right.items():
        on_disk = tree.read(path)
        is_right = on_disk is not None and text.with_lf(on_disk) == text.with_lf(data)
        # Right on disk but wrong in the index still needs staging. A file too large to read is left to Git.
        if len(data) <= limits.FILE_BYTES and (
            not is_right or (known.get(path) and not _is_staged(project, index, path, data))
        ):
            writes.append(transaction.in_bundle(project, path, on_disk, on_disk if is_right else data))
    return writes, lost


def save_edited_copies(session: RecordWriter, writes: list[Write]) -> list[Notice]:
    edited = [write for write in writes if write.before not in (None, write.after) and not session.dry_run]
    copies = [transaction.keep_copy(session.project, write.path, write.before or b"") for write in edited]
    return [
        Notice(f"the edited {write.path} is saved as {relative_to_cwd(copy)}")
        for write, copy in zip(edited, copies, strict=True)
    ]


def _candidates(session: RecordWriter, path: str, blobs: list[str]) -> Iterator[bytes]:
    yield from (_content(session.project, blob) for blob in blobs)
    if (on_disk := session.tree.read(path)) is not None:
        yield on_disk


def _first_readable(session: RecordWriter, path: BundlePath, blobs: list[str]) -> bytes:
    """A record that was committed broken and then mended stays mended."""
    options = list(_candidates(session, path, blobs))
    return next(
        (data for data in options if isinstance(read_record(path, data), Record)),
        options[0] if options else b"",
    )


def _as_last_redacted(
    session: RecordWriter, path: str, first: bytes, blobs: list[str], redactions: list[Redaction]
) -> bytes:
    """Restoring must never bring a secret back."""
    later = redaction.later_digests(redactions, path, text.digest(first))
    redacted = [data for data in _candidates(session, path, blobs) if text.digest(data) in later] if later else []
    return min(
        redacted, key=lambda data: len(redaction.later_digests(redactions, path, text.digest(data))), default=first
    )


def _snapshot(session: RecordWriter, record: Record, blobs: list[str]) -> bytes | None:
    def everywhere() -> Iterator[bytes]:
        yield from _candidates(session, record.snapshot or "", [])
        yield from _candidates(session, record.journal, blobs)
        # A formatter may have rewritten and restaged both files before they were ever committed.
        yield from (_content(session.project, blob) for blob in history.unreachable_blobs(session.project.git))

    return next((data for data in everywhere() if text.has_digest(data, record.digest)), None)


def _is_staged(project: Project, index: GitTree, path: str, data: bytes) -> bool:
    forms = (data, text.with_lf(data))
    return index.has(path) and index.ids([path])[path] in {object_id(project.git.hash_name, form) for form in forms}


def _content(project: Project, blob: str) -> bytes:
    return project.git.objects.data_of(blob) or b""
