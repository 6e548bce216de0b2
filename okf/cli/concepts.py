"""`okf decision`, `okf pitfall`, `okf feature` and `okf insight`, all made from the table of kinds."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from okf.authoring import add_insight
from okf.authoring import deprecate as authoring_deprecate
from okf.authoring import review as authoring_review
from okf.authoring.add import add_concept, missing_fields, read_input
from okf.authoring.review import list_rows
from okf.cli import base, output, publish
from okf.cli.changes import change_lines, changes_to_json, commit_and_report
from okf.concepts.kinds import CATEGORIES, DECISION, FEATURE, INSIGHT, PITFALL, Kind
from okf.project.discovery import open_bundle, open_project
from okf.util.text import join_some, one_line, plural

_INSIGHT_OPTIONS = (
    click.option("--category", type=click.Choice(list(CATEGORIES)), help="Default: transferable-pattern."),
    click.option("--significance", type=click.IntRange(1, 10), metavar="N", help="From 1 to 10. Default: 5."),
    click.option(
        "--relation", "relations", metavar="TYPE=NAME", multiple=True, help="How it bears on another insight."
    ),
    click.option("--anyway", is_flag=True, help="Add it even if another says much the same."),
)


def _group(kind: Kind, about: str, example: str) -> base.Group:
    example = f"okf {kind.name} add {example}"
    group = base.Group(kind.name, help=about, example=example)
    _with_add(group, kind, example)
    _with_list(group, kind)
    if kind.prefix:
        _with_numbered_commands(group, kind)
    return group


def _with_add(group: base.Group, kind: Kind, example: str) -> None:
    def add(source: str | None, dry_run: bool, as_json: bool, anyway: bool = False, **flags: Any) -> None:
        given = read_input(kind, *base.read_source(source)) if source else {}
        given |= {key: value for key, value in flags.items() if value}
        project = open_bundle(Path.cwd())
        if missing_fields(kind, given) and sys.stdin.isatty() and sys.stderr.isatty():
            given |= _asked(kind, given)
        if kind is INSIGHT:
            name, path, result = add_insight.add_insight(project, given, anyway=anyway, dry_run=dry_run)
        else:
            name, path, result = add_concept(project, kind, given, dry_run=dry_run)
        if as_json:
            output.echo_json({"id": name, "path": project.paths.to_project(path), **changes_to_json(result)})
        else:
            output.echo(project.display_path(path))
        output.echo_notices(result.notices)
        if dry_run:
            output.echo_hint("This was a dry run: nothing was written.")

    options = [
        *([] if kind.prefix else [click.argument("name", required=False)]),
        click.option("--title", help="A short name for it."),
        *(
            click.option(f"--{part.name}", help=f"{part.question}.{' Required.' * part.is_required}")
            for part in kind.parts
        ),
        click.option("--description", help=f"One sentence. Default: the start of the {kind.gist}."),
        click.option(
            "--watch",
            "watches",
            metavar="PATTERN",
            multiple=True,
            help="Paths that it is about, from the project's root.",
        ),
        click.option("--tag", "tags", metavar="TAG", multiple=True, help="A tag."),
        *([click.option("--supersedes", metavar="NUMBER", help="The one that it replaces.")] if kind.prefix else []),
        *(_INSIGHT_OPTIONS if kind is INSIGHT else ()),
        click.option("--draft", is_flag=True, help="Mark it as not settled yet."),
        click.option("--from", "source", metavar="FILE", help="Read the same from JSON or YAML; - is standard input."),
        base.dry_run_option,
        base.json_option,
    ]
    command: Any = add
    for option in reversed(options):
        command = option(command)
    about = (
        f"Write {kind.one}, and print its path.\n\nOn a terminal it asks for what is missing. The next "
        "publish covers it."
    )
    group.command("add", example=example, help=about)(command)


def _asked(kind: Kind, given: dict[str, Any]) -> dict[str, Any]:
    questions = {"title": "Title", **{part.name: part.question for part in kind.parts}}
    questions |= {"watches": "The path or pattern that it watches"} if kind is FEATURE else {}
    required = missing_fields(kind, given)
    return {
        key: click.prompt(
            question if key in required else f"{question} (optional)",
            default=None if key in required else "",
            show_default=False,
            err=True,
        )
        for key, question in questions.items()
        if not given.get(key)
    }


def _with_list(group: base.Group, kind: Kind) -> None:
    detail = (
        "with how often each is cited"
        if kind.prefix
        else "with whether each is stale"
        if kind is FEATURE
        else "a line each"
    )

    @group.command("list", example=f"okf {kind.name} list", help=f"List the {kind.noun}s, {detail}.")
    @click.option("--all", "deprecated_too", is_flag=True, help="Also list the deprecated ones.")
    @base.json_option
    def list_(deprecated_too: bool, as_json: bool) -> None:
        rows = list_rows(open_bundle(Path.cwd()), kind, deprecated_too=deprecated_too)
        if as_json:
            output.echo_json({f"{kind.name}s": rows})
        elif rows:
            output.echo("\n".join(map(_row, rows)))
        else:
            output.echo_hint(f"There are no {kind.noun}s. `okf {kind.name} add` writes one.")


def _row(row: dict[str, Any]) -> str:
    notes = [mark for mark in row["marks"] if mark != "unverified"]
    notes += [f"superseded by {row['superseded_by']}"] if row["superseded_by"] else []
    if "citations" in row:
        notes.append(plural(row["citations"], "citation"))
    elif "category" in row:
        notes += [
            str(part)
            for part in (row["category"], row["significance"] and f"significance {row['significance']}")
            if part
        ]
    elif row.get("changed"):
        notes.append(f"stale: {join_some(row['changed'])} changed")
    elif "confirmed_at" in row:
        notes.append(f"confirmed {row['confirmed_at'][:10]}" if row["confirmed_at"] else "not confirmed yet")
    return (
        one_line(f"{row['id']}")
        + f"  {one_line(row['title'], 100)}"
        + (f"  ({one_line(', '.join(notes))})" if notes else "")
    )


def _with_numbered_commands(group: base.Group, kind: Kind) -> None:
    first, second = f"{kind.prefix}-001", f"{kind.prefix}-002"

    @group.command("review", example=f"okf {kind.name} review")
    @base.json_option
    def review(as_json: bool) -> None:
        """List those that need a second look, and why.

        Drafts, stale ones, unverified machine-written ones, old ones that nothing cites, ones that name missing files,
        and deprecated ones that are still cited.
        """
        project = open_bundle(Path.cwd())
        found = authoring_review.find_doubtful(project, kind)
        if as_json:
            output.echo_json({f"{kind.name}s": found})
            return
        lines = (
            f"{e['id']}  {one_line(e['title'], 100)}" + "".join(f"\n    {one_line(r)}" for r in e["reasons"])
            for e in found
        )
        output.echo("\n".join(lines) or f"No {kind.noun} needs a second look.")
        if found:
            path = shlex.quote(found[0]["id"])
            output.echo_hint(
                f"If one still holds, say so, as in `okf verify {path}`. Otherwise deprecate or supersede it."
            )

    @group.command("deprecate", example=f'okf {kind.name} deprecate {first} --reason "The service is gone"')
    @click.argument("name", metavar="NUMBER")
    @click.option("--reason", help="Why it no longer holds.")
    @base.dry_run_option
    @base.json_option
    def deprecate(name: str, reason: str | None, dry_run: bool, as_json: bool) -> None:
        """Mark one as no longer holding. It keeps its file and its number."""
        result = authoring_deprecate.deprecate(open_bundle(Path.cwd()), kind, name, reason)
        commit_and_report(result, as_json=as_json, dry_run=dry_run)

    @group.command("supersede", example=f"okf {kind.name} supersede {first} {second}")
    @click.argument("old")
    @click.argument("new")
    @base.dry_run_option
    @base.json_option
    def supersede(old: str, new: str, dry_run: bool, as_json: bool) -> None:
        """Deprecate OLD in favour of NEW, and link the two."""
        result = authoring_deprecate.supersede(open_bundle(Path.cwd()), kind, old, new)
        commit_and_report(result, as_json=as_json, dry_run=dry_run)

    @group.command("renumber", example=f"okf {kind.name} renumber --base origin/main")
    @click.argument("name", metavar="[NUMBER|PATH]", required=False)
    @click.option(
        "--base", "revision", metavar="REV", help="The branch that keeps its numbers. Default: contract.base."
    )
    @base.dry_run_option
    @base.json_option
    def renumber_(name: str | None, revision: str | None, dry_run: bool, as_json: bool) -> None:
        """Give a free number to one whose number another has too.

        Without an argument, to each that this branch added. Links to its file are corrected, and so are the citations
        on lines that this branch added, except in published files.
        """
        from okf.authoring.renumber import renumber

        changed, result = renumber(open_bundle(Path.cwd()), kind, name, revision, dry_run=dry_run)
        if as_json:
            output.echo_json({"renumbered": changed, **changes_to_json(result)})
        else:
            lines = [
                *(f"{old} {'would become' if dry_run else 'is now'} {new}" for old, new in changed.items()),
                *change_lines(result, dry_run),
            ]
            output.echo("\n".join(lines) or "No number that this branch added is taken.")
        output.echo_notices(result.notices)


decision_command = _group(
    DECISION,
    "Record decisions (ADR-NNN) and why they were made.",
    '--title "Use OIDC" --decision "Staff sign in with OIDC." --rationale "The directory speaks it."',
)
pitfall_command = _group(
    PITFALL,
    "Record pitfalls (PF-NNN) and how to avoid them.",
    '--title "Clock skew" --issue "Fresh tokens are refused." --resolution "Allow 60 seconds."',
)
feature_command = _group(
    FEATURE,
    "Keep a note on each area of the code, and see when it goes stale.",
    'login --title "Signing in" --watch src/auth/ --gotchas "Sessions outlive tokens."',
)
insight_command = _group(
    INSIGHT,
    "Record what other projects could use too.",
    '--title "Retry budget" --problem "Retries multiply an outage." --solution "Cap them at a tenth of calls."',
)


@feature_command.command("confirm", example="okf feature confirm login")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@base.summary_option
@base.dry_run_option
@base.json_option
def confirm_(names: tuple[str, ...], summary: str | None, dry_run: bool, as_json: bool) -> None:
    """Publish that notes hold for the code as it is now on disk."""
    from okf.publishing.confirm import confirm_notes

    project = open_project()
    publish.report(project, confirm_notes(project, names, summary, dry_run=dry_run), as_json=as_json, dry_run=dry_run)
