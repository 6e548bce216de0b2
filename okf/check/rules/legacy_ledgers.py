"""The contract for ClineFlow's schema 1, where people keep the five ledgers in step by hand."""

from collections.abc import Iterator

from okf.bundle import frontmatter
from okf.bundle.yaml.values import YamlDocument
from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check
from okf.errors import ParseError
from okf.project import layout
from okf.records import redaction
from okf.views import header

_OLD_LEDGER = """printf 'version: 1\\nactive_goals: [Ship sign-on]\\n' > knowledge/clineflow_goals.yml
git add -f knowledge/clineflow_goals.yml"""

LEDGER_UNSYNCHRONIZED = Rule(
    "ledger-unsynchronized",
    "error",
    "contract",
    "In a schema-1 bundle, a change that needs an update touches a journal, the log and all five ledgers.",
    "The ledgers, that journal and the newest event must share one timestamp, and each ledger must refer to the "
    "journal. This takes the place of `update-required` until the bundle is migrated.",
    bad=_OLD_LEDGER,
    good=f"{_OLD_LEDGER}\nokf migrate",
    about_unpublished_work=True,
)

_OR_MIGRATE = "Or run `okf migrate`, and okf keeps the ledgers in step."


@contract_diff_check
def ledgers_are_in_step(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    prefix = ctx.project.paths.bundle_in_project
    # Dot-files and the template are what `okf init` adds.
    qualifying = (path for path in change.in_project if "/." not in f"/{path}" and path != prefix + layout.TEMPLATE)
    if not any(map(ctx.project.config.requires_update, qualifying)) or not header.is_schema_1(ctx.tree):
        return
    written = [path for path, delta in change.in_bundle.items() if delta.is_file]
    for path in (*layout.LEDGER_FILES.values(), "log.md"):
        if path not in written:
            yield LEDGER_UNSYNCHRONIZED.at(path, "the change does not update this file", f"Update it. {_OR_MIGRATE}")
    journals = sorted(path for path in written if path.startswith("journals/") and ctx.project.paths.is_page(path))
    if not journals:
        yield LEDGER_UNSYNCHRONIZED.at(
            "journals", "the change updates no journal", f"Write down the work in one. {_OR_MIGRATE}"
        )
    elif all(path in written for path in layout.LEDGER_FILES.values()):
        # A change may touch several journals, and one of them is the one it is about.
        yield from min((list(_disagreements(ctx, journal)) for journal in journals), key=len)


def _disagreements(ctx: CheckContext, journal: str) -> Iterator[Finding]:
    from okf.records import legacy_ledgers

    fields = frontmatter.read_if_readable(ctx.tree.read(journal))
    stamp = legacy_ledgers.time_of(fields.get("generated", "at")) if fields else None
    if stamp is None:
        yield LEDGER_UNSYNCHRONIZED.at(
            journal, "this journal has no usable generated.at", "Set it to the ledgers' updated_at."
        )
        return
    for ledger, path in layout.LEDGER_FILES.items():
        try:
            parsed = legacy_ledgers.read_ledger(ctx.tree.read(path) or b"")
        except ParseError as error:
            yield LEDGER_UNSYNCHRONIZED.at(path, error.message, error.fix, error.position)
            continue
        newest = ("events", len(parsed.get("events") or [None]) - 1)
        for keys in (("updated_at",), *([(*newest, "at")] if ledger == "timeline" else [])):
            if legacy_ledgers.time_of(parsed.get(*keys)) != stamp:
                what = "the newest event's time" if len(keys) > 1 else "updated_at"
                yield LEDGER_UNSYNCHRONIZED.at(
                    path, f"{what} is not the generated.at of {journal}", f"Set it to {stamp}.", parsed.position(keys)
                )
        if not _mentions(parsed, journal, newest if ledger == "timeline" else ()):
            where = "the newest event's refs" if ledger == "timeline" else "journal_refs"
            yield LEDGER_UNSYNCHRONIZED.at(path, f"this ledger does not refer to {journal}", f"Add it to {where}.")


def _mentions(parsed: YamlDocument, journal: str, keys: tuple[str | int, ...]) -> bool:
    return any(journal in value for _, value in redaction.texts_of([parsed.get(*keys), parsed.get("journal_refs")]))
