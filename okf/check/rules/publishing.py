"""Knowledge moves with the work: a change publishes what it did."""

from collections.abc import Iterator
from functools import partial

from okf.bundle import frontmatter
from okf.bundle.documents import Document
from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check, document_check
from okf.check.rules.records import position_in
from okf.path_types import BundlePath
from okf.project import layout
from okf.records import journal_text, required, store
from okf.records.record import Record
from okf.util import clock, text
from okf.views import header

_NEW_JOURNAL = 'journal=$(okf journal new login --title "Single sign-on")'
_NEW_DOC = 'mkdir docs\necho "Staff sign in with OIDC." > docs/login.md'

UPDATE_REQUIRED = Rule(
    required.RULE,
    "error",
    "contract",
    "A change to a path in `contract.require`, and not in `contract.exempt`, adds a record.",
    "Knowledge that is written later is not written. This is the one rule that can be waived.",
    bad=_NEW_DOC,
    good=f'{_NEW_DOC}\nokf publish -m "Described signing in"',
    about_unpublished_work=True,
)
JOURNAL_UNPUBLISHED = Rule(
    "journal-unpublished",
    "error",
    "contract",
    "An added or changed journal equals its newest snapshot.",
    "Otherwise the journal says something that no record vouches for, and the views do not know of it.",
    bad='okf publish -m "Chose OIDC"\nokf journal note "Tokens last an hour."',
    good='okf journal note "Tokens last an hour."\nokf publish -m "Chose OIDC"',
    about_unpublished_work=True,
)
JOURNAL_INVALID = Rule(
    "journal-invalid",
    "error",
    "contract",
    "A journal's frontmatter passes its schema and agrees with its path, and it holds no conflict markers.",
    "`publish` refuses such a journal, since its snapshot could never be corrected.",
    bad=f"{_NEW_JOURNAL}\nsed -i.old 's/topic: login/topic: logout/' \"$journal\"",
    good=f'{_NEW_JOURNAL}\nokf publish -m "Started on sign-on"',
)
RECORD_FUTURE = Rule(
    "record-future",
    "error",
    "contract",
    "A new record is not dated more than a day ahead.",
    "It would stay the newest update, and its journal the active one, until that date.",
    bad='OKF_NOW=2999-01-01T00:00:00Z okf publish -m "Chose OIDC"',
    good='okf publish -m "Chose OIDC"',
)
TIMESTAMP_MISMATCH = Rule(
    "timestamp-mismatch",
    "error",
    "contract",
    "A new record from okf has its snapshot's `generated.at`.",
    "One timestamp ties the journal, the ledgers and the timeline together. A record that differs was edited by hand.",
    bad='record=$(okf publish -m "Chose OIDC")\nsed -i.old \'s/"at": "20../"at": "2001/\' "$record"',
    good='okf publish -m "Chose OIDC"',
)

_REDO = (
    "If it is not committed yet, replace it: `okf publish --redo -m SUMMARY`. Otherwise run `okf record retract {}`."
)


@document_check
def journal_is_well_formed(document: Document) -> Iterator[Finding]:
    if document.has_frontmatter and layout.is_journal(document.path):
        for problem in journal_text.find_problems(document.path, document.fields):
            yield JOURNAL_INVALID.at(document.path, problem.message, problem.fix, problem.position)


@contract_diff_check
def change_adds_a_record(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    if change.added_records:
        return
    paths = required.paths_needing_a_record(ctx.project, change.in_project, partial(_is_newest_snapshot, ctx))
    if not paths or header.is_schema_1(ctx.tree):
        return
    others = f" and {text.plural(len(paths) - 1, 'other')}" if len(paths) > 1 else ""
    fix = (
        "Run `okf publish -m SUMMARY` and commit what it stages. If there is nothing to record, set OKF_EXEMPT=REASON "
        'for the commit and put a line "Knowledge-Exempt: REASON" in its message.'
    )
    yield UPDATE_REQUIRED.at(
        ctx.project.paths.as_seen_from_bundle(paths[0]),
        f"this file{others} changed, and the change adds no update record",
        fix,
    )


@contract_diff_check
def journals_are_published(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    edited = [path for path, delta in change.in_bundle.items() if delta.is_file and layout.is_journal(path)]
    added = store.read_valid(ctx.tree, change.added_records) if edited else []
    for path in edited:
        own = [record for record in added if record.journal == path]
        # ClineFlow's records have no sequence number, so several can be the newest.
        newest = [record for record in own if record[:2] == own[-1][:2]]
        data = ctx.tree.read(path) or b""
        if not any(text.has_digest(data, record.digest) for record in newest) and not _is_newest_snapshot(ctx, path):
            cause = (
                "has changed since it was last published" if own else "changed, and the change adds no record for it"
            )
            stream = layout.journal_parts(path)[1][:8]
            fix = f"Run `okf publish --journal {stream} -m SUMMARY` and commit what it stages."
            yield JOURNAL_UNPUBLISHED.at(path, f"this journal {cause}", fix)


def _is_newest_snapshot(ctx: CheckContext, path: BundlePath) -> bool:
    """True of a journal that was restored, redacted, or published by a record that the target already has."""
    stream, data = ctx.state.streams.get(path), ctx.tree.read(path)
    return stream is not None and data is not None and text.has_digest(data, stream.digest)


@contract_diff_check
def new_records_are_dated_right(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    for record in ctx.standing(change.added_records) if change.added_records else ():
        redo = _REDO.format(record.id[:8])
        if record.at > clock.horizon():
            message = f"this record is dated {record.at}, more than a day ahead"
            yield RECORD_FUTURE.at(record.path, message, f"Correct the clock. {redo}", position_in(ctx, record, "at"))
        stamped = _snapshot_time(ctx, record)
        if stamped is not None and clock.parse_instant(stamped) != clock.parse(record.at):
            shown = text.one_line(stamped, 40) or "missing"
            message = f"this record is dated {record.at}, but its snapshot's generated.at is {shown}"
            yield TIMESTAMP_MISMATCH.at(record.path, message, redo, position_in(ctx, record, "at"))


def _snapshot_time(ctx: CheckContext, record: Record) -> str | None:
    """None where there is nothing to compare, or where `snapshot-mismatch` already speaks."""
    data = ctx.tree.read(record.snapshot) if record.ours and record.snapshot else None
    if data is None or not text.has_digest(data, record.digest):
        return None
    fields = frontmatter.read_if_readable(data)
    return (fields.text("generated", "at") if fields else None) or ""
