"""Adds one record to a bundle. Every command that publishes goes through here."""

import shlex
import uuid
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from okf import limits
from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.git import branches, diff, merges
from okf.git.diff import Comparison
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.paths import Role
from okf.project.transaction import Write
from okf.records import branch_journal, identity, journal_text, record, redaction, store
from okf.records.draft import Draft, RecordMeta, journal_entry, serialize, to_dict
from okf.records.fold import State
from okf.trees import Tree
from okf.util import clock, secrets, text
from okf.views import compare, rebuild
from okf.views.header import ViewOrigin

DEFAULT_TOPIC = "general"


@dataclass(frozen=True)
class RecordWriter:
    """A project as one writer finds it."""

    project: Project
    tree: Tree
    state: State
    tenant: str
    notices: list[Notice]
    dry_run: bool
    # What was uncommitted when it began.
    working: Comparison


@dataclass(frozen=True)
class Journal:
    """`stored` is what is on disk, if anything, and `content` what is to be published."""

    path: BundlePath
    stored: bytes | None
    content: bytes
    is_current: bool = True


@dataclass(frozen=True)
class PreparedRecord:
    """A record that has passed every check and is not written yet."""

    stamp: RecordMeta
    journal: Journal
    is_open: bool
    # The journal, its snapshot and the record, in the order to write them.
    writes: Sequence[Write]


@dataclass(frozen=True)
class Published:
    """What `publish` wrote. Paths are relative to the project."""

    id: str
    at: str
    path: ProjectPath
    snapshot: ProjectPath
    journal: ProjectPath
    notices: tuple[Notice, ...]


@contextmanager
def open_writer(project: Project, *, dry_run: bool = False, tolerate_broken: bool = False) -> Iterator[RecordWriter]:
    """Holds the lock, unless nothing is to be written."""
    require_contract(project)
    branches.require_checked_out(project.git, project.paths.bundle_in_repo)
    if dry_run:
        yield _opened(project, dry_run, tolerate_broken)
    else:
        with transaction.lock(project):
            yield _opened(project, dry_run, tolerate_broken)


def require_contract(project: Project) -> None:
    if not project.config.contract:
        raise OkfError("this is a plain OKF bundle, which keeps no records", "Remove contract.enabled from okf.toml.")


def _opened(project: Project, dry_run: bool, tolerate_broken: bool) -> RecordWriter:
    tree = project.disk()
    rebuild.require_usable(project, tree)
    working_query = diff.start_working_comparison(project.git, project.paths.project_in_repo)
    try:
        state = store.load_state(project, tree)
    finally:
        working = working_query.result()
    (store.require_known_format if tolerate_broken else store.require_readable)(project, state)
    known, detected = identity.current(project.git, pin_now=not dry_run)
    return RecordWriter(
        project, tree, state, known.id, [identity.change_notice(known, detected)] if detected else [], dry_run, working
    )


def current_journal(session: RecordWriter, title: str, name: str | None = None) -> Journal:
    """The journal named, else this branch's current one, else a new one with this title."""
    project, tree = session.project, session.tree
    found = branch_journal.find_current(project, tree, session.state, session.tenant, lambda: session.working)
    path = branch_journal.find_journal(project, tree, name, session.tenant) if name else found
    if path is None:
        # Masked before it is cut short: half a secret would get past every check.
        first_line = secrets.mask(title).partition("\n")[0]
        return new_journal(session, DEFAULT_TOPIC, text.one_line(first_line, limits.NAME_CHARACTERS))
    return existing_journal(
        session, path, is_current=path == found or (found is None and path.endswith(f"{session.tenant}.md"))
    )


def existing_journal(session: RecordWriter, path: BundlePath, *, is_current: bool) -> Journal:
    stored, stream = session.tree.read(path), session.state.streams.get(path)
    content = store.snapshot_of(stream, session.tree) if stored is None and stream else stored
    if content is None:
        raise Refusal(
            f"{session.project.display_path(path)} is gone, and has no snapshot",
            "Start another: `okf journal new TOPIC`.",
        )
    return Journal(path, stored, content, is_current)


def new_journal(session: RecordWriter, topic: str, title: str, description: str | None = None) -> Journal:
    path = layout.journal_path(topic, str(uuid.uuid4()), session.tenant)
    try:
        template = session.tree.read(layout.TEMPLATE)
        return Journal(
            path,
            None,
            journal_text.render_new(path, title, description or title, clock.format_utc(clock.now()), template),
        )
    except ParseError as error:
        raise Refusal(error.describe(session.project.display_path(layout.TEMPLATE)), error.fix) from None


