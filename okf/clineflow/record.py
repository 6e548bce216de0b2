"""Publish a record from the options of ClineFlow's `knowledge record` command."""

from collections.abc import Mapping, Sequence

from okf.errors import OkfError
from okf.project import layout
from okf.project.model import Project
from okf.publishing import update_input
from okf.publishing.writer import Published, open_writer
from okf.records import branch_journal, store
from okf.records.draft import Draft
from okf.util import text


def publish_record(
    project: Project,
    *,
    topic: str,
    stream: str,
    journal: str,
    summary: str,
    timeline: str | None,
    reviews: Mapping[str, str],
    statements: Mapping[str, str],
    revises: Sequence[str],
    retracts: Sequence[str],
    resolves: Sequence[str],
    allow_secret: bool,
) -> Published:
    """Publish a record and stage nothing. `revises`, `retracts` and `resolves` hold record ids, or their beginnings."""
    for ledger, review in reviews.items():
        if ledger not in layout.LEDGER_FILES or review not in ("changed", "unchanged"):
            raise OkfError(
                f"--review {ledger}={review} is not LEDGER=changed or LEDGER=unchanged",
                f"The ledgers are {', '.join(layout.LEDGER_FILES)}.",
            )
    with open_writer(project, tolerate_broken=bool(retracts)) as writer:
        path = branch_journal.find_journal(project, writer.tree, journal, writer.tenant)
        accepted = [(name, stream, writer.tenant) for name in (topic, layout.portable_name(topic))]
        if layout.journal_parts(path) not in accepted:
            message = "the topic, the stream and your tenant must be those of the journal"
            raise OkfError(message, "Take them from the journal's path.")
        record_paths = store.record_paths(writer.tree)

        def full_ids(names: Sequence[str]) -> list[str]:
            return [layout.record_id(store.require_record(record_paths, name)) for name in names]

        revises, retracts, resolves = map(full_ids, (revises, retracts, resolves))
        summary = text.require_text(summary, "the summary")
        resolving = {*revises, *resolves}
        changes = [update_input.set_change(writer.state, key, value, resolving) for key, value in statements.items()]
        draft = Draft(
            summary,
            changes=update_input.require_distinct(changes),
            timeline=text.require_text(timeline, "the timeline text") if timeline else None,
            reviewed_as_changed=[ledger for ledger, review in reviews.items() if review == "changed"],
            revises=revises,
            retracts=retracts,
            resolves=resolves,
        )
        prepared = writer.prepare(draft, writer.existing_journal(path, is_current=True), allow_secret=allow_secret)
        return writer.commit(prepared, stage=False)
