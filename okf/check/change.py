"""What a rule about a change is given beside the bundle. It does not say which mode is running."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from okf.git.changes import Comparison, Delta
from okf.git.disk import DiskTree
from okf.git.trees import Tree
from okf.ledger import layout
from okf.project import Project


class Parent(NamedTuple):
    """A tree that the change started from, and how the bundle differs from it."""

    commit: str
    tree: Tree
    deltas: Mapping[str, Delta]


@dataclass(frozen=True)
class Change:
    """`in_project` and `in_bundle` hold the change's own paths, relative to each: not what a merge brought in."""

    in_project: Mapping[str, Delta]
    in_bundle: Mapping[str, Delta]
    parents: Sequence[Parent]
    comparison: Comparison
    # Whether what was wrong before it is to be reported too.
    wants_all: bool

    def contents(self, project: Project, paths: Sequence[str]) -> Iterator[bytes]:
        """Of changed files, by their path in the project. Read nothing else from Git until it is exhausted."""
        if self.comparison.on_disk:
            return DiskTree(project.root).read_each(paths)
        found = project.git.objects.each([self.in_project[path].new or "" for path in paths]) if paths else ()
        return (entry.data if entry else b"" for entry in found)

    @cached_property
    def added_records(self) -> list[str]:
        deltas = self.in_bundle.items()
        return sorted(path for path, delta in deltas if delta.old is None and delta.is_file and layout.is_record(path))

    @cached_property
    def touched(self) -> set[str]:
        """The bundle's paths that differ from any parent."""
        return {path for parent in self.parents for path in parent.deltas}
