"""Record that feature notes are true of the code as it is now, for `okf feature confirm` and `okf publish`.

A confirmation stores the content id of each file that a note watches, so that a later change to one can be noticed.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from okf import limits
from okf.drift import feature_notes
from okf.drift.feature_notes import FeatureNote
from okf.errors import Notice, OkfError, Refusal
from okf.project.model import Project
from okf.publishing.writer import Published, RecordWriter, open_writer
from okf.records.draft import Draft
from okf.util import text


def confirm_notes(
    project: Project, names: Sequence[str], summary: str | None = None, *, dry_run: bool = False
) -> Published:
    """Publish a record that confirms the named notes."""
    with open_writer(project, dry_run=dry_run) as writer:
        notes = _find_notes(writer, names)
        default_summary = f"Confirmed against the code: {text.join_some([note.name for note in notes], 8)}"
        summary = text.require_text(summary or default_summary, "the summary")
        draft = Draft(summary, confirms=_build_confirmations(writer, notes))
        return writer.commit(writer.prepare(draft, writer.choose_journal(summary)))


def confirm_new_notes(writer: RecordWriter, draft: Draft) -> Draft:
    """Return the draft with a first confirmation for each note that has never had one.

    A new note thus starts from the code as it is when the note is first published. If the notes watch too many files,
    they stay unconfirmed and the writer gets a notice.
    """
    confirmed_before = {confirmation.name for confirmation in writer.state.confirmations}
    new_notes = [note for note in feature_notes.notes_in(writer.tree) if note.name not in confirmed_before]
    try:
        confirmations = _build_confirmations(writer, new_notes)
    except Refusal as error:
        writer.notices.append(Notice(error.message, error.fix))
        return draft
    in_draft = {confirmation["concept"] for confirmation in draft.confirms}
    added = [confirmation for confirmation in confirmations if confirmation["concept"] not in in_draft]
    return replace(draft, confirms=[*draft.confirms, *added])


def _find_notes(writer: RecordWriter, names: Sequence[str]) -> list[FeatureNote]:
    """Return the notes that `names` give by id, file name or path."""
    paths = writer.project.paths
    all_notes = feature_notes.notes_in(writer.tree)
    notes: list[FeatureNote] = []
    for name in names:
        possible_paths = paths.resolve(name, Path.cwd())
        matches = [
            note
            for note in all_notes
            if name in (note.name, PurePosixPath(note.path).stem) or paths.to_project(note.path) in possible_paths
        ]
        if not matches:
            message = f"there is no feature note {text.one_line(name, 100)} that watches files"
            raise OkfError(message, "`okf feature list` shows them.")
        notes += [note for note in matches if note not in notes]
    return notes


def _build_confirmations(writer: RecordWriter, notes: Sequence[FeatureNote]) -> list[dict[str, Any]]:
    """Return a confirmation of each note, in the form that a record stores."""
    if not notes:
        return []
    project = writer.project
    content_ids = feature_notes.watched_on_disk(project, notes, writer.uncommitted)
    confirmations: list[dict[str, Any]] = []
    for note in notes:
        watched = sorted(filter(feature_notes.watch_matcher(project, note.watches), content_ids))
        confirmations.append(
            {
                "concept": project.paths.to_project(note.path),
                "id": note.name,
                "files": {text.escape_controls(path): content_ids[path] for path in watched},
                "supersedes": [earlier.record for earlier in feature_notes.live_confirmations(writer.state, note)],
            }
        )
    total = sum(len(confirmation["files"]) for confirmation in confirmations)
    if total > limits.WATCHED_FILES:
        names = text.join_some([note.name for note in notes])
        raise Refusal(
            f"{names} watch {total:,} files, and a record can confirm {limits.WATCHED_FILES:,}",
            "Confirm one at a time with `okf feature confirm NAME`. Watch the files that the note is really about.",
        )
    return confirmations
