"""Check that a change adds no credentials to the bundle."""

from collections.abc import Iterator

from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check
from okf.project import layout
from okf.project.paths import Role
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
def change_adds_no_secret(ctx: CheckContext, diff: Diff) -> Iterator[Finding]:
    role_of = ctx.project.paths.bundle_role
    # Views and the dashboard only repeat the text of other files.
    paths = [
        path
        for path, delta in diff.in_bundle.items()
        if delta.is_file and role_of(path) not in (Role.VIEW, Role.DASHBOARD) and ctx.tree.has(path)
    ]
    secrets_by_path = {
        path: redaction.secrets_in(path, data)
        for path, data in zip(paths, ctx.tree.read_each(paths), strict=True)
        if not _is_binary(data)
    }
    for path, found in secrets_by_path.items():
        if not found:
            continue
        old_content = diff.old_content(path)
        inherited = {secret.value for secret, _ in redaction.secrets_in(path, old_content)} if old_content else set()
        if path.startswith(layout.IMMUTABLE):
            fix = "Rotate it, then blank it with `okf record redact`."
        else:
            fix = f"Take it out and rotate it. If it is no secret, put <!-- {secrets.ALLOW_MARK} --> on its line."
        for secret, position in found:
            if secret.value not in inherited and secret.fingerprint not in ctx.state.allowed:
                yield SECRET_FOUND.at(path, f"this looks like {secret.kind}", fix, position)


def _is_binary(data: bytes) -> bool:
    return b"\0" in data[:1000]
