"""`validate`: picks the trees for a mode, checks each project, and gathers one report."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from okf.check import engine, projects, registry, scope, waivers
from okf.check.context import CheckContext, Diff, Parent, Scope
from okf.check.findings import Finding, Report
from okf.check.projects import DISK, INDEX, Revisions
from okf.errors import OkfError
from okf.git import branches, diff
from okf.git import repository as repositories
from okf.git.diff import Comparison
from okf.git.repository import Repository
from okf.path_types import BundlePath
from okf.project import installation, layout, transaction
from okf.project.config import FILE_NAME
from okf.project.discovery import folder_or_error
from okf.project.model import Project
from okf.project.paths import SOURCES
from okf.records import store
from okf.records.record import Record
from okf.util import secrets
from okf.util.files import relative_to_cwd


class Request(NamedTuple):
    """`validate`'s options, and those that only the hooks and ClineFlow's command lines need."""

    staged: bool = False
    base: str | None = None
    head: str = "HEAD"
    inherited: bool = False
    strict: bool = False
    exempt: str | None = None
    # Whether a folder that is no project is checked as a bundle, or passed over.
    plain: bool = True
    unpublished_is_error: bool = False
    # Whether the report also says what knowledge the change adds.
    describe: bool = False
    format_rules: bool = True
    contract_rules: bool = True


def validate(
    path: Project | str | os.PathLike[str] | None = None,
    *,
    staged: bool = False,
    base: str | None = None,
    head: str = "HEAD",
    inherited: bool = False,
    strict: bool = False,
    exempt: str | None = None,
) -> Report:
    """Checks the project or bundle at `path`, by default the one that holds the current folder.

    `staged` judges the index, and `base` the commit `head` against its merge base with that revision. Both report
    only what the change introduces, unless `inherited`. `strict` fails on warnings, and `exempt` is a reason to waive
    `update-required`.
    """
    return run_checks(path, Request(staged, base, head, inherited, strict, exempt))


def run_checks(path: Project | str | os.PathLike[str] | None, request: Request) -> Report:
    staged, base, head, inherited, strict, exempt = request[:6]
    start = path.root if isinstance(path, Project) else folder_or_error(path or ".")
    repository = repositories.find(start)
    comparison = _comparison(start, repository, base, None if staged else head) if staged or base is not None else None
    revisions = _revisions(start, repository, comparison)
    if repository and comparison is None and (start / "index.md").exists():
        revisions.ignored(repository.prefix_of(start))  # Git lists them while the rules are imported.
    if repository and comparison and staged:
        # A new record means that its bundle will be listed. Git can do that while the rules are imported.
        for folder in {
            path.partition(f"/{layout.UPDATES}")[0]
            for path in comparison.introduced
            if "--t-" in path and f"/{layout.UPDATES}" in path
        }:
            revisions.git_tree(INDEX, f"{folder}/").start_listing()
    only_new = comparison is not None and not inherited
    changed = comparison.touched if comparison and only_new else None
    found: list[Finding] = []
    updates: list[Record] = []
    pages: list[tuple[str, str]] = []
    documents, paths = 0, len(comparison.introduced) if comparison else None
    for project in _covered(
        projects.select(start, revisions, named=path is not None, changed=changed), revisions, request
    ):
        compared = comparison or (_working_comparison(project, revisions) if request.contract_rules else None)
        ctx, change = _context(project, revisions, compared, only_new=only_new)
        wanted = {True: request.contract_rules, False: request.format_rules}
        reported = [
            f for f in engine.run(ctx, change, only_new=only_new) if wanted[registry.load_rules()[f.rule].is_contract]
        ]
        if compared:
            reported, waiver = waivers.apply(reported, project, compared, exempt)
            revisions.notices.extend([waiver] if waiver else [])
        if comparison is None and not request.unpublished_is_error:
            reported = engine.soften_unpublished(reported)
        found += _as_seen_from_here(reported, project)
        documents += len(ctx.documents)
        if change and request.describe:
            updates += store.read_valid(ctx.tree, change.added_records)
            pages += _pages(project, change)
    found.sort(key=lambda finding: (finding.path, finding.line, finding.column, finding.rule, finding.message))
    ok = not any(finding.severity == "error" or (strict and finding.severity == "warning") for finding in found)
    mode = "-".join(name for name, used in (("staged", staged), ("base", base is not None)) if used) or "working"
    return Report(
        ok, tuple(found), mode, documents, paths, tuple(dict.fromkeys(revisions.notices)), revisions.top, updates, pages
    )


def working_tree_contexts(path: str | None) -> list[CheckContext]:
    """What `validate` would look at there, for `--fix`."""
    start = folder_or_error(path or ".")
    revisions = _revisions(start, repositories.find(start), None)
    chosen = projects.select(start, revisions, named=path is not None, changed=None)
    return [_context(project, revisions, None, only_new=False)[0] for project in chosen]


def _covered(projects: list[Project], revisions: Revisions, request: Request) -> Iterator[Project]:
    for project in projects:
        if project.config.contract or revisions.read(revisions.head, project.root / FILE_NAME) is not None:
            yield project
        elif request.format_rules:
            yield from [project] if request.plain else []
        elif project.config.bundle:
            # ClineFlow installs a bundle with no record in it, and holds it to the contract from the start.
            yield replace(project, config=replace(project.config, contract=True))
        else:
            raise OkfError(f"{project.root} has no knowledge/ folder", "Name the project, or run `okf init`.")


def _comparison(start: Path, repository: Repository | None, base: str | None, head: str | None) -> Comparison:
    if repository is None:
        raise repositories.not_a_repository(start)
    return diff.compare_staged(repository) if base is None else diff.compare_with_base(repository, base, head)


def _revisions(start: Path, repository: Repository | None, comparison: Comparison | None) -> Revisions:
    if repository is None:
        return Revisions(start, None, DISK)
    if comparison is None:
        return Revisions(repository.top, repository, DISK, tuple(repository.parents()))
    bases = tuple(base.commit for base in comparison.bases)
    return Revisions(
        repository.top, repository, comparison.head or INDEX, bases, comparison.target and comparison.target.commit
    )


def _working_comparison(project: Project, revisions: Revisions) -> Comparison | None:
    transaction.recover(project)
    if not project.config.contract:
        return None
    if project.repository is None:
        revisions.notices.append("This is not a Git repository, so the rules that judge a change did not run.")
        return None
    branches.require_checked_out(project.git, project.paths.bundle_in_repo)
    return diff.compare_working_tree(project.git, project.paths.project_in_repo)


def _context(
    project: Project, revisions: Revisions, comparison: Comparison | None, *, only_new: bool
) -> tuple[CheckContext, Diff | None]:
    prefix = project.paths.bundle_in_repo
    on_disk = revisions.head == DISK
    tree = project.disk() if on_disk else revisions.tree(revisions.head, prefix)
    ignored = revisions.ignored(prefix).result() if on_disk and project.repository else ()
    ctx = CheckContext(
        project,
        tree,
        Scope(),
        engine.document_checks(project.config),
        revisions.tree(revisions.target, prefix) if revisions.target else None,
        ignored,
        projects.type_schemas(project, revisions),
    )
    if comparison is None:
        return ctx, None
    parents = [
        Parent(base.commit, revisions.tree(base.commit, prefix), project.paths.select_bundle(base.deltas))
        for base in comparison.bases
    ]
    incoming = project.paths.select_bundle(comparison.target.deltas) if comparison.target else {}
    ctx = replace(
        ctx,
        target_commit=revisions.target,
        arriving=[
            path for path, delta in incoming.items() if delta.was_file and not delta.is_file and layout.is_record(path)
        ],
    )
    change = Diff(
        project.paths.select_project(comparison.introduced),
        project.paths.select_bundle(comparison.introduced),
        parents,
        comparison,
        not only_new,
    )
    return replace(ctx, scope=scope.scope_of_change(project, tree, comparison, change)) if only_new else ctx, change


def _pages(project: Project, change: Diff) -> list[tuple[str, str]]:
    return [
        (
            project.paths.bundle_to_repo(path),
            "added" if delta.old is None else "deleted" if delta.new is None else "changed",
        )
        for path, delta in sorted(change.in_bundle.items())
        if path.endswith(".md") and project.paths.bundle_role(path) in SOURCES and not layout.is_journal(path)
    ]


def _as_seen_from_here(found: list[Finding], project: Project) -> list[Finding]:
    paths = {BundlePath(finding.path) for finding in found}
    shown = {path: relative_to_cwd(project.root / posixpath.normpath(project.paths.to_project(path))) for path in paths}
    fixes = {
        fix: installation.qualify_commands(secrets.mask(fix), project.root)
        for fix in {finding.fix for finding in found}
    }
    return [
        finding._replace(
            path=shown[BundlePath(finding.path)], message=secrets.mask(finding.message), fix=fixes[finding.fix]
        )
        for finding in found
    ]
