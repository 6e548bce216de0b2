"""The generated views."""

import shlex
from collections.abc import Iterator

from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check
from okf.check.rules.records import stage_command
from okf.git import staging
from okf.project import layout
from okf.trees import DiskTree
from okf.views import compare, header, render
from okf.views.header import ViewOrigin

_COMMITTED = """sed -i.old 's/views = "local"/views = "committed"/' okf.toml
okf init
okf publish -m "Chose OIDC\""""

VIEW_STALE = Rule(
    "view-stale",
    "error",
    "contract",
    "Committed views equal what the records say.",
    "Readers trust a ledger without running okf. For local views this is a warning, in the working tree only, and "
    "absent ones are fine.",
    bad=f"{_COMMITTED}\nrm knowledge/log.md",
    good=_COMMITTED,
)
_EDIT = "sed -i.old 's/^priorities: .*/priorities: [Ship sign-on]/' knowledge/clineflow_goals.yml"
VIEW_EDITED = Rule(
    "view-edited",
    "warning",
    "contract",
    "No local view holds an unpublished edit.",
    "Git ignores local views, so nothing else would say that the edit is missing from the commit.",
    bad=_EDIT,
    good=f'{_EDIT}\nokf publish -m "Set priorities"',
)


@contract_diff_check
def views_are_current(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    config, tree = ctx.project.config, ctx.tree
    committed = config.views == "committed"
    affected = ctx.scope.records is None or ctx.scope.records or any(map(layout.is_view, change.touched))
    if not (affected and (committed or isinstance(tree, DiskTree))) or header.is_schema_1(tree):
        return
    for difference in compare.find_differences(tree, render.render_views(ctx.state, tree, config)):
        found = difference.found
        if committed:
            what = "is missing" if found is None else "does not match the records"
            fix = f"Run `okf sync`, then `git add -A {shlex.quote(':/' + ctx.project.paths.bundle_in_repo)}`."
            if found and not difference.replaceable:
                what, fix = "was changed by hand", compare.fix_hint(difference.path, found.origin)
            yield VIEW_STALE.at(difference.path, f"this view {what}", fix)
        elif found and found.origin is ViewOrigin.GENERATED:
            yield VIEW_STALE.at(
                difference.path, "this view is behind the records", "Run `okf sync`.", severity="warning"
            )


@contract_diff_check
def views_hold_no_edits(ctx: CheckContext, _change: Diff) -> Iterator[Finding]:
    project = ctx.project
    if project.config.views == "local" and not project.bundle_dir.is_symlink():
        for path, found in compare.read_views(project.disk()):
            if found.origin is ViewOrigin.EDITED:
                message = "this view holds an edit that is not published, and Git ignores it"
                yield VIEW_EDITED.at(path, message, compare.fix_hint(path, found.origin))
            elif (
                found.origin is ViewOrigin.HANDWRITTEN
                and not project.git.objects.get(f":0:{project.paths.bundle_in_repo}{path}")
                and staging.matched_by_ignore_rules(project.git, [project.paths.bundle_to_repo(path)])
            ):
                fix = (
                    compare.fix_hint(path, found.origin)
                    if path in layout.FIXED_VIEWS
                    else f"Give it another name, or run `{stage_command(ctx, path)}`."
                )
                yield VIEW_EDITED.at(
                    path, "this was written by hand, and Git ignores it because a view belongs here", fix
                )
