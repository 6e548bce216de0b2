"""Marks the feature notes whose code has changed. The index cannot know that, since it reads only the bundle."""

from collections.abc import Callable
from functools import cache

from okf.knowledge import features, kinds, pages
from okf.knowledge.pages import Page
from okf.project import Project


def marker(project: Project) -> Callable[[Page], Page]:
    """It looks at the code only when it first meets a feature note."""
    prefix = project.config.bundle_prefix

    @cache
    def stale() -> set[str]:
        return {prefix + entry.note.path for entry in features.survey(project) if entry.changed}

    def marked(page: Page) -> Page:
        is_stale = page.watches and page.path.startswith(prefix + kinds.FEATURE.folder) and page.path in stale()
        return page._replace(stale_after=pages.ALWAYS_STALE) if is_stale else page

    return marked
