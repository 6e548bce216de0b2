"""Runs the rules on one project. Only here are findings dropped, or their severity changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from okf import schema
from okf.check import catalog, findings
from okf.check.findings import SEVERITIES, Finding
from okf.check.subject import Change, Scope, Subject
from okf.config import Config
from okf.errors import OkfError


def run(subject: Subject, change: Change | None, *, only_new: bool) -> list[Finding]:
    """With `only_new`, what a parent or the target already had is left out."""
    config = subject.project.config
    require_known_rules(config)
    found: list[Finding] = []
    for check in (_own_findings, *findings.BUNDLE_CHECKS, *(findings.RECORD_CHECKS if config.contract else ())):
        reported = [finding for finding in check(subject) if config.rules.get(finding.rule) != "off"]
        found += _introduced(reported, check, subject, change) if reported and change and only_new else reported
    if change and config.contract:
        found += (finding for judge in findings.CHANGE_CHECKS for finding in judge(subject, change))
    return list(_with_severities(found, config))


def require_known_rules(config: Config) -> None:
    known = catalog.load()
    for name in config.rules:
        if name not in known:
            message = f"okf.toml: unknown rule {name}{schema.closest(name, list(known))}"
            raise OkfError(message, "Correct or remove that setting. `okf rules` lists the rules.")


def as_work_in_progress(found: Iterable[Finding]) -> list[Finding]:
    rules = catalog.load()
    return [lowered(finding, "warning") if rules[finding.rule].about_unpublished_work else finding for finding in found]


def lowered(finding: Finding, ceiling: str) -> Finding:
    return finding._replace(severity=max(finding.severity, ceiling, key=SEVERITIES.index))


def _own_findings(subject: Subject) -> Iterator[Finding]:
    contract = subject.project.config.contract
    for summary in subject.documents.values():
        yield from (finding for finding in summary.findings if contract or finding.rule != "journal-invalid")


def _introduced(
    reported: list[Finding], check: Callable[[Subject], Iterable[Finding]], subject: Subject, change: Change
) -> list[Finding]:
    """Findings are matched without their position, since an edit above one moves it."""

    def identity(finding: Finding) -> tuple[str, str, str, str]:
        return finding.rule, finding.severity, finding.path, finding.message

    added = {path for path, delta in change.in_bundle.items() if delta.old is None}
    paths = {finding.path for finding in reported} - added
    inherited: Counter[tuple[str, str, str, str]] = Counter()
    for tree in (*(parent.tree for parent in change.parents), subject.target) if paths else ():
        if tree:
            inherited |= Counter(
                map(identity, check(replace(subject, tree=tree, scope=Scope(paths, paths), target=None)))
            )
    new = []
    for finding in reported:
        inherited[identity(finding)] -= 1
        if inherited[identity(finding)] < 0:
            new.append(finding)
    return new


def _with_severities(found: Iterable[Finding], config: Config) -> Iterator[Finding]:
    for finding in found:
        chosen = config.rules.get(finding.rule)
        if chosen is None:
            yield lowered(finding, config.max_severity)
        elif chosen != "off":
            yield finding._replace(severity=chosen)
