"""Which versions of one item are live. Versions are numbered in display order, and links are lists of numbers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from okf.project.layout import SECTIONS
from okf.records.record import ItemChange, Record

Graph = list[list[int]]
Stated = tuple[Record, ItemChange]


class Liveness(NamedTuple):
    # The number and the section of each live version.
    live: list[tuple[int, str]]
    # Whether a live version is part of a cycle.
    cyclic: bool
    # Whether every link is known to lead to a version.
    is_whole: bool = False


def find_live_versions(versions: Sequence[Stated], retracted: frozenset[str]) -> Liveness:
    if outcome := _settled_simply(versions, retracted):
        return outcome
    links = _stated_links(versions)
    _add_stream_links(versions, links)
    standing = [record.id not in retracted for record, _ in versions]
    reached = [False] * len(versions)
    live: list[int] = []
    cyclic = False
    for group in _groups(links):
        hidden = any(reached[member] for member in group)
        alive = [member for member in group if standing[member]]
        if not hidden:
            live += alive
            cyclic = cyclic or (len(group) > 1 and bool(alive))
        if hidden or alive:
            for member in group:
                for target in links[member]:
                    reached[target] = True
    return Liveness([(number, _section(versions, links, number)) for number in sorted(live)], cyclic)


def _settled_simply(versions: Sequence[Stated], retracted: frozenset[str]) -> Liveness | None:
    """The usual history: nothing is retracted, every link is stated, and each leads to a version that is live."""
    live: dict[str, tuple[int, str]] = {}
    for number, (record, change) in enumerate(versions):
        if change.supersedes is None or change.section is None or record.replaces or record.id in retracted:
            return None
        for name in change.supersedes:
            if live.pop(name, None) is None:
                return None
        live[record.id] = number, change.section
    return Liveness(list(live.values()), cyclic=False, is_whole=True)


def replaced_ids(record: Record, change: ItemChange) -> tuple[str, ...]:
    return (change.supersedes or ()) + record.replaces


def _stated_links(versions: Sequence[Stated]) -> Graph:
    numbers = {record.id: number for number, (record, _) in enumerate(versions)}
    return [
        [numbers[name] for name in replaced_ids(record, change) if name in numbers and name != record.id]
        for record, change in versions
    ]


def _add_stream_links(versions: Sequence[Stated], links: Graph) -> None:
    """A change from ClineFlow also replaces its stream's earlier ones, unless that would close a cycle."""
    streams: dict[str, list[int]] = {}
    for number, (record, change) in enumerate(versions):
        if change.supersedes is None:
            streams.setdefault(record.stream, []).append(number)
    if not streams:
        return
    times = [record.at for record, _ in versions]
    if any(times[target] > times[source] for source, targets in enumerate(links) for target in targets):
        for number in sorted(number for members in streams.values() for number in members):
            earlier = [other for other in streams[versions[number][0].stream] if times[other] < times[number]]
            _link_without_cycles(number, earlier, links)
        return
    # No link leads forward in time, so none of these can close a cycle, and the moment before reaches all the rest.
    for members in streams.values():
        before: list[int] = []
        for _, moment in groupby(members, key=times.__getitem__):
            same_time = list(moment)
            for number in same_time:
                links[number] += before
            before = same_time


def _link_without_cycles(number: int, earlier: list[int], links: Graph) -> None:
    covered = set(_walk([number], _reversed(links), set()))
    for other in reversed(earlier):
        if other not in covered:
            links[number].append(other)
            for _ in _walk([other], links, covered):
                pass


def _groups(links: Graph) -> Iterator[list[int]]:
    """The cycles and lone versions, each one before all that it links to (Kosaraju's algorithm)."""
    if all(target < source for source, targets in enumerate(links) for target in targets):
        yield from ([number] for number in reversed(range(len(links))))
        return
    backwards, assigned = _reversed(links), set[int]()
    for number in reversed(list(_walk(range(len(links)), links, set()))):
        if group := list(_walk([number], backwards, assigned)):
            yield group


def _walk(starts: Iterable[int], links: Graph, seen: set[int]) -> Iterator[int]:
    """Depth first, each version after those it leads to. No recursion: a history can be any length."""
    stack = [(-1, iter(starts))]
    while stack:
        number, targets = stack[-1]
        target = next((target for target in targets if target not in seen), None)
        if target is not None:
            seen.add(target)
            stack.append((target, iter(links[target])))
        elif stack.pop() and stack:
            yield number


def _reversed(links: Graph) -> Graph:
    backwards: Graph = [[] for _ in links]
    for source, targets in enumerate(links):
        for target in targets:
            backwards[target].append(source)
    return backwards


def _section(versions: Sequence[Stated], links: Graph, number: int) -> str:
    visited = set()
    while versions[number][1].section is None and links[number] and number not in visited:
        visited.add(number)
        number = max(links[number])
    change = versions[number][1]
    return change.section or SECTIONS[change.ledger][0]
