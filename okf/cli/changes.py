"""Commit a change set and print what it did, or in a dry run print what it would do."""

import difflib
from collections.abc import Iterator
from itertools import islice

from okf.cli import output
from okf.editing.changeset import ChangeSet


def commit_and_report(changes: ChangeSet, *, as_json: bool, dry_run: bool) -> None:
    if not dry_run:
        changes.commit()
    output.emit(
        changes_to_json(changes), change_lines(changes, dry_run), "There is nothing to change.", as_json=as_json
    )
    output.echo_notices(changes.notices, changes.project.root)


def changes_to_json(changes: ChangeSet) -> dict[str, object]:
    shown = changes.project.display_project_path
    changed = changes.changed_files
    return {
        "written": [shown(change.path) for change in changed if not change.is_removal],
        "removed": [shown(change.path) for change in changed if change.is_removal],
        "notices": [notice._asdict() for notice in changes.notices],
    }


def change_lines(changes: ChangeSet, dry_run: bool) -> Iterator[str]:
    """Yield a line for each file, and in a dry run the lines that would change in it."""
    for name, is_removal, write in changes.changed_files:
        path = changes.project.display_project_path(name)
        if is_removal:
            yield f"would remove {path}" if dry_run else f"removed {path}"
        else:
            yield f"would write {path}" if dry_run else f"wrote {path}"
        if dry_run and write and write.before and write.after:
            yield from (f"    {line}" for line in _diff_lines(write.before, write.after))


def _diff_lines(before: bytes, after: bytes) -> Iterator[str]:
    """Return a unified diff without context, and without the two header lines that would name the files."""
    old, new = (data.decode(errors="replace").splitlines() for data in (before, after))
    return islice(difflib.unified_diff(old, new, n=0, lineterm=""), 2, None)
