"""ClineFlow's `record` command, in terms of ours."""

from collections.abc import Mapping, Sequence

from okf.errors import OkfError
from okf.project import layout
from okf.project.model import Project
from okf.publishing import update_input, writer
from okf.publishing.writer import Published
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
    named: Mapping[str, Sequence[str]],
    allow_secret: bool,
) -> Published:
    """`named` holds the ids given for `revises`, `retracts` and `resolves`. Nothing is staged."""
    for ledger, review in reviews.items():
        if ledger not in layout.LEDGER_FILES or review not in ("changed", "unchanged"):
            raise OkfError(
                f"--review {ledger}={review} is not LEDGER=changed or LEDGER=unchanged",
                f"The ledgers are {', '.join(layout.LEDGER_FILES)}.",
            )
    with writer.open_writer(project, tolerate_broken=bool(named["retracts"])) as session:
        path = branch_journal.find_journal(project, session.tree, journal, session.tenant)
        if layout.journal_parts(path) != (topic, stream, session.tenant):
            raise OkfError(
                "the topic, the stream and your tenant must be those of the journal",
                "Take them from the journal's path.",
            )
        present = store.record_paths(session.tree)
        ids = {
            key: [layout.record_id(store.require_record(present, name)) for name in names]
            for key, names in named.items()
        }
        settling = {*ids["revises"], *ids["resolves"]}
        draft = Draft(
            text.require_text(summary, "the summary"),
            update_input.require_distinct(
                [update_input.set_change(session.state, key, value, settling) for key, value in statements.items()]
            ),
            timeline=text.require_text(timeline, "the timeline text") if timeline else None,
            reviewed_as_changed=[ledger for ledger, review in reviews.items() if review == "changed"],
            revises=ids["revises"],
            retracts=ids["retracts"],
            resolves=ids["resolves"],
        )
        prepared = writer.prepare(
            session, draft, writer.existing_journal(session, path, is_current=True), allow_secret=allow_secret
        )
        return writer.commit(session, prepared, stage=False)