def prepare(
    session: RecordWriter, draft: Draft, journal: Journal, *, status: str | None = None, allow_secret: bool = False
) -> PreparedRecord:
    """Refuses what could never be taken back: an invalid journal, or a secret."""
    project, prefix = session.project, session.project.paths.bundle_in_project
    topic, stream, _ = layout.journal_parts(journal.path)
    stamp = RecordMeta(
        str(uuid.uuid4()), _time(session.state), session.state.highest_seq + 1, session.tenant, topic, stream
    )
    try:
        header = journal_text.read_header(journal.path, journal.content)
        content = journal_text.set_timestamp(journal.content, stamp.at, status)
        text.decode_exact(content)
    except ParseError as error:
        fix = (
            "Run `okf sync`, which settles it."
            if journal.path in merges.unmerged_files(project.git, project.paths.bundle_in_repo)
            else error.fix
        )
        raise Refusal(error.describe(project.display_path(journal.path)), fix) from None
    entry = journal_entry(prefix, journal.path, content, stamp.snapshot)
    header = header._replace(status=status or header.status)
    record = to_dict(draft, stamp, entry, header, prefix, _touched(session))
    texts = [(f"the {key}", value) for key, value in redaction.texts_of(record) if key in redaction.FREE_TEXT]
    texts.append((project.display_path(journal.path), text.decode(content)))
    if allowed := [
        *draft.allowed,
        *check_for_secrets(texts, {*session.state.allowed, *draft.allowed}, allow=allow_secret),
    ]:
        record["okf"]["allowed"] = allowed
    contents = (
        (journal.path, journal.stored, content),
        (stamp.snapshot, None, content),
        (stamp.path, None, serialize(stamp, record)),
    )
    return PreparedRecord(
        stamp, journal, header.status == "draft", [transaction.in_bundle(project, *write) for write in contents]
    )


def check_for_secrets(texts: Iterable[tuple[str, str]], known: Container[str], *, allow: bool) -> list[str]:
    """The fingerprints of what looks like a secret in these named texts. Unless `allow`, there may be none."""
    found = [
        (name, value, secret)
        for name, value in texts
        for secret in secrets.find(value)
        if secret.fingerprint not in known
    ]
    if found and not allow:
        name, value, secret = found[0]
        place = f"line {text.position_at(value, secret.start).line} of {name}" if "\n" in value else name
        fix = "Take it out, because a record is for ever. If it is no secret, add --allow-secret."
        raise Refusal(f"{place} holds what looks like {secret.kind}", fix)
    return sorted({secret.fingerprint for _, _, secret in found})


def commit(
    session: RecordWriter, prepared: PreparedRecord, *, also: Sequence[Write] = (), stage: bool = True
) -> Published:
    """Writes the record together with the writes in `also`, and rebuilds the views. A dry run writes nothing."""
    project, notices = session.project, list(session.notices)
    if not session.dry_run:
        notices += transaction.commit(project, [*also, *prepared.writes], stage=stage)
        # The record is safe from here on, so nothing that follows may make the command look as if it failed.
        try:
            if not prepared.is_open:
                branch_journal.clear_current(project, prepared.journal.path)
            elif prepared.journal.is_current:
                branch_journal.set_current(project, prepared.journal.path)
            notices += refresh_views(project, stage=stage, state=None if also else _state_after(session, prepared))
        except (OkfError, OSError) as error:
            notices.append(
                Notice(f"the record is published, but the views were not rebuilt: {error}", "Run `okf sync`.")
            )
        if stage and (new := _not_added(session)):
            message = (
                f"Git does not track {text.join_some([project.display_path(path) for path in new])} yet, so `git "
                "commit -a` would leave it out"
            )
            notices.append(Notice(message, f"Run `git add {shlex.quote(':/' + project.paths.bundle_in_repo)}`."))
    journal, snapshot, record = (write.path for write in prepared.writes)
    return Published(prepared.stamp.id, prepared.stamp.at, record, snapshot, journal, tuple(notices))


def _not_added(session: RecordWriter) -> list[BundlePath]:
    """New concepts, such as `decision add` or `mv` leaves.

    What is staged is the user's choice, so they are only named.
    """
    project = session.project
    inner = filter(None, map(project.paths.repo_to_bundle, session.working.untracked))
    return sorted(path for path in inner if project.paths.is_page(path) and not layout.is_journal(path))


def _state_after(session: RecordWriter, prepared: PreparedRecord) -> State | None:
    """Saves looking at every record again. None where only a full fold will do."""
    added = record.read_record(prepared.stamp.path, prepared.writes[-1].after or b"")
    return store.add_to_state(session.project, session.state, store.record_paths(session.tree), [added])


def refresh_views(project: Project, *, stage: bool, state: State | None = None) -> list[Notice]:
    result = rebuild.rebuild(project, state=state)
    notices = [*result.problems, *result.notices]
    if stage and project.config.views == "committed":
        generated = (path for path, found in compare.read_views(project.disk()) if found.origin is ViewOrigin.GENERATED)
        notices += transaction.stage(
            project, [project.paths.to_project(path) for path in (*generated, *result.removed)]
        )
    return notices


def _time(state: State) -> str:
    """Never earlier than a record that is here, so that the new one is the newest even beside a fast clock."""
    horizon = clock.horizon()
    return max([clock.format_utc(clock.now()), *(event.at for event in state.events if event.at < horizon)])


def _touched(session: RecordWriter) -> list[str]:
    """List the files that a record covers: uncommitted ones, and those committed since the branch's last record."""
    project, changed = session.project, set(session.working.introduced)
    updates = project.paths.bundle_to_repo(layout.UPDATES)
    for committed in branches.files_by_commit(project.git, project.config.base):
        if any(path.startswith(updates) for path in committed):
            break
        changed.update(committed)
    inside = filter(None, map(project.paths.repo_to_project, changed))
    bookkeeping = (Role.RECORD, Role.SNAPSHOT, Role.JOURNAL, Role.VIEW)
    covered = (text.escape_controls(path) for path in inside if project.paths.role(path) not in bookkeeping)
    return sorted(covered)[: limits.FILES_PER_RECORD]
