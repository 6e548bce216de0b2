"""Check for knowledge that a change leaves behind: feature notes whose code changed, and facts lost in a rewrite."""

from collections.abc import Iterator, Mapping

from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check, diff_check
from okf.concepts import kinds
from okf.drift import feature_notes
from okf.errors import Position
from okf.util import shell, text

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
def feature_notes_are_confirmed(ctx: CheckContext, diff: Diff) -> Iterator[Finding]:
    if FEATURE_STALE.name in ctx.disabled_rules or not (diff.in_project or diff.wants_all):
        return
    tree, folder = diff.tree_holding(kinds.FEATURE.folder)
    notes = feature_notes.notes_in(tree, folder)
    # These can be slow to get, so wait until a note needs them.
    current_ids: Mapping[str, str | None] | None = None
    for note in notes:
        touched = list(filter(feature_notes.watch_matcher(ctx.project, note.watches), diff.in_project))
        if not (touched or diff.wants_all):
            continue
        confirm = f"`okf feature confirm {shell.last_argument(note.name)}`"
        if confirmations := feature_notes.live_confirmations(ctx.state, note):
            if current_ids is None:
                current_ids = diff.content_ids(notes)
            confirmed_ids = feature_notes.confirmed_ids(ctx.tree, confirmations)
            paths = feature_notes.changed_paths(ctx.project, note, confirmed_ids, current_ids, is_whole=diff.wants_all)
            if paths:
                message = f"{text.join_some(paths, 10)} changed since this note was confirmed"
                yield FEATURE_STALE.at(note.path, message, f"Bring the note up to date if need be, then run {confirm}.")
        elif touched and note.path not in diff.in_bundle:
            message = f"{text.join_some(touched, 10)} changed, and this note was never confirmed"
            yield FEATURE_STALE.at(note.path, message, f"Check it against the code, then run {confirm}.")


@diff_check
def facts_are_kept(ctx: CheckContext, diff: Diff) -> Iterator[Finding]:
    if FACT_LOST.name in ctx.disabled_rules:
        return
    paths = ctx.project.paths
    pages = {
        path: delta
        for path, delta in diff.in_bundle.items()
        if paths.is_page(path) and not ctx.is_excluded(paths.to_project(path))
    }
    from okf.drift import lost_facts

    before = {
        path: lost_facts.comparable_text(diff.old_content(path)) for path, delta in pages.items() if delta.was_file
    }
    if not before:
        return
    after = {path: lost_facts.comparable_text(ctx.tree.read(path)) for path, delta in pages.items() if delta.is_file}
    from okf.drift import approved_removals

    for loss in lost_facts.find_losses(before, after, approved_removals.load(ctx.project)):
        last_line = after.get(loss.path, "").count("\n") or 1
        position = Position(min(loss.line, last_line), 1)
        fix = "Put it back if it still holds. If it does not, there is nothing to do."
        yield FACT_LOST.at(loss.path, f"former line {loss.line} {loss.describe()}", fix, position)
