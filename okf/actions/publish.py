"""`publish`: one update, from what the user said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from okf import text
from okf.actions import items, recording, runs
from okf.actions.recording import Journal, Published, Session
from okf.errors import Notice, Refusal
from okf.ledger import current, layout, store, transaction
from okf.ledger.drafts import Draft, Run
from okf.ledger.records import Record
from okf.ledger.transaction import Write
from okf.project import Project, relative_to_here


@dataclass(frozen=True)
class Update:
    """What to publish. `set` maps `SECTION:ID` to text, and `run` maps an id to a shell command."""

    summary: str
    journal: str | None = None
    set: Mapping[str, str] = field(default_factory=dict)
    unset: Sequence[str] = ()
    run: Mapping[str, str] = field(default_factory=dict)
    next: str | None = None
    close: bool = False
    redo: bool = False
    stage: bool = True


class _Plan(NamedTuple):
    session: Session
    draft: Draft
    journal: Journal
    status: str | None
    removals: Sequence[Write]


def publish(project: Project, update: Update | str, *, dry_run: bool = False) -> Published:
    """Stamps the journal, writes its snapshot and a record, rebuilds the views and stages the new files."""
    update = Update(update) if isinstance(update, str) else update
    commands = {
        items.checked_id(name): items.checked_text(command, f"the command for {name}")
        for name, command in update.run.items()
    }
    if commands or dry_run:
        # Everything that can refuse does so before a long command runs, and the lock is not held while it does.
        with recording.session(project, dry_run=True) as session:
            plan = _plan(session, update, [Run(name, command, 0, 0, None) for name, command in commands.items()])
            stamp, writes = recording.prepare(plan.session, plan.draft, plan.journal, status=plan.status)
            if dry_run:
                return Published(
                    stamp.id, stamp.at, writes[2].path, writes[1].path, writes[0].path, tuple(session.notices)
                )
    outcomes = [runs.run(project, name, command) for name, command in commands.items()]
    with recording.session(project) as session:
        plan = _plan(session, update, outcomes)
        for run in outcomes:
            if run.exit:
                session.notices.append(
                    Notice(f"{run.id} failed with exit status {run.exit}, and is recorded as open verification")
                )
        for removal in plan.removals:
            if layout.is_record(removal.path.removeprefix(project.config.bundle_prefix)):
                copy = transaction.keep_copy(project, removal.path, removal.before or b"")
                session.notices.append(Notice(f"the replaced record is saved as {relative_to_here(copy)}"))
        return recording.record(
            plan.session, plan.draft, plan.journal, status=plan.status, stage=update.stage, also=plan.removals
        )


def _plan(session: Session, update: Update, outcomes: Sequence[Run]) -> _Plan:
    summary = items.checked_text(update.summary, "the summary")
    replaced = _replaced_record(session, update.journal) if update.redo else None
    if replaced:
        journal = recording.existing_journal(session, replaced.journal, is_current=update.journal is None)
        session = replace(session, state=store.state_of(session.tree, session.project.config, without=replaced.path))
    else:
        journal = recording.current_journal(session, summary, update.journal)
    state = session.state
    changes = [
        *(items.setting(state, key, statement) for key, statement in update.set.items()),
        *(items.unsetting(state, key) for key in update.unset),
        *(items.outcome(state, run) for run in outcomes),
    ]
    next_step = None if update.next is None else items.checked_text(update.next, "the next step", may_be_empty=True)
    draft = Draft(summary, items.require_distinct(changes), next_step, outcomes)
    if replaced:
        # The files that a retraction restored or a redaction changed are still there, and need their record.
        draft = replace(draft, retracts=replaced.retracts, redactions=replaced.redactions)
        if dropped := sorted({change.item for change in replaced.changes} - {change.item for change in changes}):
            session.notices.append(
                Notice(f"the replaced record also changed {text.some(dropped)}, and this one does not")
            )
    return _Plan(session, draft, journal, _status(session, journal, update), _removals(session, replaced))


def _status(session: Session, journal: Journal, update: Update) -> str | None:
    if update.close:
        return "stable"
    # A closed journal is only ever current because someone resumed it.
    stream = session.state.streams.get(journal.path)
    return "draft" if stream and stream.status == "stable" and not (update.journal or update.redo) else None


def _replaced_record(session: Session, journal_name: str | None) -> Record:
    project, tree = session.project, session.tree
    journal = current.named(project, tree, journal_name, session.tenant) if journal_name else None
    uncommitted = store.readable(tree, current.records_not_in(project, tree, project.git.parents()))
    own = [record for record in uncommitted if record.author == session.tenant and journal in (None, record.journal)]
    if not own:
        fix = "Publish a correction without --redo, or withdraw the record with `okf record retract RECORD`."
        raise Refusal("--redo found no record of yours that is not yet committed", fix)
    newest = max(own, key=lambda record: record.seq)
    for later in uncommitted:
        if newest.id in later.retracts or any(newest.id in (change.supersedes or ()) for change in later.changes):
            raise Refusal(f"record {later.id[:8]} builds on the one to replace", "Publish a correction without --redo.")
    return newest


def _removals(session: Session, replaced: Record | None) -> list[Write]:
    paths = (replaced.path, replaced.snapshot) if replaced else ()
    return [transaction.in_bundle(session.project, path, session.tree.read(path), None) for path in paths if path]
