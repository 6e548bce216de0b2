"""`publish --redo`: replacing a record that is not committed yet."""

from dataclasses import replace

from okf.errors import Notice, Refusal
from okf.project import transaction
from okf.project.transaction import Write
from okf.publishing.writer import RecordWriter
from okf.records import branch_journal, record, store
from okf.records.draft import Draft, Run
from okf.records.record import Record
from okf.util import text
from okf.util.files import relative_to_cwd


def find_replaced(session: RecordWriter, journal_name: str | None) -> Record:
    project, tree = session.project, session.tree
    journal = branch_journal.find_journal(project, tree, journal_name, session.tenant) if journal_name else None
    uncommitted = store.read_valid(tree, branch_journal.records_not_in(project, tree, project.git.parents()))
    own = [record for record in uncommitted if record.author == session.tenant and journal in (None, record.journal)]
    if not own:
        fix = "Publish a correction without --redo, or withdraw the record with `okf record retract RECORD`."
        raise Refusal("--redo found no record of yours that is not yet committed", fix)
    newest = max(own, key=lambda record: record.seq)
    for later in uncommitted:
        if newest.id in later.retracts or any(newest.id in (change.supersedes or ()) for change in later.changes):
            raise Refusal(f"record {later.id[:8]} builds on the one to replace", "Publish a correction without --redo.")
    return newest


def without_record(session: RecordWriter, replaced: Record) -> RecordWriter:
    return replace(session, state=store.load_state(session.project, session.tree, without=replaced.path))


def merge_draft(session: RecordWriter, replaced: Record, draft: Draft) -> Draft:
    # An edit of a view that showed the replaced record takes that record's place in the chain.
    changes = [
        change._replace(supersedes=session.state.live_records(change.item))
        if replaced.id in (change.supersedes or ())
        else change
        for change in draft.changes
    ]
    others = [change for change in replaced.changes if change.item not in {change.item for change in changes}]
    stored = record.load_record(session.tree.read(replaced.path) or b"").get("okf", {})
    # The files that a retraction restored or a redaction changed are still there, and need their record.
    draft = replace(
        draft,
        changes=changes,
        retracts=replaced.retracts,
        redactions=replaced.redactions,
        allowed=replaced.allowed,
        disallowed=replaced.disallowed,
        confirms=stored.get("confirms", ()),
    )
    if draft.summary:
        dropped = [change.item for change in others] + (
            ["the next step"] if replaced.next and draft.next is None else []
        )
        if dropped:
            session.notices.append(
                Notice(f"the replaced record also set {text.join_some(dropped)}, and this one does not")
            )
        return draft
    kept = {change.id for change in others if change.ledger == "verification"}
    old_runs = [
        Run(run["id"], run["command"], run["exit"], run.get("seconds", 0), run.get("revision"))
        for run in stored.get("runs", ())
        if run["id"] in kept
    ]
    return replace(
        draft,
        summary=replaced.log,
        timeline=replaced.summary,
        changes=[*others, *changes],
        next=replaced.next if draft.next is None else draft.next,
        runs=[*old_runs, *draft.runs],
        revises=replaced.replaces,
    )


def removal_writes(session: RecordWriter, replaced: Record) -> list[Write]:
    project, tree = session.project, session.tree
    writes = [
        transaction.in_bundle(project, path, tree.read(path), None)
        for path in (replaced.path, replaced.snapshot)
        if path
    ]
    if not session.dry_run:
        copies = [transaction.keep_copy(project, write.path, write.before or b"") for write in writes]
        session.notices.append(Notice(f"the replaced record is saved as {relative_to_cwd(copies[0])}"))
    return writes
