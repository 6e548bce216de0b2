"""The part of a briefing that comes from the records."""

from collections.abc import Iterator, Sequence

from okf.git.diff import Comparison
from okf.project import layout
from okf.project.model import Project
from okf.recall.briefing import budget
from okf.recall.briefing.budget import Line, Section
from okf.records import branch_journal, identity
from okf.records.fold import ItemVersion, JournalState, State
from okf.search import pages
from okf.trees import Tree
from okf.util import text
from okf.views import header, ledgers

# Each section's name, title, ledger and share of the budget, and the ledger's sections that it shows, with their marks.
_ITEM_SECTIONS = (
    ("goals", "Goals", "goals", 0.1, {"blocked_goals": " (blocked)", "active_goals": "", "priorities": " (priority)"}),
    ("constraints", "Constraints", "specification", 0.1, {"constraints": "", "non_goals": " (not a goal)"}),
    ("open_questions", "Open questions", "open_questions", 0.06, {"open_questions": ""}),
    ("failing_checks", "Failing and open checks", "open_verification", 0.06, {"open_verification": ""}),
)


SHOWN_SECTIONS = frozenset(section for *_, marks in _ITEM_SECTIONS for section in marks)


def record_sections(
    project: Project, tree: Tree, state: State, working: Comparison | None, most: int
) -> Iterator[Section]:
    conflicts = [_conflict(item, versions) for item, versions in list(state.conflicts.items())[:most]]
    yield Section("conflicts", "Conflicts", conflicts, "okf status", 0.4, len(state.conflicts) - len(conflicts))
    yield Section("warnings", "Warnings", [Line(f"- {line}\n") for line in _warnings(tree, state)], "okf status", 0.1)
    stream, is_own = _handoff(project, tree, state, working)
    title = "This branch" if is_own else "Latest handoff"
    yield Section(
        "handoff", title, list(_handoff_lines(project, stream)) if stream else [], "okf show last_session", 0.2
    )
    items = ledgers.sections_of(state)
    for name, title, show, share, marks in _ITEM_SECTIONS:
        found = [(item, mark, version) for section, mark in marks.items() for version, item in reversed(items[section])]
        entries = [budget.make_line(f"- {item}{mark}: ", version.statement) for item, mark, version in found[:most]]
        yield Section(name, title, entries, f"okf show {show}", share, len(found) - len(entries))
    others = sum(other.is_open and other.journal != (stream and stream.journal) for other in state.streams.values())
    yield Section("other_journals", "Other open journals", [], "okf journal list", 0, others)
    for ledger, names in layout.SECTIONS.items():
        rest = sum(len(items[name]) for name in names if name not in SHOWN_SECTIONS)
        yield Section(f"other_{ledger}", f"Other items in {ledger}", [], f"okf show {ledger}", 0, rest)


def _conflict(item: str, versions: Sequence[ItemVersion]) -> Line:
    resolve = budget.runnable_command(f"okf resolve {item} --keep RECORD")
    lead = f"- {item} has {len(versions)} versions; settle it with `{resolve}`\n"
    lines = (
        f"  - {v.record[:8]} ({v.at[:10]}): {'(removed)' if v.removed else text.one_line(v.statement)}\n"
        for v in versions
    )
    return Line(lead + "".join(lines), f"- {item}: see `{budget.runnable_command(f'okf show {item}')}`\n")


def _warnings(tree: Tree, state: State) -> Iterator[str]:
    if header.is_schema_1(tree):
        yield (
            f"The ledgers are hand-written and not shown. Read them, or run `{budget.runnable_command('okf migrate')}`."
        )
    if state.broken:
        yield (
            f"{text.plural(len(state.broken), 'record')} cannot be read: see `{budget.runnable_command('okf status')}`."
        )


def _handoff(
    project: Project, tree: Tree, state: State, working: Comparison | None
) -> tuple[JournalState | None, bool]:
    """This branch's journal, whoever wrote it; else the newest that is open or leaves a next step."""
    if working:
        tenant = identity.current(project.git, pin_now=False)[0].id
        if path := branch_journal.find_current(project, tree, state, tenant, lambda: working):
            title = pages.read(path, tree.read(path) or b"", "0.2", "").title if path not in state.streams else None
            return state.streams.get(path) or JournalState(
                "", 0, "", path, "", tenant, "", title, "draft", "", False, None, None, None
            ), True
        for record in branch_journal.added_on_branch(project, tree):
            if record.journal in state.streams:
                return state.streams[record.journal], True
    return next((stream for stream in state.newest_streams if stream.is_open or stream.next), state.active), False


def _handoff_lines(project: Project, stream: JournalState) -> Iterator[Line]:
    if stream.next:
        yield budget.make_line("- Next step: ", stream.next)
    if stream.summary:
        yield budget.make_line(f"- Last change ({stream.at[:10]}): ", stream.summary)
    link = budget.make_link(stream.title or stream.topic, project.paths.to_project(stream.journal))
    state = "not published yet" if not stream.record else "open" if stream.is_open else "closed"
    yield Line(f"- Journal ({state}): {link}\n")
