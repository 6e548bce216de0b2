"""How `update-required` bends. No other rule does."""

import os
import re
from collections.abc import Iterable

from okf.check.engine import cap_severity
from okf.check.findings import Finding
from okf.git import branches
from okf.git.diff import Comparison
from okf.project import layout
from okf.project.model import Project
from okf.records.required import RULE
from okf.util.regex import lazy_compile
from okf.util.text import one_line

_TRAILER = lazy_compile(r"^Knowledge-Exempt:[ \t]*(\S.*)$", re.MULTILINE | re.IGNORECASE)


def apply(
    found: list[Finding], project: Project, comparison: Comparison, given: str | None
) -> tuple[list[Finding], str | None]:
    """The findings that remain, and a line that says why if the rule was waived."""
    if not any(finding.rule == RULE for finding in found):
        return found, None
    if reason := given or _from_environment() or _from_messages(project, comparison):
        return [finding for finding in found if finding.rule != RULE], f"{RULE} is waived: {one_line(reason, 300)}"
    is_one_commit = comparison.target is None and not comparison.on_disk
    if is_one_commit and _has_record(
        branches.added_on_branch(project.git, project.config.base, project.paths.bundle_to_repo(layout.UPDATES)),
        project,
    ):
        suffix = " (only a warning, since this branch has already published)"
        found = [
            cap_severity(f._replace(message=f.message + suffix), "warning") if f.rule == RULE else f for f in found
        ]
    return found, None


def _from_environment() -> str | None:
    reason = os.environ.get("OKF_EXEMPT", "").strip()
    return f"{reason} (OKF_EXEMPT)" if reason else None


def _from_messages(project: Project, comparison: Comparison) -> str | None:
    if comparison.target is None:
        return None
    tips = [comparison.head] if comparison.head else project.git.parents()
    match = _TRAILER.search(branches.commit_messages(project.git, comparison.target.commit, tips))
    return f"{match[1]} (Knowledge-Exempt)" if match else None


def _has_record(paths: Iterable[str], project: Project) -> bool:
    return any(layout.is_record(path.removeprefix(project.paths.bundle_in_repo)) for path in paths)
