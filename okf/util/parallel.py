"""Process a long list in batches, report the progress, and share the work among forked processes where that pays."""

import marshal
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple, TypeVar

T = TypeVar("T")

# Called with a label, the number of items done and the total. The command line sets it on a terminal.
on_progress: Callable[[str, int, int], None] | None = None
# With fewer items than this, the work is done before another process could be of help.
FORK_FROM = 1000
_BATCH_SIZE = 250
_MAX_PROCESSES = 8
_SIGKILL = 9


class _Child(NamedTuple):
    pid: int
    # Carries the child's results, in `marshal` format.
    pipe: BinaryIO


def batches(label: str, items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Yield `items` in slices, and report progress under `label` after each."""
    for start in range(0, len(items), _BATCH_SIZE):
        yield items[start : start + _BATCH_SIZE]
        if on_progress:
            on_progress(label, min(start + _BATCH_SIZE, len(items)), len(items))


def map_batches(label: str, work: Callable[[Sequence[T]], list[Any]], items: Sequence[T]) -> list[Any]:
    """Call `work` on each batch of `items`, and return its results, one for each item, in order.

    The results may come from another process, so they must be plain values that `marshal` can carry.
    """
    if not items:
        return []
    processes = _processes() if len(items) >= FORK_FROM else 1
    # Dealt out in turn, because neighbours are alike: one folder may hold all the large files.
    own_share, *other_shares = [items[first::processes] for first in range(processes)]
    children = [_fork(work, share) for share in other_shares]

    def work_here(share: Sequence[T]) -> list[Any]:
        return [result for batch in batches(label, share) for result in work(batch)]

    try:
        results: list[Any] = [None] * len(items)
        results[::processes] = work_here(own_share)
        for first, (share, child) in enumerate(zip(other_shares, children, strict=True), 1):
            answer = child.pipe.read() if child else b""
            try:
                results[first::processes] = marshal.loads(answer)
            except (EOFError, ValueError):
                # The child died or failed. Doing its share here either works or raises the real error.
                results[first::processes] = work_here(share)
        return results
    finally:
        for child in filter(None, children):
            child.pipe.close()
            os.kill(child.pid, _SIGKILL)
            os.waitpid(child.pid, 0)


def _processes() -> int:
    """Return how many processes can share the work, counting this one."""
    # Forking is unsafe beside other threads, and on macOS. Starting a fresh interpreter would cost what it saves.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES)


def _fork(work: Callable[[Sequence[T]], list[Any]], share: Sequence[T]) -> _Child | None:
    """Start a child process that works through `share`. Return None if the system cannot fork."""
    if sys.platform != "linux":
        return None
    read_end, write_end = os.pipe()
    try:
        pid = os.fork()
    except OSError:
        os.close(read_end)
        os.close(write_end)
        return None
    if pid == 0:
        try:
            os.close(read_end)
            results = []
            # Not through `batches`, because only the parent reports progress.
            for start in range(0, len(share), _BATCH_SIZE):
                results += work(share[start : start + _BATCH_SIZE])
            with open(write_end, "wb") as pipe:
                pipe.write(marshal.dumps(results))
        finally:
            os._exit(0)
    os.close(write_end)
    return _Child(pid, open(read_end, "rb"))
