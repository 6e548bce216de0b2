"""`feature confirm`: publishes that feature notes hold for the code as it is now."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from okf import limits
from okf.drift import feature_notes
from okf.drift.feature_notes import _NARROW, FeatureNote
from okf.errors import Notice, OkfError, Refusal
from okf.git.diff import Comparison
from okf.project.model import Project
from okf.publishing import writer
from okf.publishing.writer import Published
from okf.records.draft import Draft
from okf.records.fold import State
from okf.trees import Tree
from okf.util import text


def confirm_notes(
    project: Project, names: Sequence[str], summary: str | None = None, *, dry_run: bool = False
) -> Published:
    with writer.open_writer(project, dry_run=dry_run) as session:
        prefix, known, notes = project.paths.bundle_in_project, feature_notes.notes_in(session.tree), []
        for name in names:
            found = [
                note
                for note in known
                if name in (note.name, PurePosixPath(note.path).stem)
                or prefix + note.path in project.paths.resolve(name, Path.cwd())
            ]
            if not found:
                raise OkfError(
                    f"there is no feature note {text.one_line(name, 100)} that watches files",
                    "`okf feature list` shows them.",
                )
            notes += [note for note in found if note not in notes]
        summary = text.require_text(
            summary or f"Confirmed against the code: {text.join_some([note.name for note in notes], 8)}", "the summary"
        )
        draft = Draft(summary, confirms=build_confirmations(project, session.state, notes, session.working))
        return writer.commit(session, writer.prepare(session, draft, writer.current_journal(session, summary)))


def build_confirmations(
    project: Project, state: State, notes: Sequence[FeatureNote], working: Comparison
) -> list[dict[str, Any]]:
    ids = feature_notes.watched_on_disk(project, notes, working) if notes else {}
    found = [
        {
            "concept": project.paths.to_project(note.path),
            "id": note.name,
            "files": {
                text.escape_controls(path): ids[path]
                for path in sorted(filter(feature_notes.watch_matcher(project, note.watches), ids))
            },
            "supersedes": [entry.record for entry in feature_notes.live_confirmations(state, note)],
        }
        for note in notes
    ]
    if (total := sum(len(entry["files"]) for entry in found)) > limits.WATCHED_FILES:
        message = (
            f"{text.join_some([note.name for note in notes])} watch {total:,} files, and a record can confirm "
            f"{limits.WATCHED_FILES:,}"
        )
        raise Refusal(message, f"Confirm one at a time with `okf feature confirm NAME`. {_NARROW}")
    return found


def confirm_new_notes(
    project: Project, tree: Tree, state: State, working: Comparison, notices: list[Notice]
) -> list[dict[str, Any]]:
    """A note that was never confirmed starts from the code as it is when it is first published."""
    seen = {entry.name for entry in state.confirmations}
    try:
        return build_confirmations(
            project, state, [note for note in feature_notes.notes_in(tree) if note.name not in seen], working
        )
    except Refusal as error:
        notices.append(Notice(error.message, error.fix))
        return []
