"""Decide which changed files call for an update record. The `update-required` rule and `okf status` both ask here."""

from collections.abc import Callable, Mapping

from okf.git.diff import Delta
from okf.path_types import BundlePath, ProjectPath
from okf.project.model import Project
from okf.project.paths import SOURCES, Role

RULE = "update-required"


def paths_needing_a_record(
    project: Project, changed: Mapping[ProjectPath, Delta], is_covered: Callable[[BundlePath], bool]
) -> list[ProjectPath]:
    """Return the changed paths that the contract wants a record for, sorted.

    `is_covered` tells whether a changed journal needs no new record on that account.
    """
    if not project.config.contract or project.config.rules.get(RULE) == "off":
        return []

    def needs_record(path: ProjectPath) -> bool:
        inside = project.paths.to_bundle(path)
        if inside is None:
            return True
        role = project.paths.bundle_role(inside)
        if role is Role.TEMPLATE:
            return changed[path].old is not None  # `init` adds it to a bundle that has none.
        return not is_covered(inside) if role is Role.JOURNAL else role in SOURCES

    return sorted(path for path in changed if project.config.requires_update(path) and needs_record(path))
