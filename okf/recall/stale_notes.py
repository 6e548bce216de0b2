"""Mark a feature note as stale in results when the code that it watches has changed.

The search index cannot hold that fact, because it reads only the bundle.
"""

from collections.abc import Callable, Collection
from functools import cache

from okf.concepts import kinds
from okf.drift import feature_notes
from okf.path_types import BundlePath, ProjectPath
from okf.project.model import Project
from okf.search import pages
from okf.search.pages import IndexEntry


def find_stale_notes(project: Project) -> dict[ProjectPath, Collection[str]]:
    """Map each stale feature note to the watched files that changed since it was confirmed."""
    return {
        project.paths.to_project(BundlePath(status.note.path)): status.changed
        for status in feature_notes.check_all(project)
        if status.changed
    }


def stale_marker(project: Project) -> Callable[[IndexEntry], IndexEntry]:
    """Return a function that marks a stale feature note's entry, and returns any other entry unchanged.

    The function looks at the code only when it first meets a feature note.
    """
    notes_folder = project.paths.to_project(BundlePath(kinds.FEATURE.folder))

    @cache
    def stale_notes() -> Collection[ProjectPath]:
        return find_stale_notes(project)

    def mark_stale(entry: IndexEntry) -> IndexEntry:
        if entry.watches and entry.path.startswith(notes_folder) and entry.path in stale_notes():
            return entry._replace(stale_after=pages.ALWAYS_STALE)
        return entry

    return mark_stale
