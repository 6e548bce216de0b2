"""`okf mv`, `okf index` and `okf verify`: editing concepts without breaking them."""

import difflib
from collections.abc import Iterator
from pathlib import Path

import click

from okf.check.projects import open_bundle
from okf.cli import base, output
from okf.editing.changeset import Edited
from okf.editing.move import move
from okf.editing.reindex import reindex
from okf.editing.verify import verify


@base.command("mv", "okf mv knowledge/retry.md knowledge/policies/")
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@base.dry_run_option
@base.json_option
def mv_command(source: str, target: str, dry_run: bool, as_json: bool) -> None:
    """Move a concept, asset or folder, and rewrite the links.

    Links and path fields are rewritten in both directions. Journals are not: where one links to a moved concept, a
    deprecated stub stays behind and points to the new place.
    """
    report(move(open_bundle(Path.cwd()), source, target, dry_run=dry_run), as_json=as_json, dry_run=dry_run)


@base.command("index", "okf index --dry-run")
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if an index is out of date.")
@base.dry_run_option
@base.json_option
def index_command(check: bool, dry_run: bool, as_json: bool) -> None:
    """Bring the listings in index.md files up to date.

    Prose, frontmatter and the entries that you wrote stay, unless their file is gone.
    """
    result = reindex(open_bundle(Path.cwd()), dry_run=dry_run or check)
    report(result, as_json=as_json, dry_run=dry_run or check)
    if check and result.writes:
        raise click.exceptions.Exit(1)


@base.command("verify", "okf verify knowledge/retry.md --stale-after 2027-06-30")
@click.argument("concept")
@click.option(
    "--by", metavar="ACTOR", help="Who checked it; agents and jobs must say. Default: human: and your pseudonym."
)
@click.option("--stale-after", metavar="DATE", help="When it is to be checked again.")
@base.dry_run_option
@base.json_option
def verify_command(concept: str, by: str | None, stale_after: str | None, dry_run: bool, as_json: bool) -> None:
    """Record that a concept was checked just now."""
    result = verify(open_bundle(Path.cwd()), concept, by=by, stale_after=stale_after, dry_run=dry_run)
    report(result, as_json=as_json, dry_run=dry_run)


def report(result: Edited, *, as_json: bool, dry_run: bool) -> None:
    if as_json:
        output.echo_json(as_data(result))
    else:
        output.echo("\n".join(described(result, dry_run)) or "There is nothing to change.")
    output.echo_notices(result.notices, result.project.root)


def as_data(result: Edited) -> dict[str, object]:
    removed = [path for path, write in zip(result.paths, result.writes, strict=True) if write.after is None]
    written = [path for path in result.paths if path not in removed]
    return {"written": written, "removed": removed, "notices": [notice._asdict() for notice in result.notices]}


def described(result: Edited, dry_run: bool) -> Iterator[str]:
    """A line for each file, and in a dry run what would change in it."""
    for path, write in zip(result.paths, result.writes, strict=True):
        verbs = ("would remove", "removed") if write.after is None else ("would write", "wrote")
        yield f"{verbs[not dry_run]} {path}"
        if dry_run and write.before and write.after:
            old, new = (data.decode(errors="replace").splitlines() for data in (write.before, write.after))
            yield from (f"    {line}" for line in list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:])
