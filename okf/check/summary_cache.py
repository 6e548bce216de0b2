"""The summaries of many files: from the cache where a file has not changed, else read on every core."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from okf.check import summaries
from okf.check.findings import Finding
from okf.check.ignores import Ignore
from okf.check.summaries import DocumentChecks, ReadFailure, Reference, Summary
from okf.errors import Position
from okf.path_types import BundlePath
from okf.trees import Tree
from okf.util import parallel
from okf.util.cache import Cache

# Reading this many files, or a tenth as many with the reference libraries, costs about as much as the cache does.
WORTH_CACHING = 50
_BRIEF = Summary._fields.index("is_exact")


@dataclass
class SummaryCache:
    tree: Tree
    cache: Cache
    version: str
    checks: DocumentChecks
    known: dict[str, Summary] = field(default_factory=dict)
    _ids: dict[str, str] = field(default_factory=dict)
    _work: int = 0

    def get(self, paths: Sequence[BundlePath], *, exact: bool = False) -> dict[BundlePath, Summary]:
        known = self.known
        missing: list[str] = [path for path in paths if path not in known or (exact and not known[path].is_exact)]
        if len(missing) * (10 if exact else 1) >= WORTH_CACHING:
            self._ids |= self.tree.ids([path for path in missing if path not in self._ids])
            stored, ids, unread = self._stored, self._ids, []
            for path in missing:
                entry = stored.get(path)
                if entry and entry[0] == ids[path] and (len(entry[1]) > _BRIEF or not exact):
                    known[path] = _unpacked(entry[1])
                else:
                    unread.append(path)
            missing = unread
        if missing:
            self._read(missing, exact)
        return {path: known[path] for path in paths}

    def save(self, every_path: Sequence[str]) -> None:
        """Keeps what was read, if that was much, and forgets the files that are gone."""
        if self._work >= WORTH_CACHING:
            stored = self._stored
            self.cache.save(self._name, self._settings, {path: stored[path] for path in every_path if path in stored})
            self._work = 0

    def _read(self, paths: list[str], exact: bool) -> None:
        def work(batch: Sequence[str]) -> list[Any]:
            files = dict(zip(batch, self.tree.read_each(batch), strict=True))
            found = summaries.summarize_all(files, self.version, self.checks, exact=exact)
            return [_packed(summary) for summary in found]

        for path, packed in zip(paths, parallel.map_batches("Checking files", work, paths), strict=True):
            self.known[path] = _unpacked(packed)
            if path in self._ids:
                self._stored[path] = self._ids[path], packed
                self._work += 10 if len(packed) > _BRIEF else 1

    @cached_property
    def _stored(self) -> dict[str, Sequence[Any]]:
        return self.cache.load(self._name, self._settings) or {}

    @property
    def _name(self) -> str:
        return f"pages-{self.tree.kind}.json"

    @property
    def _settings(self) -> object:
        return [self.version, sorted(self.checks.disabled)]


def _packed(summary: Summary) -> Sequence[Any]:
    return _plain(summary) if summary.is_exact else summary[:_BRIEF]


def _unpacked(packed: Sequence[Any]) -> Summary:
    summary = Summary(*packed)
    if not summary.is_exact:
        return summary
    return summary._replace(
        findings=[
            Finding._make([*finding[:7], [tuple(splice) for splice in finding[7]]]) for finding in summary.findings
        ],
        references=[
            Reference._make([*r[:3], Position(*r[3]), r[4] and tuple(r[4]), *r[5:]]) for r in summary.references
        ],
        stale_position=Position(*summary.stale_position),
        ignores=[Ignore(rules, lines, Position(*position)) for rules, lines, position in summary.ignores],
        error=summary.error and ReadFailure(*summary.error[:3], Position(*summary.error[3])),
    )


def _plain(value: Any) -> Any:
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
