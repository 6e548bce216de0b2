"""Print the result of any command that publishes a record."""

from dataclasses import asdict

from okf.cli import output
from okf.project.model import Project
from okf.publishing.writer import Published


def report_published(project: Project, published: Published, *, as_json: bool, dry_run: bool) -> None:
    """Print the record's path, or with `as_json` all of `published`, and then the notices."""
    data = {**asdict(published), "notices": [notice._asdict() for notice in published.notices]}
    output.emit(data, [project.display_project_path(published.path)], as_json=as_json)
    output.echo_notices(published.notices)
    if dry_run:
        output.echo_hint("This was a dry run: nothing was run or written.")
