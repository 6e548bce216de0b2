"""Test quickly whether an offset lies in any of many ranges of a text."""

from bisect import bisect_right
from collections.abc import Iterable


class Ranges:
    """A set of offsets, given as half-open ranges that may overlap."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        # Starts and ends take turns, so an offset is inside when an odd number of edges are at or before it.
        self._edges: list[int] = []
        for start, end in sorted(spans):
            if self._edges and start <= self._edges[-1]:
                self._edges[-1] = max(self._edges[-1], end)
            else:
                self._edges += start, end

    def __contains__(self, offset: int) -> bool:
        return bisect_right(self._edges, offset) % 2 == 1
