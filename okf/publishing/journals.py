"""Starting, resuming, adding to and closing a journal. Each returns a path relative to the bundle."""

from okf import limits
from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.path_types import BundlePath
from okf.project import transaction
from okf.project.model import Project
from okf.publishing import writer
from okf.publishing.publish import publish
from okf.publishing.update_input import Update
from okf.publishing.writer import Journal, Published, RecordWriter
from okf.records import branch_journal, journal_text
from okf.util import clock, text


def start(
    project: Project, topic: str, title: str | None, description: str | None = None
) -> tuple[BundlePath, list[Notice]]:
    slug = text.slug(topic)
    if not slug:
        raise OkfError(
            f"the topic {text.one_line(topic, 60)!r} has no Latin letter or digit",
            "A topic is a folder's name, such as login. The title can be in any script.",
        )
    title = text.one_line(text.require_text(topic if title is None else title, "the title"))
    description = description and text.one_line(text.require_text(description, "the description"))
    with writer.open_writer(project, tolerate_broken=True) as session:
        journal = writer.new_journal(session, slug, title, description)
        _save(session, journal, journal.content)
        return journal.path, session.notices


def resume(project: Project, name: str | None) -> tuple[BundlePath, list[Notice]]:
    """Without a name: this branch's journal, else the newest open one of this tenant."""
    with writer.open_writer(project, tolerate_broken=True) as session:
        path = branch_journal.find_journal(project, session.tree, name, session.tenant) if name else _likeliest(session)
        branch_journal.set_current(project, path)
        return path, session.notices


def add_note(
    project: Project, line: str, name: str | None = None, *, dry_run: bool = False
) -> tuple[BundlePath, list[Notice]]:
    line = text.require_text(line, "the note")
    with writer.open_writer(project, dry_run=dry_run, tolerate_broken=True) as session:
        journal = writer.current_journal(session, line, name)
        try:
            content = journal_text.add_note(journal.path, journal.content, line, clock.format_utc(clock.now()))
        except ParseError as error:
            raise Refusal(error.describe(project.display_path(journal.path)), error.fix) from None
        if not dry_run:
            _save(session, journal, content)
        return journal.path, session.notices


def close(project: Project, name: str | None, summary: str | None, *, dry_run: bool = False) -> Published:
    with writer.open_writer(project, dry_run=True) as session:
        tree, tenant = session.tree, session.tenant
        path = (
            branch_journal.find_journal(project, tree, name, tenant)
            if name
            else branch_journal.find_current(project, tree, session.state, tenant)
        )
        if path is None:
            raise Refusal("this branch has no current journal", "Name the one to close; `okf journal list` shows them.")
        content = writer.existing_journal(session, path, is_current=False).content
    try:
        title = journal_text.read_header(path, content).title
    except ParseError as error:
        raise Refusal(error.describe(project.display_path(path)), error.fix) from None
    update = Update(summary or f"Closed: {text.one_line(title, limits.NAME_CHARACTERS)}", name, close=True)
    return publish(project, update, dry_run=dry_run)


def _likeliest(session: RecordWriter) -> BundlePath:
    found = branch_journal.find_current(session.project, session.tree, session.state, session.tenant)
    streams = session.state.newest_streams
    own = (s.journal for s in streams if s.is_open and s.author == session.tenant and session.tree.has(s.journal))
    path = found or next(own, None)
    if path is None:
        raise Refusal("you have no open journal", "Name one from `okf journal list`, or run `okf journal new TOPIC`.")
    return path


def _save(session: RecordWriter, journal: Journal, content: bytes) -> None:
    project = session.project
    transaction.commit(project, [transaction.in_bundle(project, journal.path, journal.stored, content)])
    if journal.is_current:
        branch_journal.set_current(project, journal.path)
