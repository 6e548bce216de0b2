"""`validate --fix`: makes the repairs that findings carry, until none is left."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from okf.bundle import documents, edits
from okf.check import engine, run
from okf.check.context import CheckContext
from okf.check.findings import Finding
from okf.editing import changeset, reindex
from okf.editing.changeset import Edited
from okf.errors import ParseError
from okf.trees import Overlay

# One repair can uncover another: a blank line above frontmatter that has `Type:`, with `status: Draft` in it.
_ROUNDS = 10


def fix_findings(path: str | None, *, dry_run: bool = False) -> list[Edited]:
    return [_fixed(ctx, dry_run) for ctx in run.working_tree_contexts(path)]


def _fixed(ctx: CheckContext, dry_run: bool) -> Edited:
    project = ctx.project
    before: dict[str, bytes] = {}
    after: dict[str, bytes] = {}
    for _ in range(_ROUNDS):
        tree = Overlay(ctx.tree, dict(after))
        by_path: dict[str, list[Finding]] = {}
        for finding in engine.run(replace(ctx, tree=tree), records=False):
            if (finding.edit or finding.rule == "index-incomplete") and changeset.is_editable(project, finding.path):
                by_path.setdefault(finding.path, []).append(finding)
        # An index is completed last, since a repaired link may be the entry that it seems to lack.
        has_edits = any(finding.edit for findings in by_path.values() for finding in findings)
        changed = False
        for path, findings in by_path.items():
            data = tree.read(path) or b""
            try:
                repaired = _repaired(path, data, findings) if has_edits else reindex.complete_index(project, tree, path)
            except ParseError:
                continue
            if repaired != data:
                before.setdefault(path, data)
                after[path], changed = repaired, True
        if not changed:
            break
    return changeset.write(project, before, after, (), dry_run=dry_run)


def _repaired(path: str, data: bytes, findings: Iterable[Finding]) -> bytes:
    splices: list[tuple[int, int, str]] = []
    for finding in findings:
        # What overlaps waits for the next round.
        if not _overlap(splices, finding.edit):
            splices += finding.edit
    repaired = edits.apply(data, splices)
    documents.read(path, repaired)
    return repaired


def _overlap(chosen: Sequence[tuple[int, int, str]], wanted: Sequence[tuple[int, int, str]]) -> bool:
    return any((new[0] < old[1] and old[0] < new[1]) or new == old for new in wanted for old in chosen)
