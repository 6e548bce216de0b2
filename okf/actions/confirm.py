"""`feature confirm`: publishes that feature notes hold for the code as it is now."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from okf import text
from okf.actions import confirming, items, recording
from okf.actions.recording import Published
from okf.errors import OkfError
from okf.knowledge import features
from okf.ledger.drafts import Draft
from okf.project import Project


def confirm(project: Project, names: Sequence[str], summary: str | None = None, *, dry_run: bool = False) -> Published:
    with recording.session(project, dry_run=dry_run) as session:
        prefix, known, notes = project.config.bundle_prefix, features.notes_in(session.tree), []
        for name in names:
            found = [
                note
                for note in known
                if name in (note.name, PurePosixPath(note.path).stem) or prefix + note.path in project.meanings(name)
            ]
            if not found:
                raise OkfError(
                    f"there is no feature note {text.one_line(name, 100)} that watches files",
                    "`okf feature list` shows them.",
                )
            notes += [note for note in found if note not in notes]
        summary = items.checked_text(
            summary or f"Confirmed against the code: {text.some([note.name for note in notes], 8)}", "the summary"
        )
        draft = Draft(summary, confirms=confirming.entries(project, session.state, notes, session.working))
        return recording.commit(session, recording.prepare(session, draft, recording.current_journal(session, summary)))
