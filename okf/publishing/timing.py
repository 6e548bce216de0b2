"""Choose a new record's time, so that it comes after the records that its author could see, whatever the clocks say."""

from okf.errors import Notice, Refusal
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.records.draft import Draft
from okf.records.fold import State
from okf.util import clock


def next_time(state: State, journal: BundlePath) -> str:
    """Return now, or the latest record's time if its author's clock was ahead by no more than a day."""
    horizon = clock.latest_plausible_time()
    times = [event.at for event in state.events]
    if journal in state.streams:
        times.append(state.streams[journal].at)
    return max([clock.format_utc(clock.now()), *(at for at in times if at <= horizon)])


def check_clock(project: Project, state: State, draft: Draft, journal: BundlePath, status: str | None) -> list[Notice]:
    """Warn if a record is more than a day ahead of this clock, and refuse if it would hide the draft in its journal.

    Either clock may be the wrong one, so the new record is never dated that far ahead to get past it.
    """
    horizon = clock.latest_plausible_time()
    ahead = [event for event in state.events if event.at > horizon and not event.retracted]
    ahead = [event for event in ahead if event.record not in draft.retracts]
    if not ahead:
        return []
    now = clock.format_utc(clock.now())
    names = " ".join(event.record[:8] for event in ahead)
    fix = (
        "If this clock is behind, correct it. If it is right, withdraw what is dated ahead with "
        f"`okf record retract {names}`, and publish its items again."
    )
    last = state.streams.get(journal)
    # A retraction is the way out, and a leak cannot wait. Both take effect whatever their time.
    if last and last.at > horizon and not (draft.retracts or draft.redactions):
        topic, _, _ = layout.journal_parts(journal)
        snapshot = project.paths.bundle_to_repo(layout.snapshot_path(topic, last.record))
        # The commit hook reports a record that is dated ahead and not committed yet.
        is_committed = not last.snapshot or project.git.objects.id_of(f"HEAD:{snapshot}") is not None
        if is_committed or status or draft.next is not None:
            message = f"this clock says {now}, and the journal was published at {last.at}, so an update would not count"
            raise Refusal(message, fix)
    return [Notice(f"this clock says {now}, so this record is listed before one dated {ahead[-1].at}", fix)]
