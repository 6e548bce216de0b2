"""`publish`: one update, from what the user said and from what they edited in the ledgers."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import replace

from okf.errors import Notice, Refusal
from okf.project.model import Project
from okf.project.transaction import Write
from okf.publishing import confirm, redo, update_input, writer
from okf.publishing.update_input import Update
from okf.publishing.writer import Journal, PreparedRecord, Published, RecordWriter
from okf.records.draft import Draft, Run
from okf.records.record import ItemChange
from okf.util import text
from okf.views import hand_edits

_STANDARD_ERROR = 2


def publish(project: Project, update: Update | str, *, dry_run: bool = False) -> Published:
    """Stamps the journal, writes its snapshot and a record, rebuilds the views and stages the new files."""
    update = Update(update) if isinstance(update, str) else update
    commands = {
        update_input.require_valid_id(name): text.require_text(command, f"the command for {name}")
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
        project, update, [run_command(project, name, command) for name, command in commands.items()], dry_run=False
    )


def _publish(project: Project, update: Update, outcomes: Sequence[Run], *, dry_run: bool) -> Published:
    with writer.open_writer(project, dry_run=dry_run) as session:
        prepared, also = _prepared(session, update, outcomes)
        for run in outcomes:
            if run.exit:
                session.notices.append(
                    Notice(f"{run.id} failed with exit status {run.exit}, and is recorded as open verification")
                )
        return writer.commit(session, prepared, also=also, stage=update.stage)


def _prepared(session: RecordWriter, update: Update, outcomes: Sequence[Run]) -> tuple[PreparedRecord, list[Write]]:
    summary = text.require_text(update.summary, "the summary", may_be_empty=update.redo)
    replaced = redo.find_replaced(session, update.journal) if update.redo else None
    if replaced:
        journal = writer.existing_journal(session, replaced.journal, is_current=update.journal is None)
        session = redo.without_record(session, replaced)
    else:
        journal = writer.current_journal(session, summary, update.journal)
    state = session.state
    changes = [
        *(update_input.set_change(state, key, statement) for key, statement in update.set.items()),
        *(update_input.unset_change(state, key) for key in update.unset),
        *(update_input.run_change(state, run) for run in outcomes),
    ]
    next_step = None if update.next is None else text.require_text(update.next, "the next step", may_be_empty=True)
    edits = hand_edits.collect(session.project, session.tree, state)
    if edits.next is not None:
        edited = text.require_text(edits.next, "the next step", may_be_empty=True)
        if next_step not in (None, edited):
            raise Refusal(
                "the next step is both edited in the ledger and given with --next", "Leave out one of the two."
            )
        next_step = edited
    draft = Draft(
        summary, update_input.require_distinct([*changes, *_edited(edits.changes, changes)]), next_step, outcomes
    )
    if replaced:
        draft = redo.merge_draft(session, replaced, draft)
    confirmed = {entry["concept"] for entry in draft.confirms}
    new_notes = confirm.confirm_new_notes(session.project, session.tree, state, session.working, session.notices)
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
    prepared = writer.prepare(
        session, draft, journal, status=_status(session, journal, update), allow_secret=update.allow_secret
    )
    return prepared, [*edits.resets, *(redo.removal_writes(session, replaced) if replaced else ())]


def _edited(edited: Sequence[ItemChange], given: Sequence[ItemChange]) -> list[ItemChange]:
    by_item = {change.item: change for change in given}
    for change in edited:
        if not change.removed:
            text.require_text(change.statement, f"the edited text of {change.item}")
        if change.item in by_item and by_item[change.item].meaning != change.meaning:
            raise Refusal(
                f"{change.item} is both edited in the ledger and given as an option", "Leave out one of the two."
            )
    return [change for change in edited if change.item not in by_item]


def _status(session: RecordWriter, journal: Journal, update: Update) -> str | None:
    if update.close:
        return "stable"
    # A closed journal is only ever current because someone resumed it.
    stream = session.state.streams.get(journal.path)
    return "draft" if stream and stream.status == "stable" and not (update.journal or update.redo) else None


def run_command(project: Project, name: str, command: str) -> Run:
    started = time.monotonic()
    # To standard error, because standard output is for the record's path alone.
    status = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=_STANDARD_ERROR).returncode
    return Run(name, command, status, round(time.monotonic() - started, 2), project.git.commit("HEAD"))
