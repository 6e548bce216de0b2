"""Results that are expensive to work out, kept as JSON under the Git directory. Deleting them loses nothing."""

import json
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from okf.util import files
from okf.version import VERSION


@dataclass(frozen=True)
class Cache:
    """Each name holds one value, which is what bounds it. With no folder, or a read-only one, nothing is kept."""

    folder: Path | None
    scratch: Path | None = None

    def load(self, name: str, settings: object) -> Any:
        """None unless the value is intact, and this same okf saved it under these same settings."""
        try:
            header, _, body = (self.folder / name).read_bytes().partition(b"\n") if self.folder else (b"", b"", b"")
        except OSError:
            return None
        return json.loads(body) if header == _header(body, settings) else None

    def save(self, name: str, settings: object, value: object) -> None:
        if self.folder:
            body = json.dumps(value, separators=(",", ":"), check_circular=False).encode()
            with suppress(OSError):
                files.write(self.folder / name, _header(body, settings) + b"\n" + body, self.scratch, flush=False)

    def clear(self) -> None:
        for file in self.folder.glob("*.*") if self.folder else ():
            file.unlink(missing_ok=True)


def _header(body: bytes, settings: object) -> bytes:
    return json.dumps([VERSION, build(), settings, zlib.crc32(body)]).encode()


@cache
def build() -> int:
    """Two installations from Git can have one version number and different code."""
    package = os.path.dirname(__file__)
    folders = (
        package,
        *(os.path.join(package, name) for name in ("bundle", "ledger", "check", "check/rules", "knowledge", "recall")),
    )
    sources = (entry for folder in folders for entry in os.scandir(folder) if entry.name.endswith(".py"))
    return zlib.crc32(repr(sorted((entry.name, entry.stat().st_mtime_ns) for entry in sources)).encode())
