"""Reads any number of Git objects through one `git cat-file` process."""

import subprocess
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from okf import limits
from okf.errors import OkfError

# No system's pipe is smaller, so a request of this size is written without waiting for the reader.
_PIPE_BYTES = 4096


class GitObject(NamedTuple):
    id: str
    kind: str
    # Cut off one byte past the size limit, which is enough for a reader to refuse it.
    data: bytes


class ObjectReader:
    def __init__(self, top: Path, environment: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        command = ["git", "cat-file", "--batch"]
        process = subprocess.Popen(
            command, cwd=top, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        assert process.stdin and process.stdout
        self._requests, self._answers = process.stdin, process.stdout
        self._unread: Iterator[GitObject | None] = iter(())
        weakref.finalize(self, _stop, process)

    def get(self, name: str) -> GitObject | None:
        return next(self.each([name]))

    def data_of(self, name: str) -> bytes | None:
        found = self.get(name)
        return found.data if found else None

    def id_of(self, name: str) -> str | None:
        found = self.get(name)
        return found.id if found else None

    def each(self, names: Sequence[str], limit: int = limits.FILE_BYTES) -> Iterator[GitObject | None]:
        """The objects in order, None for a name that has none. Finish with one batch before asking for the next."""
        for _ in self._unread:
            pass
        # A line break would be read as two requests, and no name with one is worth looking up.
        lines = (f"{name}\n" if "\n" not in name and "\0" not in name else "\n" for name in names)
        request = "".join(lines).encode(errors="surrogateescape")
        sender = None
        if len(request) <= _PIPE_BYTES:
            _send(self._requests, request)
        else:
            sender = threading.Thread(target=_send, args=(self._requests, request), daemon=True)
            sender.start()
        self._unread = self._receive_all(len(names), sender, limit)
        return self._unread

    def _receive_all(self, count: int, sender: threading.Thread | None, limit: int) -> Iterator[GitObject | None]:
        for remaining in range(count, 0, -1):
            if remaining == 1 and sender:
                sender.join()
            yield self._receive(limit)

    def _receive(self, limit: int) -> GitObject | None:
        header = self._answers.readline()
        if not header:
            raise OkfError("git cat-file stopped before it answered", "Check the revision's name, or run `git fsck`.")
        if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
            return None
        object_id, kind, size = header.decode().split()
        if int(size) <= limit and len(data := self._answers.read(int(size) + 1)) > int(size):
            return GitObject(object_id, kind, data[:-1])
        data = self._answers.read(min(int(size), limit + 1))
        remaining = int(size) - len(data) + 1
        while remaining and (skipped := self._answers.read(min(remaining, 1 << 20))):
            remaining -= len(skipped)
        if remaining:
            raise OkfError(f"Git could not read the object {object_id}", "Run `git fsck`.")
        return GitObject(object_id, kind, data)


def _send(pipe: IO[bytes], request: bytes) -> None:
    with suppress(OSError, ValueError):  # The reader reports a process that has gone.
        pipe.write(request)
        pipe.flush()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            if pipe:
                pipe.close()
