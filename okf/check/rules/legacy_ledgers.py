"""Check a change to a bundle in ClineFlow's schema 1, where people keep the five ledgers in step by hand."""

from collections.abc import Iterator

from okf.bundle import frontmatter
from okf.bundle.yaml.values import YamlDocument
from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import contract_diff_check
from okf.errors import ParseError
from okf.path_types import BundlePath
from okf.project import layout
from okf.records import redaction
from okf.util.schema import KeyPath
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
def ledgers_are_in_step(ctx: CheckContext, diff: Diff) -> Iterator[Finding]:
    if not _needs_an_update(diff) or not header.is_schema_1(ctx.tree):
        return
    written = [path for path, delta in diff.in_bundle.items() if delta.is_file]
    for path in (*layout.LEDGER_FILES.values(), "log.md"):
        if path not in written:
            yield LEDGER_UNSYNCHRONIZED.at(path, "the change does not update this file", f"Update it. {_OR_MIGRATE}")
    journals = sorted(path for path in written if path.startswith("journals/") and ctx.project.paths.is_page(path))
    if not journals:
        fix = f"Write down the work in one. {_OR_MIGRATE}"
        yield LEDGER_UNSYNCHRONIZED.at("journals", "the change updates no journal", fix)
    elif all(path in written for path in layout.LEDGER_FILES.values()):
        # A change may touch several journals. Take the one that agrees best with the ledgers as its subject.
        yield from min((list(_compare_with_ledgers(ctx, journal)) for journal in journals), key=len)


def _needs_an_update(diff: Diff) -> bool:
    template = diff.project.paths.to_project(layout.TEMPLATE)
    # Dot-files and the template do not count, since `okf init` adds them.
    paths = (path for path in diff.in_project if "/." not in f"/{path}" and path != template)
    return any(map(diff.project.config.requires_update, paths))


def _compare_with_ledgers(ctx: CheckContext, journal: BundlePath) -> Iterator[Finding]:
    """Report each ledger that has another timestamp than the journal, or does not refer to the journal."""
    from okf.records import legacy_ledgers

    fields = frontmatter.read_if_readable(ctx.tree.read(journal))
    journal_time = legacy_ledgers.time_of(fields.get("generated", "at")) if fields else None
    if journal_time is None:
        fix = "Set it to the ledgers' updated_at."
        yield LEDGER_UNSYNCHRONIZED.at(journal, "this journal has no usable generated.at", fix)
        return
    for name, path in layout.LEDGER_FILES.items():
        try:
            ledger = legacy_ledgers.read_ledger(ctx.tree.read(path) or b"")
        except ParseError as error:
            yield LEDGER_UNSYNCHRONIZED.at(path, error.message, error.fix, error.position)
            continue
        timestamps: dict[str, KeyPath] = {"updated_at": ("updated_at",)}
        # A reference may be anywhere in a ledger, but in the timeline it has to be in the newest event.
        searched: KeyPath = ()
        place_for_reference = "journal_refs"
        if name == "timeline":
            events = ledger.get("events")
            searched = ("events", len(events) - 1 if events else 0)
            place_for_reference = "the newest event's refs"
            timestamps["the newest event's time"] = (*searched, "at")
        for label, keys in timestamps.items():
            if legacy_ledgers.time_of(ledger.get(*keys)) != journal_time:
                message = f"{label} is not the generated.at of {journal}"
                yield LEDGER_UNSYNCHRONIZED.at(path, message, f"Set it to {journal_time}.", ledger.position(keys))
        if not _refers_to(ledger, journal, searched):
            fix = f"Add it to {place_for_reference}."
            yield LEDGER_UNSYNCHRONIZED.at(path, f"this ledger does not refer to {journal}", fix)


def _refers_to(ledger: YamlDocument, journal: BundlePath, keys: KeyPath) -> bool:
    """Tell whether any text under `keys` or in `journal_refs` contains the journal's path."""
    return any(journal in value for _, value in redaction.texts_of([ledger.get(*keys), ledger.get("journal_refs")]))
