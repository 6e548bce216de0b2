"""okf keeps a project's engineering knowledge in Git, and keeps it true.

The names in `__all__` are the public API. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from okf.version import VERSION as __version__

if TYPE_CHECKING:
    from okf.actions.publish import Update, publish
    from okf.actions.recording import Published
    from okf.check.findings import Finding, Report
    from okf.check.validation import validate
    from okf.errors import Notice, OkfError, Refusal
    from okf.ledger.sync import SyncResult, sync
    from okf.project import Project, open_project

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

_HOMES = {
    "okf.actions.publish": ("Update", "publish"),
    "okf.actions.recording": ("Published",),
    "okf.check.findings": ("Finding", "Report"),
    "okf.check.validation": ("validate",),
    "okf.errors": ("Notice", "OkfError", "Refusal"),
    "okf.ledger.sync": ("SyncResult", "sync"),
    "okf.project": ("Project", "open_project"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On demand, so that the commit hook pays for none of these imports.
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'okf' has no attribute {name!r}")
