"""What was published stays as it was."""

import shlex
from collections.abc import Iterator, Sequence

from okf import limits
from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check
from okf.git.history import additions, versions_of_files
from okf.git.tree import empty_tree
from okf.path_types import BundlePath
from okf.project import layout
from okf.records import redaction
from okf.records.record import Redaction
from okf.util import text

RECORD_IMMUTABLE = Rule(
    "record-immutable",
    "error",
    "contract",
    "Every file under `updates/` and `baseline/` stays, unchanged but for line endings and redactions.",
    "History that can be rewritten proves nothing. A move counts as a deletion. To take a record back, retract it.",
    bad="git rm -r knowledge/updates/setup",
    good='okf record retract "$(basename knowledge/updates/setup/*.yml | cut -c1-8)"',
)
RECORD_REDACTED = Rule(
    "record-redacted",
    "warning",
    "contract",
    "Each redaction of a published file is brought to the reviewer's attention.",
    "It is the one change to history that the contract accepts: spans replaced by `[REDACTED]`, announced by a record.",
    bad='okf publish -m "The door code is 8271"\ngit commit -m "Door"\nokf record redact --text "code is 8271"',
    good='okf publish -m "The door code is in the vault"',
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

_RESTORE = "Run `okf record restore`."


@contract_diff_check
def published_files_stay(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    deleted, altered = [], []
    for path in sorted(path for path in change.touched if path.startswith(layout.IMMUTABLE)):
        deltas = [
            parent.deltas[path] for parent in change.parents if path in parent.deltas and parent.deltas[path].was_file
        ]
        if deltas and not deltas[0].is_file:
            deleted.append(path)
        elif deltas and path in change.in_bundle:
            new, olds = ctx.tree.read(path) or b"", [_content(ctx, delta.old) for delta in deltas]
            if any(_same_text(old, new) for old in olds):
                continue
            if any(redaction.explains(ctx.state.redactions, path, old, new) for old in olds):
                yield RECORD_REDACTED.at(
                    path,
                    "text in this published file was redacted",
                    "Check that the secret has been revoked: Git history still holds it.",
                )
            else:
                altered.append(path)
    ways_back = _ways_back(ctx, change, deleted) if deleted else {}
    for path in deleted:
        yield RECORD_IMMUTABLE.at(
            path, "this published file was deleted or moved", ways_back.get(layout.record_id(path), _RESTORE)
        )
    yield from _not_restorations(ctx, change, altered) if altered else ()


def _ways_back(ctx: CheckContext, change: Diff, deleted: list[BundlePath]) -> dict[str, str]:
    """By record id. A deleted record most often means `git revert`, and then the fix is to retract."""
    prefix, fixes = ctx.project.paths.bundle_in_repo, {}
    gone = set(filter(layout.is_record, deleted))
    for commit, paths in additions(ctx.project.git, change.parents[0].commit, prefix + layout.UPDATES).items():
        added = {path[len(prefix) :] for path in paths if layout.is_record(path[len(prefix) :])}
        for path in added & gone:
            what = f"--commit {commit[:12]}" if added <= gone else shlex.quote(layout.record_id(path))
            fixes[layout.record_id(path)] = (
                f"To revert what it says, run `okf record retract {what}` and then "
                "`git commit -m 'Retract reverted records'`. "
                "If it was deleted by accident, run `okf record restore` instead."
            )
    return fixes


def _not_restorations(ctx: CheckContext, change: Diff, altered: list[BundlePath]) -> Iterator[Finding]:
    """Putting back what was first committed undoes an edit that got in, and is no edit itself."""
    prefix = ctx.project.paths.bundle_in_repo
    tips, folders = [parent.commit for parent in change.parents], [prefix + folder for folder in layout.IMMUTABLE]
    history = versions_of_files(ctx.project.git, tips, ctx.project.config.base, folders)
    for path in altered:
        new, blobs = ctx.tree.read(path) or b"", history.get(ctx.project.paths.bundle_to_repo(path))
        first, redactions = _content(ctx, blobs[0]) if blobs else None, ctx.state.redactions
        if redaction.is_result(redactions, path, _content(ctx, change.in_bundle[path].old)):
            fix = (
                "Run `okf record restore`; if two branches redacted it, redact the other's text here too, with --text."
            )
            yield RECORD_IMMUTABLE.at(path, "this published file was redacted, and has been changed since", fix)
        elif first is None or not _is_restored(redactions, path, first, new):
            fix = f"{_RESTORE} To correct it, publish a new record."
            if path.startswith("baseline/"):
                fix = f"If Git merged an old branch's edit into it, `okf migrate` carries that over. If not: {_RESTORE}"
            yield RECORD_IMMUTABLE.at(path, "this published file was changed", fix)


def _is_restored(redactions: Sequence[Redaction], path: BundlePath, first: bytes, new: bytes) -> bool:
    is_latest = not redaction.later_digests(redactions, path, text.digest(new))
    return is_latest and (_same_text(first, new) or redaction.explains(redactions, path, first, new))


def _content(ctx: CheckContext, blob: str | None) -> bytes:
    return ctx.project.git.objects.data_of(blob or "") or b""


def _same_text(old: bytes, new: bytes) -> bool:
    return len(new) <= limits.FILE_BYTES and text.with_lf(old) == text.with_lf(new)


@contract_diff_check
def legacy_journals_stay(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    if ctx.project.paths.bundle_in_project + "journals/" == layout.LEGACY_JOURNALS:
        return  # The bundle is docs/ itself, so these are its own journals.
    if change.parents[0].commit == empty_tree(ctx.project.git):
        return  # A first commit brings in whatever the project already had.
    for path, delta in change.in_project.items():
        if path.startswith(layout.LEGACY_JOURNALS):
            what = "added" if delta.old is None else "deleted" if delta.new is None else "changed"
            fix = "Move it elsewhere, or put its text in a journal: `okf journal new TOPIC --title TITLE`."
            if delta.old:
                place = shlex.quote(f":/{ctx.project.paths.project_in_repo}{path}")
                restore = f"git checkout {change.parents[0].commit[:12]} -- {place}"
                fix = f"Put any new text in a journal, then run `{restore}`."
            yield LEGACY_JOURNAL_CHANGED.at(
                ctx.project.paths.as_seen_from_bundle(path), f"a legacy journal was {what}", fix
            )
