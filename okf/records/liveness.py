"""Decide which versions of one item are live, that is, neither replaced nor retracted.

Each record that changes an item adds a version, which links to the versions that it replaces. The rules:

- A version is replaced if a chain of links leads to it from an unretracted version. The chain may pass through
  retracted versions. So retracting the newest version brings back the one before, and retracting an older one does not.
- Versions whose links form a cycle do not replace each other. They are live or replaced together.
- ClineFlow's records have no `supersedes`. Such a version links to the earlier ones like it in its own stream.

Here a version goes by its number, which is its position in the item's history.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from okf.project.layout import SECTIONS
from okf.records.record import ItemChange, Record

# Every version of one item, oldest first.
History = list[tuple[Record, ItemChange]]
# For each version, the numbers of the versions that it links to.
Links = list[list[int]]


class Liveness(NamedTuple):
    # The number and the section of each live version, oldest first.
    live: list[tuple[int, str]]
    # Whether a live version is part of a cycle.
    cyclic: bool
    # False when every link is known to lead to a version, which spares the fold a search for missing records.
    may_dangle: bool


def find_live_versions(history: History, retracted: frozenset[str]) -> Liveness:
    """Apply the rules to one item. `retracted` holds the ids of all retracted records."""
    if outcome := _replay_ordinary_history(history, retracted):
        return outcome
    links = _explicit_links(history)
    _add_stream_links(history, links)
    is_retracted = [record.id in retracted for record, _ in history]
    replaced = [False] * len(history)
    live: list[int] = []
    cyclic = False
    for component in _components(links):
        is_replaced = any(replaced[number] for number in component)
        unretracted = [number for number in component if not is_retracted[number]]
        if unretracted and not is_replaced:
            live += unretracted
            cyclic = cyclic or len(component) > 1
        if unretracted or is_replaced:
            for number in component:
                for target in links[number]:
                    replaced[target] = True
    sections = [(number, _find_section(history, links, number)) for number in sorted(live)]
    return Liveness(sections, cyclic=cyclic, may_dangle=True)


def replaced_ids(record: Record, change: ItemChange) -> tuple[str, ...]:
    """Return the ids of the records that a version explicitly links to."""
    return (change.supersedes or ()) + record.replaces


def _replay_ordinary_history(history: History, retracted: frozenset[str]) -> Liveness | None:
    """Find the live versions in one pass, or return None if the history is not ordinary.

    In an ordinary history nothing is retracted, and each version names its section and supersedes only live versions.
    """
    live: dict[str, tuple[int, str]] = {}
    for number, (record, change) in enumerate(history):
        if change.supersedes is None or change.section is None or record.replaces or record.id in retracted:
            return None
        for record_id in change.supersedes:
            if live.pop(record_id, None) is None:
                return None
        live[record.id] = number, change.section
    return Liveness(list(live.values()), cyclic=False, may_dangle=False)


def _explicit_links(history: History) -> Links:
    numbers = {record.id: number for number, (record, _) in enumerate(history)}
    return [
        [numbers[target] for target in replaced_ids(record, change) if target in numbers and target != record.id]
        for record, change in history
    ]


def _add_stream_links(history: History, links: Links) -> None:
    """Link each version from ClineFlow to the earlier ones in its stream, unless that would close a cycle."""
    streams: dict[str, list[int]] = {}
    for number, (record, change) in enumerate(history):
        if change.supersedes is None:
            streams.setdefault(record.stream, []).append(number)
    if not streams:
        return
    times = [record.at for record, _ in history]
    has_forward_link = any(times[target] > times[source] for source, targets in enumerate(links) for target in targets)
    if has_forward_link:
        for number in sorted(number for members in streams.values() for number in members):
            record, _ = history[number]
            earlier = [other for other in streams[record.stream] if times[other] < times[number]]
            _link_without_cycles(number, earlier, links)
        return
    # No new link can close a cycle. Linking to the previous moment is enough, since that leads on to all the rest.
    for members in streams.values():
        previous: list[int] = []
        for _, moment in groupby(members, key=times.__getitem__):
            same_time = list(moment)
            for number in same_time:
                links[number] += previous
            previous = same_time


def _link_without_cycles(number: int, earlier: list[int], links: Links) -> None:
    """Link a version to each of `earlier`, except those that lead back to it or that a new link already reaches."""
    skipped = set(_walk([number], _reverse(links), set()))
    for other in reversed(earlier):
        if other not in skipped:
            links[number].append(other)
            _walk([other], links, skipped)


def _components(links: Links) -> Iterator[list[int]]:
    """Yield each cycle and each lone version, before everything that it links to (Kosaraju's algorithm)."""
    if all(target < source for source, targets in enumerate(links) for target in targets):
        yield from ([number] for number in reversed(range(len(links))))
        return
    backwards = _reverse(links)
    assigned: set[int] = set()
    for number in reversed(_walk(range(len(links)), links, set())):
        if component := _walk([number], backwards, assigned):
            yield component


def _walk(starts: Iterable[int], links: Links, seen: set[int]) -> list[int]:
    """Return the unseen versions that `starts` lead to, each after its own targets, and add them to `seen`.

    The search is depth first but not recursive, because a history can be any length.
    """
    finished = []
    # The bottom entry is no version: its targets are the starts.
    stack = [(-1, iter(starts))]
    while stack:
        number, targets = stack[-1]
        target = next((target for target in targets if target not in seen), None)
        if target is None:
            stack.pop()
            finished.append(number)
        else:
            seen.add(target)
            stack.append((target, iter(links[target])))
    return finished[:-1]


def _reverse(links: Links) -> Links:
    backwards: Links = [[] for _ in links]
    for source, targets in enumerate(links):
        for target in targets:
            backwards[target].append(source)
    return backwards


def _find_section(history: History, links: Links, number: int) -> str:
    """Return a version's section.

    A version that names none inherits from the newest version that it replaces. The last resort is the ledger's
    first section.
    """
    visited = set()
    _, change = history[number]
    while change.section is None and links[number] and number not in visited:
        visited.add(number)
        number = max(links[number])
        _, change = history[number]
    return change.section or SECTIONS[change.ledger][0]
