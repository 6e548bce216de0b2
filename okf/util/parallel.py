"""Works through many files: on every core where that pays, and with progress for whoever wants to show it."""

import marshal
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO, TypeVar

T = TypeVar("T")

# Called with what is being done, how much of it is, and how much there is. The command line sets it on a terminal.
on_progress: Callable[[str, int, int], None] | None = None
# Fewer than this are done before another process could be of help.
FORK_FROM = 1000
_BATCH = 250
_MOST_PROCESSES = 8


def batches(label: str, items: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), _BATCH):
        yield items[start : start + _BATCH]
        if on_progress:
            on_progress(label, min(start + _BATCH, len(items)), len(items))


def map_batches(label: str, work: Callable[[Sequence[T]], list[Any]], items: Sequence[T]) -> list[Any]:
    """All the results of `work`, in order. They may come from another process, so they must be plain values."""
    processes = _processes() if len(items) >= FORK_FROM else 1
    size = -(-len(items) // processes) or 1
    own, *others = [items[start : start + size] for start in range(0, len(items), size)] or [items]
    children = [_fork(work, share) for share in others]
    try:
        results = [result for batch in batches(label, own) for result in work(batch)]
        for share, child in zip(others, children, strict=True):
            answer = child[1].read() if child else b""
            try:
                results += marshal.loads(answer)
            except (EOFError, ValueError):
                # It died or failed. Doing its share here either works or raises the real error.
                results += [result for batch in batches(label, share) for result in work(batch)]
        return results
    finally:
        for process, pipe in filter(None, children):
            pipe.close()
            os.kill(process, 9)
            os.waitpid(process, 0)


def _processes() -> int:
    # Forking is unsafe beside other threads, and on macOS. Starting a fresh interpreter would cost what it saves.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)


def _fork(work: Callable[[Sequence[T]], list[Any]], share: Sequence[T]) -> tuple[int, BinaryIO] | None:
    if sys.platform != "linux":
        return None
    reading, writing = os.pipe()
    try:
        process = os.fork()
    except OSError:
        process = -1
    if process == 0:
        try:
            os.close(reading)
            results = [
                result for start in range(0, len(share), _BATCH) for result in work(share[start : start + _BATCH])
            ]
            with open(writing, "wb") as pipe:
                pipe.write(marshal.dumps(results))
        finally:
            os._exit(0)
    os.close(writing)
    if process < 0:
        os.close(reading)
        return None
    return process, open(reading, "rb")
