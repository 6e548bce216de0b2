"""Adds one record to a bundle. Every command that publishes goes through here."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from okf import clock, limits, text
from okf.errors import Notice, OkfError, Refusal, Unreadable
from okf.git import branches, changes
from okf.git.trees import Tree
from okf.ledger import current, drafts, identity, journals, layout, staleness, store, sync, transaction
from okf.ledger.drafts import Draft, Stamp
from okf.ledger.fold import State
from okf.ledger.seals import Origin
from okf.ledger.transaction import Write
from okf.project import Project

DEFAULT_TOPIC = "general"


@dataclass(frozen=True)
class Session:
    """A project as one writer finds it."""

    project: Project
    tree: Tree
    state: State
    tenant: str
    notices: list[Notice]


@dataclass(frozen=True)
class Journal:
    """`stored` is what is on disk, if anything, and `content` what is to be published."""

    path: str
    stored: bytes | None
    content: bytes
    is_current: bool = True


@dataclass(frozen=True)
class Published:
    """What `publish` wrote. Paths are relative to the project."""

    id: str
    at: str
    path: str
    snapshot: str
    journal: str
    notices: tuple[Notice, ...]


@contextmanager
def session(project: Project, *, dry_run: bool = False, tolerate_broken: bool = False) -> Iterator[Session]:
    """Holds the lock, unless nothing is to be written."""
    require_contract(project)
    branches.require_checked_out(project.git, project.bundle_prefix)
    if dry_run:
        yield _opened(project, dry_run, tolerate_broken)
    else:
        with transaction.locked(project):
            yield _opened(project, dry_run, tolerate_broken)


def require_contract(project: Project) -> None:
    if not project.config.contract:
        raise OkfError("this is a plain OKF bundle, which keeps no records", "Remove contract.enabled from okf.toml.")


def _opened(project: Project, dry_run: bool, tolerate_broken: bool) -> Session:
    tree = project.disk()
    sync.require_migrated(project, tree)
    state = store.state_of(tree, project.config)
    (store.require_known_format if tolerate_broken else store.require_readable)(project, state)
    known, detected = identity.current(project.git, pin_now=not dry_run)
    return Session(project, tree, state, known.id, [identity.drift_notice(known, detected)] if detected else [])


def current_journal(session: Session, title: str, name: str | None = None) -> Journal:
    """The journal named, else this branch's current one, else a new one with this title."""
    project, tree = session.project, session.tree
    found = current.find(project, tree, session.state, session.tenant)
    path = current.named(project, tree, name, session.tenant) if name else found
    if path is None:
        return new_journal(session, DEFAULT_TOPIC, text.one_line(title, limits.NAME_CHARACTERS))
    return existing_journal(
        session, path, is_current=path == found or (found is None and path.endswith(f"{session.tenant}.md"))
    )


def existing_journal(session: Session, path: str, *, is_current: bool) -> Journal:
    stored, stream = session.tree.read(path), session.state.streams.get(path)
    content = store.snapshot_of(stream, session.tree) if stored is None and stream else stored
    if content is None:
        raise Refusal(
            f"{session.project.shown(path)} is gone, and has no snapshot", "Start another: `okf journal new TOPIC`."
        )
    return Journal(path, stored, content, is_current)


def new_journal(session: Session, topic: str, title: str, description: str | None = None) -> Journal:
    path = layout.journal_path(topic, str(uuid.uuid4()), session.tenant)
    try:
        template = session.tree.read(layout.TEMPLATE)
        return Journal(
            path, None, journals.start(path, title, description or title, clock.stamp(clock.now()), template)
        )
    except Unreadable as error:
        raise Refusal(error.describe(session.project.shown(layout.TEMPLATE)), error.fix) from None


def prepare(
    session: Session, draft: Draft, journal: Journal, *, status: str | None = None
) -> tuple[Stamp, list[Write]]:
    """The journal, its snapshot and the record, in the order to write them. Nothing is written."""
    project, prefix = session.project, session.project.config.bundle_prefix
    topic, stream, _ = layout.journal_parts(journal.path)
    stamp = Stamp(str(uuid.uuid4()), _time(session.state), session.state.highest_seq + 1, session.tenant, topic, stream)
    try:
        header = journals.checked_header(journal.path, journal.content)
        content = journals.stamped(journal.content, stamp.at, status)
        text.decode_exact(content)
    except Unreadable as error:
        raise Refusal(error.describe(project.shown(journal.path)), error.fix) from None
    entry = drafts.journal_entry(prefix, journal.path, content, stamp.snapshot)
    header = header._replace(status=status or header.status)
    record = drafts.encoded(stamp, drafts.stored(draft, stamp, entry, header, prefix, _touched(project)))
    contents = ((journal.path, journal.stored, content), (stamp.snapshot, None, content), (stamp.path, None, record))
    return stamp, [transaction.in_bundle(project, *write) for write in contents]


def record(
    session: Session,
    draft: Draft,
    journal: Journal,
    *,
    status: str | None = None,
    stage: bool = True,
    also: Sequence[Write] = (),
    published_views: Collection[str] = (),
) -> Published:
    """Publishes `draft`, with the writes in `also`, and rebuilds the views."""
    project = session.project
    stamp, writes = prepare(session, draft, journal, status=status)
    notices = [*session.notices, *transaction.commit(project, [*also, *writes], stage=stage)]
    # The record is safe from here on, so nothing that follows may make the command look as if it failed.
    try:
        is_open = journals.checked_header(journal.path, writes[0].after or b"").status == "draft"
        if journal.is_current or not is_open:
            current.remember(project, journal.path, chosen=is_open)
        notices += refresh_views(project, stage=stage, published=published_views)
    except (OkfError, OSError) as error:
        notices.append(Notice(f"the record is published, but the views were not rebuilt: {error}", "Run `okf sync`."))
    return Published(stamp.id, stamp.at, writes[2].path, writes[1].path, writes[0].path, tuple(notices))


def refresh_views(project: Project, *, stage: bool, published: Collection[str] = ()) -> list[Notice]:
    result = sync.rebuild(project, published=published)
    notices = [*result.problems, *result.notices]
    if stage and project.config.views == "committed":
        generated = (path for path, found in staleness.existing(project.disk()) if found.origin is Origin.GENERATED)
        notices += transaction.stage(
            project, [project.config.bundle_prefix + path for path in (*generated, *result.removed)]
        )
    return notices


def _time(state: State) -> str:
    """Never earlier than a record that is here, so that the new one is the newest even beside a fast clock."""
    horizon = clock.horizon()
    return max([clock.stamp(clock.now()), *(event.at for event in state.events if event.at < horizon)])


def _touched(project: Project) -> list[str]:
    """What is uncommitted, and what the branch has committed since its last record."""
    prefix, bundle = project.prefix, project.config.bundle_prefix
    paths = set(changes.working(project.git, prefix).own)
    for committed in branches.files_by_commit(project.git, project.config.base):
        if any(path.startswith(project.bundle_prefix + layout.UPDATES) for path in committed):
            break
        paths.update(committed)

    def is_bookkeeping(path: str) -> bool:
        inner = path[len(bundle) :]
        return path.startswith(bundle) and (
            inner.startswith(layout.UPDATES) or layout.is_journal(inner) or layout.is_view(inner)
        )

    inside = (path[len(prefix) :] for path in paths if path.startswith(prefix))
    return sorted(text.printable(path) for path in inside if not is_bookkeeping(path))[: limits.FILES_PER_RECORD]
