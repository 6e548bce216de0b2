"""What must be true of the records in any one tree."""

import shlex
from collections.abc import Iterator

from okf.bundle import data_files
from okf.check.context import CheckContext
from okf.check.findings import Finding, Rule
from okf.check.registry import record_check
from okf.errors import Position
from okf.project import layout
from okf.records import store
from okf.records.fold import ItemVersion
from okf.records.record import Record
from okf.util import parallel, text

RECORD_INVALID = Rule(
    "record-invalid",
    "error",
    "contract",
    "A record passes the schema, agrees with its file name, has a unique id and holds no raw identity.",
    "The views are built from every record, so one that cannot be read leaves them all in doubt.",
    bad='record=$(okf publish -m "Chose OIDC")\necho "{" > "$record"',
    good='okf publish -m "Chose OIDC"',
)
SNAPSHOT_MISMATCH = Rule(
    "snapshot-mismatch",
    "error",
    "contract",
    "The snapshot that a record names is in the same tree and has its digest.",
    "The snapshot is the evidence of what the journal said when the record was published.",
    bad='okf publish -m "Chose OIDC"\nrm knowledge/updates/general/snapshots/*',
    good='okf publish -m "Chose OIDC"',
)
JOURNAL_MISSING = Rule(
    "journal-missing",
    "error",
    "contract",
    "The journal that a record names is in the same tree.",
    "The ledgers send readers to the journal for the reasons behind an entry.",
    bad='okf publish -m "Chose OIDC"\nrm knowledge/journals/general/*',
    good='okf publish -m "Chose OIDC"\nrm knowledge/journals/general/*\nokf sync',
)
_COMPETING = """git switch -c other
okf publish -m "Chose SAML" --set goals:sso="Use SAML"
git commit -m "Choose SAML"
git switch main
okf publish -m "Chose OIDC" --set goals:sso="Use OIDC"
git commit -m "Choose OIDC"
git merge --no-commit other"""
ITEM_CONFLICT = Rule(
    "item-conflict",
    "warning",
    "contract",
    "No item has unequal live versions.",
    "Two people changed one item without seeing each other's change, and no clock can say who is right. It is a "
    "warning so that a merge never turns the main branch red. Records that replace each other in a cycle "
    "are reported too.",
    bad=_COMPETING,
    good=f'{_COMPETING}\nokf resolve goals:sso --text "Use OIDC"',
)


def position_in(ctx: CheckContext, record: Record, *keys: str) -> Position:
    return data_files.position_of(ctx.tree.read(record.path) or b"", keys)


@record_check
def records_are_valid(ctx: CheckContext) -> Iterator[Finding]:
    if ctx.scope.records is None or ctx.scope.records:
        for entry in ctx.state.broken:
            if ctx.in_record_scope(entry.path) or (entry.twin and ctx.in_record_scope(entry.twin)):
                yield RECORD_INVALID.at(entry.path, entry.message, store.fix_hint(entry), entry.position)


@record_check
def records_are_in_their_place(ctx: CheckContext) -> Iterator[Finding]:
    for path in ctx.tree.paths(layout.UPDATES) if ctx.scope.records is None else ctx.scope.records:
        is_too_deep = layout.is_yaml_update(path) and not layout.is_record(path) and ctx.tree.has(path)
        if is_too_deep and layout.record_id(path) not in ctx.state.retracted:
            name = shlex.quote(layout.record_id(path))
            fix = f"Move it to its topic's folder. If it is merged, run `okf record retract {name}`."
            yield RECORD_INVALID.at(path, "a record is not read in this folder", fix)


@record_check
def snapshots_match(ctx: CheckContext) -> Iterator[Finding]:
    named = [record for record in ctx.records if record.snapshot]
    present = [record for record in named if ctx.tree.has(record.snapshot or "")]
    altered = [
        record
        for batch in parallel.batches("Checking snapshots", present)
        for record, data in zip(batch, ctx.tree.read_each([record.snapshot or "" for record in batch]), strict=True)
        if not text.has_digest(data, record.digest)
    ]
    for record in altered:
        fix = (
            "Run `okf record restore`, and `okf doctor` to keep formatters away from it. To accept a formatter's "
            "version of a record that is not committed yet, run `okf publish --redo` instead."
        )
        yield SNAPSHOT_MISMATCH.at(
            record.snapshot or "", f"this snapshot does not have the digest that record {record.id[:8]} gives it", fix
        )
    for record in named:
        if not ctx.tree.has(record.snapshot or ""):
            stage = stage_command(ctx, record.snapshot or "")
            fix = f"Stage it with `{stage}`; if it is gone, run `okf record restore`."
            position = position_in(ctx, record, "journal", "snapshot")
            yield SNAPSHOT_MISMATCH.at(record.path, f"its snapshot {record.snapshot} is missing", fix, position)


@record_check
def journals_are_present(ctx: CheckContext) -> Iterator[Finding]:
    missing = {r.journal: r for r in ctx.records if not r.legacy and not ctx.tree.has(r.journal)}
    for journal, record in missing.items():
        fix = f"Run `okf sync`, which restores it if it is gone, then `{stage_command(ctx, journal)}`."
        yield JOURNAL_MISSING.at(
            record.path, f"its journal {journal} is missing", fix, position_in(ctx, record, "journal", "path")
        )


@record_check
def items_agree(ctx: CheckContext) -> Iterator[Finding]:
    if ctx.scope.records is not None and not ctx.scope.records:
        return
    state = ctx.merged_state
    for item in sorted({*state.conflicts, *state.cyclic_items}):
        live = state.items[item]
        if in_scope := [version for version in live if ctx.in_record_scope(version.path)]:
            here = [version for version in in_scope if ctx.tree.has(version.path)] or in_scope
            shown = state.conflicts.get(item, live[-1:])
            message = f"{item} has competing versions: " + "; ".join(map(_described, shown))
            if item in state.cyclic_items:
                message += "; its records replace each other in a cycle"
            fix = f"run `okf resolve {item} --keep {here[-1].record[:8]}`, or give --text instead."
            arrived = all(ctx.tree.has(version.path) for version in live)
            fix = f"To settle it, {fix}" if arrived else f"Merge or rebase onto the base, then {fix}"
            yield ITEM_CONFLICT.at(here[-1].path, message, fix)


def stage_command(ctx: CheckContext, path: str) -> str:
    """`:/` makes the path work from any folder of the repository."""
    return f"git add -f {shlex.quote(f':/{ctx.project.paths.bundle_in_repo}{path}')}"


def _described(version: ItemVersion) -> str:
    what = "removed" if version.removed else f'"{text.one_line(version.statement, 100)}" in {version.section}'
    absent = f", replacing the absent {text.join_some([name[:8] for name in version.absent])}" if version.absent else ""
    return f"{what} ({version.record[:8]}, {version.at[:10]}{absent})"
