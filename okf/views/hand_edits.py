"""Collect the edits that someone made to the ledgers, so that `okf publish` can record them.

An edited ledger is compared with its *original*: the text that okf had rendered when the edit was made. Comparing it
with today's records would be wrong, since a teammate's newer change would look like something the editor undid. This
module finds the original, and `ledger_diff` makes the comparison.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from okf import limits
from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError, Refusal, refuse_unreadable
from okf.git import branches
from okf.git.tree import GitTree
from okf.path_types import BundlePath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.records import store
from okf.records.fold import State
from okf.records.record import ItemChange
from okf.trees import Tree
from okf.util import shell, text
from okf.views import compare, header, last_written, ledger_diff, render
from okf.views.header import ViewOrigin
from okf.views.last_written import Rendering
from okf.views.ledger_diff import NEXT_STEP

_DISCARD = "`okf sync --discard` saves a copy of the file and rebuilds it."
_LEDGER_OF_FILE = {path: ledger for ledger, path in layout.LEDGER_FILES.items()}


@dataclass
class HandEdits:
    changes: list[ItemChange] = field(default_factory=list)
    # The new next step. Empty if it was cleared, and None if it was not edited.
    next: str | None = None
    # Writes that put each original back. They are committed with the record, so that no edit is published twice.
    resets: list[Write] = field(default_factory=list)


def collect(project: Project, tree: Tree, state: State) -> HandEdits:
    """Return the edits in all the views. Raise `Refusal` if any edit cannot be published."""
    edits = HandEdits()
    for path, view in compare.read_views(tree):
        if view.origin is not ViewOrigin.EDITED:
            continue
        if path not in layout.EDITABLE_VIEWS:
            raise Refusal(
                f"{project.display_path(path)} was edited, but edits to this file cannot be published",
                f"Put your text in the summary or the journal instead. {_DISCARD}",
            )
        with refuse_unreadable(project.display_path(path), f"Or start again: {_DISCARD}"):
            after = _parse_ledger(text.decode(view.data))
            original = _find_original(project, tree, state, path, view.content)
            before = _parse_ledger(original)
            if header.claimed_digest(view.content) is None:
                _require_current_copy(before, after)
            ledger = _LEDGER_OF_FILE[path]
            ledger_diff.require_publishable(ledger, before, after)
            if ledger in layout.SECTIONS:
                edits.changes += ledger_diff.item_changes(ledger, before, after, state)
            else:
                edits.next = ledger_diff.edited_next_step(before, after)
        edits.resets.append(transaction.in_bundle(project, path, view.data, original.encode())._replace(staged=False))
    return edits


def _parse_ledger(content: str) -> YamlDocument:
    from okf.bundle.yaml import reader

    document = reader.parse_yaml(content, typed_keys=(), item_limit=limits.LEDGER_ITEMS)
    if not isinstance(document.data, dict):
        raise ParseError("a ledger must be a YAML mapping", "Undo that edit.")
    return document


def _find_original(project: Project, tree: Tree, state: State, path: BundlePath, edited: str) -> str:
    """Return the view's text from before the edit. The digest in the edited file's header says which text that is."""
    digest = header.claimed_digest(edited)
    written = last_written.load(project).get(path)
    if written and digest in (None, header.claimed_digest(written.content)):
        _require_same_branch(project, state, written)
        return written.content
    if digest:
        for candidate in _possible_originals(project, tree, path):
            is_intact = header.view_origin(path, candidate) is ViewOrigin.GENERATED
            if is_intact and header.claimed_digest(candidate) == digest:
                return candidate
    raise ParseError(
        "okf cannot tell what this file held before it was edited", "Make the same changes with --set and --unset."
    )


def _possible_originals(project: Project, tree: Tree, path: BundlePath) -> Iterator[str]:
    """Yield the view as the records give it now, as it is staged, and as it is committed.

    A committed view can arrive by checkout, without okf ever having rendered it in this clone.
    """
    yield render.render_views(store.load_state(project, tree), tree, project.config)[path]
    for commit in (None, *project.git.parents()):
        yield header.decode_view(GitTree(project.git, commit, project.paths.bundle_in_repo).read(path) or b"")


def _require_same_branch(project: Project, state: State, written: Rendering) -> None:
    """Refuse an edit that was made on another branch, unless that branch is gone or this one just started from it."""
    branch = written.branch
    if branch == project.git.branch:
        return
    if written.records == str(state.fingerprint) and branches.grew_from(project.git, branch):
        return
    if branch and not project.git.commit(f"refs/heads/{branch}"):
        return
    back = f"`git switch {shell.quote(branch)}`" if branch else "the commit you were on"
    raise ParseError(
        f"this edit was made on {branch or 'a detached HEAD'}, not on this branch",
        f"Go back with {back} and publish it there.",
    )


def _require_current_copy(before: YamlDocument, after: YamlDocument) -> None:
    """Refuse a file without a header that may be a copy of an older view, which would undo every change since."""
    shown = {entry["id"]: entry for entry in _all_entries(before)}
    entries = _all_entries(after)
    cited = {str(entry.get("id")): entry.get("record") for entry in entries if isinstance(entry, dict)}
    cites_another_version = any(
        item_id in shown and record not in (None, shown[item_id]["record"]) for item_id, record in cited.items()
    )
    lacks_an_entry = any(
        not cited.get(item_id) and entry["statement"] not in entries for item_id, entry in shown.items()
    )
    may_undo = lacks_an_entry or before.get(NEXT_STEP) != after.get(NEXT_STEP)
    if cites_another_version or (may_undo and before.get("updated_at") != after.get("updated_at")):
        message = "this file has lost its header, and may be a copy of an older view"
        raise ParseError(message, "Make the edit in the current view, keeping its first lines or its updated_at.")


def _all_entries(ledger: YamlDocument) -> list[Any]:
    sections = map(ledger.get, layout.LEDGER_OF_SECTION)
    return [entry for entries in sections if isinstance(entries, list) for entry in entries]
