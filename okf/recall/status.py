"""`status` and `journal list`: where the work stands, and what to run next. Paths are relative to the project."""

import shlex
from typing import Any

from okf.git import branches, diff
from okf.git.diff import ON_DISK, Comparison
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout, local_state, transaction
from okf.project.model import Project
from okf.records import branch_journal, identity, required, store
from okf.records.fold import State
from okf.trees import Tree
from okf.util import clock, text
from okf.views import cached, compare, header, ledgers
from okf.views.header import ViewOrigin


def status(project: Project) -> dict[str, Any]:
    branches.require_checked_out(project.git, project.paths.bundle_in_repo)
    transaction.recover(project)
    working_query = diff.start_working_comparison(project.git, project.paths.project_in_repo)
    deletions_query = diff.start_last_deletions(project.git, project.paths.bundle_to_repo(layout.UPDATES))
    tree, prefix = project.disk(), project.paths.bundle_in_project
    state, views = cached.load(project, tree)
    known, detected = identity.current(project.git, pin_now=False)
    comparison = working_query.result()
    journal = branch_journal.find_current(project, tree, state, known.id, lambda: comparison)
    own = project.paths.select_bundle(comparison.introduced)
    new_records = sorted(path for path, delta in own.items() if layout.is_record(path) and delta.old is None)
    deleted = filter(None, map(project.paths.repo_to_bundle, deletions_query.result()))
    is_schema_1 = header.is_schema_1(tree)
    differences = [] if is_schema_1 else compare.find_differences(tree, views)
    report = {
        "branch": project.git.branch or None,
        "tenant": known.id,
        "identity_changed": detected is not None,
        "journal": _journal(project, tree, state, journal) if journal else None,
        "records": state.count,
        "needs_migration": is_schema_1
        or any(d.found and d.found.origin is ViewOrigin.HANDWRITTEN for d in differences),
        "unmerged": [path.removeprefix(project.paths.project_in_repo) for path in comparison.unmerged],
        "broken_records": [
            {"path": prefix + e.path, "message": e.message, "fix": store.fix_hint(e)} for e in state.broken
        ],
        "future_records": [e.record for e in state.events if e.at > clock.horizon() and not e.retracted],
        "unpublished_journals": [
            prefix + path for path in sorted({*own, *filter(None, [journal])}) if _is_unpublished(tree, state, path)
        ],
        "unpublished_changes": [] if new_records else _needing_a_record(project, comparison),
        "edited_views": [prefix + d.path for d in differences if d.found and d.found.origin is ViewOrigin.EDITED],
        "stale_views": [prefix + d.path for d in differences if d.replaceable],
        "missing_journals": [
            prefix + s.journal for s in state.newest_streams if s.snapshot and not tree.has(s.journal)
        ],
        "uncommitted_records": [prefix + path for path in new_records],
        "deleted_records": [prefix + path for path in deleted if layout.is_record(path) and not tree.has(path)],
        "plan_waiting": local_state.plan_waiting_since(project) is not None,
        "conflicts": [
            {"item": item, "versions": list(map(ledgers.version_to_json, found))}
            for item, found in state.conflicts.items()
        ],
    }
    unstaged = any(delta.new == ON_DISK and not layout.is_view(path) for path, delta in own.items())
    return {**report, "next_command": _next_command(project, report, unstaged)}


def list_journals(project: Project) -> list[dict[str, Any]]:
    """The current one first, then those never published, then the rest, newest first."""
    tree = project.disk()
    state = store.load_state(project, tree)
    chosen = branch_journal.find_current(project, tree, state, identity.current(project.git, pin_now=False)[0].id)
    published = [stream.journal for stream in state.newest_streams if not stream.legacy]
    paths = dict.fromkeys(
        [
            *filter(None, [chosen]),
            *sorted(set(filter(layout.is_journal, tree.paths("journals/"))) - set(published)),
            *published,
        ]
    )
    return [{**_journal(project, tree, state, path), "current": path == chosen} for path in paths]


def _journal(project: Project, tree: Tree, state: State, path: BundlePath) -> dict[str, Any]:
    topic, stream_id, tenant = layout.journal_parts(path)
    stream = state.streams.get(path)
    return {
        "path": project.paths.to_project(path),
        "topic": topic,
        "stream": stream_id,
        "author": tenant,
        "title": stream.title if stream else _title(tree, path) or topic,
        "status": stream.status if stream else "draft",
        "published_at": stream.at if stream else None,
        "next": stream.next if stream else None,
    }


def _title(tree: Tree, path: str) -> str | None:
    from okf.bundle import frontmatter

    fields = frontmatter.read_if_readable(tree.read(path))
    return fields.text("title") if fields else None


def _is_unpublished(tree: Tree, state: State, path: BundlePath) -> bool:
    data, stream = tree.read(path) if layout.is_journal(path) else None, state.streams.get(path)
    return data is not None and not (stream and text.has_digest(data, stream.digest))


def _needing_a_record(project: Project, comparison: Comparison) -> list[ProjectPath]:
    # Changed journals have a list of their own in the report.
    changed = project.paths.select_project(comparison.introduced)
    return required.paths_needing_a_record(project, changed, is_covered=lambda _journal: True)


def _next_command(project: Project, report: dict[str, Any], unstaged: bool) -> str | None:
    prefix = project.paths.bundle_in_project
    if report["needs_migration"]:
        return "okf migrate"
    if report["broken_records"]:
        return "okf validate"
    if report["deleted_records"]:
        return "okf record retract " + " ".join(layout.record_id(path)[:8] for path in report["deleted_records"])
    if any(
        layout.is_journal(p.removeprefix(prefix)) or layout.is_view(p.removeprefix(prefix)) for p in report["unmerged"]
    ):
        return "okf sync"
    if any(path.removeprefix(prefix) not in layout.EDITABLE_VIEWS for path in report["edited_views"]):
        return "okf sync --discard"
    others = [path for path in report["unpublished_journals"] if path != (report["journal"] or {}).get("path")]
    if others:
        return f"okf publish --journal {layout.journal_parts(others[0].removeprefix(prefix))[1][:8]} -m SUMMARY"
    if report["unpublished_journals"] or report["unpublished_changes"] or report["edited_views"]:
        return "okf publish -m SUMMARY"
    if report["stale_views"] or report["missing_journals"]:
        return "okf sync"
    if report["conflicts"]:
        conflict = report["conflicts"][0]
        return f"okf resolve {conflict['item']} --keep {conflict['versions'][-1]['record'][:8]}"
    if report["future_records"]:
        return f"okf record retract {report['future_records'][0][:8]}"
    is_rebasing = project.git.is_rebasing
    if report["uncommitted_records"] or is_rebasing:
        adding = f"git add {shlex.quote(':/' + project.paths.bundle_in_repo)} && " if unstaged else ""
        return adding + ("git rebase --continue" if is_rebasing else "git commit")
    return "okf plan show" if report["plan_waiting"] else None
