"""The fold's rules, one at a time."""

from itertools import permutations

from built_records import record

from okf.records import fold
from okf.records.record import ItemChange


def ours(statement, *supersedes, section="active_goals", removed=False):
    return ItemChange("goals", "x", statement, section, supersedes, removed)


def theirs(statement):
    return ItemChange("goals", "x", statement, None, None)


def live(*records):
    states = [fold.fold(order) for order in permutations(records)]
    assert all(state == states[0] for state in states)
    return list(states[0].live_records("goals:x"))


def test_a_link_decides_and_a_clock_does_not():
    assert live(record("a", ours("A"), second=9), record("b", ours("B", "a"), second=1)) == ["b"]
    assert live(record("a", ours("A"), second=1), record("b", ours("B"), second=9)) == ["a", "b"]


def test_revises_and_resolves_link_too():
    assert live(record("a", ours("A")), record("b", ours("B"), replaces=("a",))) == ["b"]


def test_the_last_statement_in_a_record_counts():
    assert fold.fold([record("a", ours("A"), ours("B"))]).current("goals:x").statement == "B"


def test_notes_never_conflict():
    notes = [record(name, ItemChange("last_session", "x", name)) for name in "ab"]
    assert fold.fold(notes).items == {}


def test_clineflow_changes_replace_strictly_earlier_ones_in_their_stream():
    first = record("a", theirs("A"), second=1)
    assert live(first, record("b", theirs("B"), second=2)) == ["b"]
    assert live(first, record("b", theirs("B"), second=1)) == ["a", "b"]
    assert live(first, record("b", theirs("B"), second=2, stream="other")) == ["a", "b"]
    assert live(record("a", ours("A"), second=1), record("b", theirs("B"), second=2)) == ["a", "b"]


def test_a_stream_link_that_would_close_a_cycle_is_not_made():
    records = [record("a", theirs("A"), second=1, replaces=("b",)), record("b", theirs("B"), second=2)]
    assert live(*records) == ["a"]
    assert not fold.fold(records).cyclic_items


def test_a_section_is_inherited_from_the_newest_version_linked_to():
    older, newer = (
        record("a", ours("A", section="priorities")),
        record("b", ours("B", section="blocked_goals"), second=1),
    )
    revision = record("c", theirs("C"), second=2, replaces=("a", "b"))
    assert (
        fold.fold([older, newer, revision, record("d", theirs("D"), second=3)]).current("goals:x").section
        == "blocked_goals"
    )
    assert fold.fold([revision]).current("goals:x").section == "active_goals"


def test_retraction_brings_back_the_version_before_and_paths_pass_through_it():
    chain = [record("a", ours("A")), record("b", ours("B", "a"), seq=1), record("r", retracts=("b",), seq=2)]
    assert live(*chain) == ["a"]
    assert live(*chain, record("c", ours("C", "b"), seq=3)) == ["c"]
    assert live(*chain, record("undo", retracts=("r",), seq=3)) == ["a"]
    assert [event.retracted for event in fold.fold(chain).events] == [False, True, False]


def test_members_of_a_cycle_do_not_hide_each_other():
    cycle = [record("a", ours("A", "b", "old")), record("b", ours("B", "a")), record("old", ours("Old"))]
    assert live(*cycle) == ["a", "b"]
    assert fold.fold(cycle).cyclic_items == ["goals:x"]
    assert live(*cycle, record("c", ours("C", "a"))) == ["c"]


def test_a_link_to_an_absent_record_hides_nothing_and_explains_the_conflict():
    state = fold.fold([record("a", ours("A")), record("c", ours("C", "b"), seq=2)])
    assert [list(version.absent) for version in state.conflicts["goals:x"]] == [[], ["b"]]


def test_what_counts_as_a_conflict():
    def conflict(first, second):
        return bool(fold.fold([record("a", first), record("b", second)]).conflicts)

    assert not conflict(ours("A"), ours("A"))
    assert not conflict(ours("A", removed=True), ours("B", removed=True, section="priorities"))
    assert conflict(ours("A"), ours("A", section="priorities"))
    assert conflict(ours("A"), ours("A", removed=True))


def test_a_long_history_with_a_backward_clock_needs_no_recursion():
    chain = [record(f"r{n}", ours(str(n), f"r{n - 1}"), second=3000 - n) for n in range(3000)]
    assert fold.fold(chain).current("goals:x").statement == "2999"
