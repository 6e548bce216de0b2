"""Runs the rules on one project. Only here are findings dropped, or their severity changed."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from okf.check import registry
from okf.check.context import CheckContext, Diff, Scope
from okf.check.findings import SEVERITIES, Finding
from okf.check.summaries import DocumentChecks
from okf.path_types import BundlePath
from okf.project.config import FILE_NAME, Config
from okf.util import globs


def run(
    ctx: CheckContext, change: Diff | None = None, *, only_new: bool = False, records: bool = True
) -> list[Finding]:
    """With `only_new`, what a parent or the target already had is left out."""
    config, checks = ctx.project.config, registry.load_checks()
    found: list[Finding] = []
    for check in (
        _own_findings,
        *checks.bundle,
        *(checks.record if config.contract and records else ()),
    ):
        reported = _wanted(check(ctx), ctx)
        found += _introduced(reported, check, ctx, change) if reported and change and only_new else reported
    if change:
        judges = (*checks.diff, *(checks.contract_diff if config.contract else ()))
        found += _wanted((finding for judge in judges for finding in judge(ctx, change)), ctx)
    chosen = config.rules
    return [
        f._replace(severity=chosen[f.rule]) if f.rule in chosen else cap_severity(f, config.max_severity) for f in found
    ]


def document_checks(config: Config) -> DocumentChecks:
    """Return the checks that run on each file, with the rules that these settings turn off."""
    off = {name for name, rule in registry.load_rules().items() if config.rules.get(name, rule.severity) == "off"}
    if not config.contract:
        off.add("journal-invalid")
    return DocumentChecks(registry.load_checks().document, frozenset(off))


def soften_unpublished(found: Iterable[Finding]) -> list[Finding]:
    rules = registry.load_rules()
    return [
        cap_severity(finding, "warning") if rules[finding.rule].about_unpublished_work else finding for finding in found
    ]


def cap_severity(finding: Finding, ceiling: str) -> Finding:
    return finding._replace(severity=max(finding.severity, ceiling, key=SEVERITIES.index))


def _own_findings(ctx: CheckContext) -> Iterator[Finding]:
    for summary in ctx.documents.values():
        yield from summary.findings


def _wanted(found: Iterable[Finding], ctx: CheckContext) -> list[Finding]:
    rules, config = registry.load_rules(), ctx.project.config

    def is_ignored(finding: Finding) -> bool:
        path = posixpath.normpath(config.bundle_prefix + finding.path)
        if any(finding.rule in names and globs.matcher((pattern,))(path) for pattern, names in config.ignore.items()):
            return True
        summary = ctx.summary_of(finding.path)
        return summary is not None and any(comment.covers(finding.rule, finding.line) for comment in summary.ignores)

    return [f for f in found if f.rule not in ctx.disabled_rules and (rules[f.rule].is_contract or not is_ignored(f))]


def _introduced(
    reported: list[Finding], check: Callable[[CheckContext], Iterable[Finding]], ctx: CheckContext, change: Diff
) -> list[Finding]:
    """Findings are matched without their position, since an edit above one moves it."""

    def identity(finding: Finding) -> tuple[str, str, str, str]:
        return finding.rule, finding.severity, finding.path, finding.message

    added = {path for path, delta in change.in_bundle.items() if delta.old is None}
    paths = {BundlePath(finding.path) for finding in reported} - added
    # What a new or changed schema finds is new.
    sources = ctx.project.config.types
    schemas = {
        name: data for name, data in ctx.schemas.items() if not change.in_project.keys() & {sources[name], FILE_NAME}
    }
    inherited: Counter[tuple[str, str, str, str]] = Counter()
    for tree in (*(parent.tree for parent in change.parents), ctx.target) if paths else ():
        if tree:
            before = replace(ctx, tree=tree, scope=Scope(paths, paths), target=None, schemas=schemas)
            inherited |= Counter(map(identity, _wanted(check(before), before)))
    new = []
    for finding in reported:
        inherited[identity(finding)] -= 1
        if inherited[identity(finding)] < 0:
            new.append(finding)
    return new
