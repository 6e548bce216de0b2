"""Marks the feature notes whose code has changed. The index cannot know that, since it reads only the bundle."""

from collections.abc import Callable
from functools import cache

from okf.concepts import kinds
from okf.drift import feature_notes
from okf.project.model import Project
from okf.search import pages
from okf.search.pages import IndexEntry


def marker(project: Project) -> Callable[[IndexEntry], IndexEntry]:
    """It looks at the code only when it first meets a feature note."""
    prefix = project.paths.bundle_in_project

    @cache
    def stale() -> set[str]:
        return {prefix + entry.note.path for entry in feature_notes.check_all(project) if entry.changed}

    def marked(page: IndexEntry) -> IndexEntry:
        is_stale = page.watches and page.path.startswith(prefix + kinds.FEATURE.folder) and page.path in stale()
        return page._replace(stale_after=pages.ALWAYS_STALE) if is_stale else page

    return marked
