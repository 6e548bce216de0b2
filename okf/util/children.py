"""End child processes when nothing needs them any more, and at the latest when okf exits."""

import os
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

# By process id, so that a forked worker never ends the children that it merely inherited.
_running: dict[int, set["Popen[bytes]"]] = {}


def tie(process: "Popen[bytes]", owner: object) -> None:
    """End `process` once `owner` is garbage, or `end_all` is called."""
    _running.setdefault(os.getpid(), set()).add(process)
    weakref.finalize(owner, _end, process)


def end_all() -> None:
    """End every child that is still running. A program that leaves through `os._exit` runs no finalizers."""
    for process in list(_running.get(os.getpid(), ())):
        _end(process)


def _end(process: "Popen[bytes]") -> None:
    own = _running.get(os.getpid(), set())
    if process not in own:
        return
    own.discard(process)
    # Not `kill`: when it is asked to stop, Git removes any lock file that it holds.
    process.terminate()
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        with suppress(OSError):
            pipe.close()
    process.wait()
