"""okf keeps a project's engineering knowledge in Git, and keeps it true.

The names in `__all__` are the public API. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from okf.version import VERSION as __version__

if TYPE_CHECKING:
    from okf.check.findings import Finding, Report
    from okf.check.run import validate
    from okf.errors import Notice, OkfError, Refusal
    from okf.project.discovery import open_project
    from okf.project.model import Project
    from okf.publishing.publish import publish
    from okf.publishing.update_input import Update
    from okf.publishing.writer import Published
    from okf.views.rebuild import SyncResult, sync

__all__ = [
    "Finding",
    "Notice",
    "OkfError",
    "Project",
    "Published",
    "Refusal",
    "Report",
    "SyncResult",
    "Update",
    "__version__",
    "open_project",
    "publish",
    "sync",
    "validate",
]

_NAMES_BY_MODULE = {
    "okf.publishing.publish": ("publish",),
    "okf.publishing.update_input": ("Update",),
    "okf.publishing.writer": ("Published",),
    "okf.check.findings": ("Finding", "Report"),
    "okf.check.run": ("validate",),
    "okf.errors": ("Notice", "OkfError", "Refusal"),
    "okf.views.rebuild": ("SyncResult", "sync"),
    "okf.project.discovery": ("open_project",),
    "okf.project.model": ("Project",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Each public name is imported on first use, so that the commit hook pays for none of these imports.
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'okf' has no attribute {name!r}")
