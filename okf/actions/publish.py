"""`publish`: one update, from what the user said and from what they edited in the ledgers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from okf.actions import confirming, items, recording, redo, runs
from okf.actions.recording import Journal, Prepared, Published, Session
from okf.errors import Notice, Refusal
from okf.ledger import store, view_edits
from okf.ledger.drafts import Draft, Run
from okf.ledger.records import Change
from okf.ledger.transaction import Write
from okf.project import Project


@dataclass(frozen=True)
class Update:
    """What to publish. `set` maps `SECTION:ID` to text, and `run` maps an id to a shell command.

    With `redo` and an empty summary, the new record says all that the replaced one did.
    """

    summary: str
    journal: str | None = None
    set: Mapping[str, str] = field(default_factory=dict)
    unset: Sequence[str] = ()
    run: Mapping[str, str] = field(default_factory=dict)
    next: str | None = None
    close: bool = False
    redo: bool = False
    stage: bool = True
    allow_secret: bool = False


def publish(project: Project, update: Update | str, *, dry_run: bool = False) -> Published:
    """Stamps the journal, writes its snapshot and a record, rebuilds the views and stages the new files."""
    update = Update(update) if isinstance(update, str) else update
    commands = {
        items.checked_id(name): items.checked_text(command, f"the command for {name}")
        for name, command in update.run.items()
    }
    if commands or dry_run:
        # Everything that can refuse does so before a long command runs, and the lock is not held while it does.
        rehearsal = _publish(
            project, update, [Run(name, command, 0, 0, None) for name, command in commands.items()], dry_run=True
        )
        if dry_run:
            return rehearsal
    return _publish(
        project, update, [runs.run(project, name, command) for name, command in commands.items()], dry_run=False
    )


def _publish(project: Project, update: Update, outcomes: Sequence[Run], *, dry_run: bool) -> Published:
    with recording.session(project, dry_run=dry_run) as session:
        prepared, also = _prepared(session, update, outcomes)
        for run in outcomes:
            if run.exit:
                session.notices.append(
                    Notice(f"{run.id} failed with exit status {run.exit}, and is recorded as open verification")
                )
        return recording.commit(session, prepared, also=also, stage=update.stage)


def _prepared(session: Session, update: Update, outcomes: Sequence[Run]) -> tuple[Prepared, list[Write]]:
    summary = items.checked_text(update.summary, "the summary", may_be_empty=update.redo)
    replaced = redo.replaced_record(session, update.journal) if update.redo else None
    if replaced:
        journal = recording.existing_journal(session, replaced.journal, is_current=update.journal is None)
        session = redo.without(session, replaced)
    else:
        journal = recording.current_journal(session, summary, update.journal)
    state = session.state
    changes = [
        *(items.setting(state, key, statement) for key, statement in update.set.items()),
        *(items.unsetting(state, key) for key in update.unset),
        *(items.outcome(state, run) for run in outcomes),
    ]
    next_step = None if update.next is None else items.checked_text(update.next, "the next step", may_be_empty=True)
    edits = view_edits.collect(session.project, session.tree, state)
    if edits.next is not None:
        edited = items.checked_text(edits.next, "the next step", may_be_empty=True)
        if next_step not in (None, edited):
            raise Refusal(
                "the next step is both edited in the ledger and given with --next", "Leave out one of the two."
            )
        next_step = edited
    draft = Draft(summary, items.require_distinct([*changes, *_edited(edits.changes, changes)]), next_step, outcomes)
    if replaced:
        draft = redo.draft_for(session, replaced, draft)
    confirmed = {entry["concept"] for entry in draft.confirms}
    new_notes = confirming.of_new_notes(session.project, session.tree, state, session.working, session.notices)
    draft = replace(
        draft, confirms=[*draft.confirms, *(entry for entry in new_notes if entry["concept"] not in confirmed)]
    )
    for change in draft.changes:
        if any(
            v.record not in (change.supersedes or ()) and v.meaning != change.meaning
            for v in state.items.get(change.item, ())
        ):
            message = (
                f"someone changed {change.item} after your view was rendered, so both versions stand as a conflict"
            )
            session.notices.append(Notice(message, "`okf status` shows how to settle it."))
    prepared = recording.prepare(
        session, draft, journal, status=_status(session, journal, update), allow_secret=update.allow_secret
    )
    return prepared, [*edits.resets, *(redo.removals(session, replaced) if replaced else ())]


def _edited(edited: Sequence[Change], given: Sequence[Change]) -> list[Change]:
    by_item = {change.item: change for change in given}
    for change in edited:
        if not change.removed:
            items.checked_text(change.statement, f"the edited text of {change.item}")
        if change.item in by_item and by_item[change.item].meaning != change.meaning:
            raise Refusal(
                f"{change.item} is both edited in the ledger and given as an option", "Leave out one of the two."
            )
    return [change for change in edited if change.item not in by_item]


def _status(session: Session, journal: Journal, update: Update) -> str | None:
    if update.close:
        return "stable"
    # A closed journal is only ever current because someone resumed it.
    stream = store.described(session.state, session.tree).streams.get(journal.path)
    return "draft" if stream and stream.status == "stable" and not (update.journal or update.redo) else None
