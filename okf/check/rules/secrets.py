"""Credentials in the bundle."""

from collections.abc import Iterator

from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check
from okf.project import layout
from okf.records import redaction
from okf.util import secrets

_LEAK = """printf -- '---\\ntype: Note\\n---\\nUse postgres://app:%s@db/app\\n' {} > knowledge/db.md
okf publish -m 'Described the database'"""

SECRET_FOUND = Rule(
    "secret-found",
    "error",
    "contract",
    "A change adds nothing to the bundle that looks like a credential.",
    "What is published is for ever. The finding never shows the text. For a false alarm, publish with "
    f"`--allow-secret`, or put `<!-- {secrets.ALLOW_MARK} -->` on the same line.",
    bad=_LEAK.format("k3Jq9vTz81"),
    good=_LEAK.format("'$PASSWORD'"),
)


@contract_diff_check
def change_adds_no_secret(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    texts = [
        path
        for path, delta in change.in_bundle.items()
        if delta.is_file and not layout.is_view(path) and not path.startswith(layout.DASHBOARD)
    ]
    paths = [path for path in texts if ctx.tree.has(path)]
    leaks = [
        (path, redaction.secrets_in(path, data))
        for path, data in zip(paths, ctx.tree.read_each(paths), strict=True)
        if b"\0" not in data[:1000]
    ]
    for path, found in leaks:
        old = ctx.project.git.objects.get(change.in_bundle[path].old or "") if found else None
        inherited = {secret.value for secret, _ in redaction.secrets_in(path, old.data)} if old else set()
        for secret, position in found:
            if secret.value not in inherited and secret.fingerprint not in ctx.state.allowed:
                fix = f"Take it out and rotate it. If it is no secret, put <!-- {secrets.ALLOW_MARK} --> on its line."
                if path.startswith(layout.IMMUTABLE):
                    fix = "Rotate it, then blank it with `okf record redact`."
                yield SECRET_FOUND.at(path, f"this looks like {secret.kind}", fix, position)
