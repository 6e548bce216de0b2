"""`okf status`."""

from collections.abc import Iterator
from typing import Any

from okf.cli import base, output
from okf.path_types import ProjectPath
from okf.project import installation
from okf.project.discovery import open_project
from okf.project.model import Project
from okf.recall.status import status
from okf.records import identity
from okf.util.text import join_some, one_line, plural

_LISTS = {
    "unmerged": "Unmerged in Git",
    "unpublished_journals": "Unpublished journal text",
    "unpublished_changes": "Changed with no record yet",
    "edited_views": "Edited views, not published",
    "stale_views": "Stale views",
    "missing_journals": "Missing journals",
    "deleted_records": "Published, and deleted by the last commit",
    "uncommitted_records": "Published, not committed",
}


@base.command("status", "okf status")
@base.json_option
def status_command(as_json: bool) -> None:
    """Show where the work stands, and what to run next."""
    project = open_project()
    report = status(project)
    if as_json:
        output.echo_json(report)
    else:
        output.echo("\n".join(_lines(project, report)))
    if report["identity_changed"]:
        known, detected = identity.current(project.git)
        output.echo_notices([identity.change_notice(known, detected or known)])


def _lines(project: Project, report: dict[str, Any]) -> Iterator[str]:
    def shown(path: ProjectPath) -> str:
        return project.display_project_path(path)

    yield f"On {report['branch'] or 'a detached HEAD'}, with {plural(report['records'], 'record')}."
    if journal := report["journal"]:
        yield f"Current journal: {one_line(journal['title'])}\n    {shown(journal['path'])}"
        if journal["next"]:
            yield f"Next step: {one_line(journal['next'])}"
    else:
        yield "No current journal: the next publish starts one."
    if report["needs_migration"]:
        yield "The bundle has hand-written ledgers, a log or an index where the views belong."
    for key, label in _LISTS.items():
        if report[key]:
            yield f"{label}: {join_some([shown(path) for path in report[key]])}"
    if report["plan_waiting"]:
        yield "A plan is waiting for an answer."
    for broken in report["broken_records"]:
        yield f"Unreadable record: {shown(broken['path'])}: {broken['message']}"
    if report["future_records"]:
        yield f"Dated more than a day ahead: {join_some(report['future_records'])}"
    names = identity.tenant_names(project.repository) if report["conflicts"] else {}
    for conflict in report["conflicts"]:
        yield f"Conflict in {conflict['item']}:"
        for version in conflict["versions"]:
            what = (
                "(removed)"
                if version.get("removed")
                else f"{one_line(version['statement'], 200)} [{version['section']}]"
            )
            absent = (
                f" (it replaces the absent {join_some(version['absent_records'])})"
                if "absent_records" in version
                else ""
            )
            who = one_line(names.get(version["author"], version["author"][:10]))
            yield f"    {version['record'][:8]}  {version['at'][:10]}  {who}: {what}{absent}"
    if command := report["next_command"]:
        yield "Next: " + installation.qualify_commands(f"`{command}`", project.root)[1:-1]
    else:
        yield "Everything is published, and the views are up to date."
