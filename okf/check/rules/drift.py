"""Knowledge that a change leaves behind: a feature note whose code moved on, and a fact that a rewrite lost."""

import shlex
from collections.abc import Iterator, Mapping

from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check, diff_check
from okf.concepts import kinds
from okf.drift import approved_removals, feature_notes, lost_facts
from okf.errors import Position
from okf.git import queries
from okf.git.tree import GitTree
from okf.util import text

_NOTE = (
    'echo "pass" > login.py\nokf feature add login --title "Signing in" --watch login.py\n'
    'okf publish -m "Described signing in"\ngit add -A && git commit -qm "Describe it"\necho "exit()" > login.py'
)
_FACT = (
    "printf -- '---\\ntype: Note\\n---\\n\\nTokens last 60 minutes.\\n' > knowledge/tokens.md\n"
    'okf publish -m "Described tokens"\ngit add -A && git commit -qm "Describe tokens"\n'
    "sed -i.old 's/Tokens last 60 minutes/{}/' knowledge/tokens.md && rm knowledge/*.old\nokf publish -m Reworded"
)

FEATURE_STALE = Rule(
    "feature-stale",
    "warning",
    "okf",
    "The files that a feature note watches have the content that it was last confirmed against.",
    "Whoever changes the code is the one who can say whether the note still holds.",
    bad=_NOTE,
    good=f"{_NOTE}\nokf feature confirm login",
)
FACT_LOST = Rule(
    "fact-lost",
    "note",
    "okf",
    "A change to the bundle drops no number, path, code or negation, and no line's longer words.",
    "A rewrite that reads well can lose the one thing that mattered. Text may be rewrapped, and may "
    "move between files.",
    bad=_FACT.format("Tokens expire"),
    good=_FACT.format("- Tokens: 60 minutes"),
)


@contract_diff_check
def feature_notes_are_confirmed(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    if FEATURE_STALE.name in ctx.disabled_rules or not (change.in_project or change.wants_all):
        return
    project, folder = ctx.project, kinds.FEATURE.folder
    if change.comparison.on_disk or change.in_bundle:
        notes = feature_notes.notes_in(ctx.tree)
    else:  # Listing the whole bundle would be most of what a commit of code costs.
        notes = feature_notes.notes_in(
            GitTree(project.git, change.comparison.head, project.paths.bundle_to_repo(folder)), ""
        )
    now: Mapping[str, str | None] | None = None
    for note in notes:
        touched = list(filter(feature_notes.watch_matcher(project, note.watches), change.in_project))
        if not (touched or change.wants_all):
            continue
        confirm = f"`okf feature confirm {shlex.quote(note.name)}`"
        if confirmations := feature_notes.live_confirmations(ctx.state, note):
            now = _content_ids(ctx, change, notes) if now is None else now
            confirmed = feature_notes.confirmed_ids(ctx.tree, confirmations)
            if paths := feature_notes.changed_paths(project, note, confirmed, now, is_whole=change.wants_all):
                message = f"{text.join_some(paths, 10)} changed since this note was confirmed"
                yield FEATURE_STALE.at(note.path, message, f"Bring the note up to date if need be, then run {confirm}.")
        elif touched and note.path not in change.in_bundle:
            message = f"{text.join_some(touched, 10)} changed, and this note was never confirmed"
            yield FEATURE_STALE.at(note.path, message, f"Check it against the code, then run {confirm}.")


def _content_ids(ctx: CheckContext, change: Diff, notes: list[feature_notes.FeatureNote]) -> Mapping[str, str | None]:
    project, comparison = ctx.project, change.comparison
    if comparison.on_disk:
        return feature_notes.watched_on_disk(project, notes, comparison)
    if change.wants_all:
        return queries.ids_in(project.git, comparison.head, project.paths.project_in_repo)
    return {path: delta.new if delta.is_file else None for path, delta in change.in_project.items()}


@diff_check
def facts_are_kept(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    project, prefix = ctx.project, ctx.project.paths.bundle_in_project
    deltas = {p: d for p, d in change.in_bundle.items() if project.paths.is_page(p) and not ctx.is_excluded(prefix + p)}
    if FACT_LOST.name in ctx.disabled_rules or not any(delta.was_file for delta in deltas.values()):
        return
    before = {
        path: lost_facts.comparable_text(project.git.objects.data_of(d.old))
        for path, d in deltas.items()
        if d.old and d.was_file
    }
    after = {path: lost_facts.comparable_text(ctx.tree.read(path)) for path, delta in deltas.items() if delta.is_file}
    for loss in lost_facts.find_losses(before, after, approved_removals.load(project)):
        line = min(loss.line, after.get(loss.path, "").count("\n") or 1)
        fix = "Put it back if it still holds. If it does not, there is nothing to do."
        yield FACT_LOST.at(loss.path, f"former line {loss.line} {loss.describe()}", fix, Position(line, 1))
