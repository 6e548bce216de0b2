"""`verify`: adds a verification event to a concept."""

import shlex
from pathlib import Path

from okf.bundle import documents, edits
from okf.bundle.spec import is_actor
from okf.drift import feature_notes
from okf.editing.changeset import ChangeSet
from okf.editing.pages import read_page, resolve_existing, stop_if_unreadable
from okf.errors import Notice, OkfError, Refusal
from okf.project.model import Project
from okf.records import identity
from okf.util import clock, text


def verify(
    project: Project,
    concept: str,
    cwd: Path,
    *,
    by: str | None = None,
    stale_after: str | None = None,
    pin_identity: bool = True,
) -> ChangeSet:
    """Without `by`, the verifier is the person whose tenant this clone has."""
    if by is None and project.repository is None:
        raise OkfError("outside Git okf does not know who you are", "Say who checked it: --by human:ID.")
    actor = by if by is not None else f"human:{identity.current(project.git, pin_now=pin_identity)[0].id}"
    if not is_actor(actor):
        raise OkfError(
            f"{text.one_line(actor, 60)!r} is not an actor", "Write human:ID, team:ID, process:ID or TOOL/VERSION."
        )
    if stale_after is not None and clock.parse_instant(stale_after) is None:
        raise OkfError(
            f"{text.one_line(stale_after, 60)!r} is not a date", "Write it as 2027-01-31 or 2027-01-31T09:30:00Z."
        )
    changes = ChangeSet(project)
    tree = changes.tree
    path = resolve_existing(project, tree, concept, cwd)
    if not tree.has(path):
        raise OkfError(f"{concept} is not a file in the bundle", "Check the path.")
    before, page = read_page(project, tree, path, documents.version_of(tree))
    if not (path.endswith(".md") and page.is_concept and project.paths.is_editable(path)):
        raise Refusal(
            f"{project.display_path(path)} is not a concept that can be verified",
            "Name a Markdown file with a type that is no journal or snapshot.",
        )
    now = clock.now()
    event, after = {"by": actor, "at": clock.format_utc(now)}, before
    with stop_if_unreadable(project, path):
        if event not in (entry for _, entry in page.entries("verified")):
            after = edits.add_entry(after, "verified", event)
        if stale_after:
            after = edits.set_field(after, ("stale_after",), stale_after)
    expiry = clock.parse_instant(stale_after or page.fields.text("stale_after") or "")
    notices = (
        [Notice("the concept is still stale", "Give its next review date with --stale-after DATE.")]
        if expiry and expiry <= now
        else []
    )
    for note in (note for note in feature_notes.notes_in(tree) if note.path == path and project.config.contract):
        notices.append(
            Notice(
                "this does not confirm the note against the code",
                f"`okf feature confirm {shlex.quote(note.name)}` does.",
            )
        )
    changes.write_in_bundle(path, after)
    changes.notices += notices
    return changes
