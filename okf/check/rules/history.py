"""What was published stays as it was."""

from collections.abc import Iterator

from okf import limits, text
from okf.check.findings import Finding, Rule, change_check
from okf.check.subject import Change, Subject
from okf.git.changes import Delta
from okf.ledger import layout

RECORD_IMMUTABLE = Rule(
    "record-immutable",
    "error",
    "contract",
    "Every file under `updates/` and `baseline/` stays, unchanged but for line endings and redactions.",
    "History that can be rewritten proves nothing. A move counts as a deletion. To take a record back, retract it.",
    bad="git rm -r knowledge/updates/setup",
    good='okf record retract "$(basename knowledge/updates/setup/*.yml | cut -c1-8)"',
)
LEGACY_JOURNAL_CHANGED = Rule(
    "legacy-journal-changed",
    "error",
    "contract",
    "Nothing under `docs/journals/` is added, changed or deleted.",
    "That folder holds journals from before the bundle, and is kept only to be read.",
    bad='mkdir -p docs/journals\necho "Chose OIDC" > docs/journals/login.md\nokf publish -m "Chose OIDC"',
    good='okf journal new login --title "Single sign-on"\nokf publish -m "Chose OIDC"',
)


@change_check
def published_files_stay(subject: Subject, change: Change) -> Iterator[Finding]:
    for path in sorted(path for path in change.touched if path.startswith(layout.IMMUTABLE)):
        before = [
            parent.deltas[path] for parent in change.parents if path in parent.deltas and parent.deltas[path].was_file
        ]
        if not before:
            continue
        if not before[0].is_file:
            yield RECORD_IMMUTABLE.at(path, "this published file was deleted or moved", "Run `okf record restore`.")
        elif path in change.in_bundle and not any(_same_text(subject, path, delta) for delta in before):
            yield RECORD_IMMUTABLE.at(path, "this published file was changed", "Run `okf record restore`.")


def _same_text(subject: Subject, path: str, delta: Delta) -> bool:
    old, new = subject.project.git.objects.get(delta.old or ""), subject.tree.read(path) or b""
    return old is not None and len(new) <= limits.FILE_BYTES and text.with_lf(old.data) == text.with_lf(new)


@change_check
def legacy_journals_stay(subject: Subject, change: Change) -> Iterator[Finding]:
    if subject.project.config.bundle_prefix + "journals/" == layout.LEGACY_JOURNALS:
        return  # The bundle is docs/ itself, so these are its own journals.
    for path, delta in change.in_project.items():
        if path.startswith(layout.LEGACY_JOURNALS):
            what = "added" if delta.old is None else "deleted" if delta.new is None else "changed"
            fix = "Move it elsewhere, or put its text in a journal: `okf journal new TOPIC --title TITLE`."
            if delta.old:
                place = text.shell_word(f":/{subject.project.prefix}{path}")
                restore = f"git checkout {change.parents[0].commit[:12]} -- {place}"
                fix = f"Put any new text in a journal, then run `{restore}`."
            yield LEGACY_JOURNAL_CHANGED.at(subject.from_project(path), f"a legacy journal was {what}", fix)
