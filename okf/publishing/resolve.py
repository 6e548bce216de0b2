"""`resolve`: publishes the record that ends a conflict."""

from okf.errors import OkfError, Refusal
from okf.project.model import Project
from okf.publishing import update_input, writer
from okf.publishing.writer import Published
from okf.records.draft import Draft
from okf.records.record import ItemChange
from okf.util import text


def resolve(
    project: Project,
    key: str,
    *,
    keep: str | None,
    statement: str | None,
    summary: str | None = None,
    allow_secret: bool = False,
    dry_run: bool = False,
) -> Published:
    """Keeps the version that the record `keep` states, or replaces them all with `statement`."""
    ledger, section, name = update_input.parse_item_key(key)
    item = f"{ledger}:{name}"
    with writer.open_writer(project, dry_run=dry_run) as session:
        state = session.state
        if item not in state.conflicts and item not in state.cyclic_items:
            raise Refusal(
                f"{item} is not in conflict",
                "`okf status` lists the conflicts, and `okf publish --set` changes an item.",
            )
        live, names = state.items[item], state.live_records(item)
        if keep is None:
            chosen = live[-1]._replace(statement=text.require_text(statement or "", "the text"), removed=False)
        else:
            matches = [version for version in live if keep and version.record.startswith(keep)]
            if len(matches) != 1:
                raise OkfError(
                    f"{text.one_line(keep, 60)} does not pick one version of {item}",
                    f"Keep one of {', '.join(record[:8] for record in names)}.",
                )
            chosen = matches[0]
        change = ItemChange(ledger, name, chosen.statement, section or chosen.section, names, chosen.removed)
        draft = Draft(text.require_text(summary or f"Resolved {item}", "the summary"), [change], resolves=names)
        journal = writer.current_journal(session, draft.summary)
        return writer.commit(session, writer.prepare(session, draft, journal, allow_secret=allow_secret))
