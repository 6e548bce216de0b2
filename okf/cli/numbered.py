"""The commands that decisions and pitfalls have, and the other kinds do not."""

from pathlib import Path

import click

from okf.actions import superseding
from okf.check.selection import open_bundle
from okf.cli import base, edit, output
from okf.knowledge.kinds import Kind
from okf.recall import roster
from okf.text import one_line, shell_word


def add_commands(group: base.Group, kind: Kind) -> None:
    first, second = f"{kind.prefix}-001", f"{kind.prefix}-002"

    @group.command("review", example=f"okf {kind.name} review")
    @base.json_option
    def review(as_json: bool) -> None:
        """List those that need a second look, and why.

        Drafts, stale ones, unverified machine-written ones, old ones that nothing cites, ones that name missing files,
        and deprecated ones that are still cited.
        """
        project = open_bundle(Path.cwd())
        found = roster.review(project, kind)
        if as_json:
            output.say_json({f"{kind.name}s": found})
            return
        lines = (
            f"{e['id']}  {one_line(e['title'], 100)}" + "".join(f"\n    {one_line(r)}" for r in e["reasons"])
            for e in found
        )
        output.say("\n".join(lines) or f"No {kind.noun} needs a second look.")
        if found:
            path = shell_word(found[0]["id"])
            output.hint(f"If one still holds, say so, as in `okf verify {path}`. Otherwise deprecate or supersede it.")

    @group.command("deprecate", example=f'okf {kind.name} deprecate {first} --reason "The service is gone"')
    @click.argument("name", metavar="NUMBER")
    @click.option("--reason", help="Why it no longer holds.")
    @base.dry_run_option
    @base.json_option
    def deprecate(name: str, reason: str | None, dry_run: bool, as_json: bool) -> None:
        """Mark one as no longer holding. It keeps its file and its number."""
        result = superseding.deprecate(open_bundle(Path.cwd()), kind, name, reason, dry_run=dry_run)
        edit.report(result, as_json=as_json, dry_run=dry_run)

    @group.command("supersede", example=f"okf {kind.name} supersede {first} {second}")
    @click.argument("old")
    @click.argument("new")
    @base.dry_run_option
    @base.json_option
    def supersede(old: str, new: str, dry_run: bool, as_json: bool) -> None:
        """Deprecate OLD in favour of NEW, and link the two."""
        result = superseding.supersede(open_bundle(Path.cwd()), kind, old, new, dry_run=dry_run)
        edit.report(result, as_json=as_json, dry_run=dry_run)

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
        from okf.actions.renumber import renumber

        changed, result = renumber(open_bundle(Path.cwd()), kind, name, revision, dry_run=dry_run)
        if as_json:
            output.say_json({"renumbered": changed, **edit.as_data(result)})
        else:
            lines = [
                *(f"{old} {'would become' if dry_run else 'is now'} {new}" for old, new in changed.items()),
                *edit.described(result, dry_run),
            ]
            output.say("\n".join(lines) or "No number that this branch added is taken.")
        output.tell(result.notices)
