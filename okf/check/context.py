"""What a rule is given: a bundle in some tree. It does not say which mode is running."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from okf.bundle import documents
from okf.bundle.links import is_hidden
from okf.check.summaries import SEPARATOR, DocumentChecks, Reference, Summary
from okf.check.summary_cache import SummaryCache
from okf.git import diff
from okf.git.diff import Comparison, Delta
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout
from okf.project.model import Project
from okf.project.paths import PAGES, Role
from okf.records import store
from okf.records.fold import State
from okf.records.record import Record
from okf.trees import Tree
from okf.util import clock, globs
from okf.util.text import nfc
from okf.views import header


class Scope(NamedTuple):
    """The paths that findings are wanted for. None means all of them."""

    documents: Collection[BundlePath] | None = None
    records: Collection[BundlePath] | None = None


@dataclass(frozen=True)
class CheckContext:
    """Paths are relative to the bundle. `target` is the tree that this one would be merged into."""

    project: Project
    tree: Tree
    scope: Scope
    document_checks: DocumentChecks
    target: Tree | None = None
    ignored: tuple[str, ...] = ()
    # The team's own schemas, by concept type.
    schemas: Mapping[str, bytes] = field(default_factory=dict)
    # The records that only the target has.
    arriving: Sequence[BundlePath] = ()
    target_commit: str | None = None
    _anchors: dict[str, frozenset[str]] = field(default_factory=dict, init=False)

    @cached_property
    def version(self) -> str:
        return documents.version_of(self.tree)

    @cached_property
    def documents(self) -> dict[BundlePath, Summary]:
        """The Markdown files in scope that the format rules read."""
        wanted = self.scope.documents
        pages = (path for path in wanted or () if path.endswith(".md") and self.tree.has(path))
        paths = self.pages if wanted is None else list(filter(self.is_linted, pages))
        if not paths:
            return {}
        found, now = self._summaries.get(paths), clock.format_utc(clock.now())
        doubtful = self._doubtful({target for summary in found.values() for target in summary.targets})
        # A brief summary cannot give a finding, so a file that may have one is read again for its positions.
        unsure = [
            path
            for path, summary in found.items()
            if (doubtful and not doubtful.isdisjoint(summary.targets))
            or (summary.stale_after and summary.stale_after <= now)
        ]
        found |= self._summaries.get(unsure, exact=True)
        if wanted is None:
            self._summaries.save(paths)
        return found

    def _doubtful(self, targets: set[str]) -> set[str]:
        """Those that do not plainly lead somewhere."""
        doubtful = set()
        for target in targets.difference(self._summaries.known):
            path, fragment, from_root, *_ = *target.split(SEPARATOR), "", ""
            if (
                target.count(SEPARATOR) > 2
                or not (self.exists(path) or (from_root and self.version < "0.3" and self.exists(from_root)))
                or (fragment and (summary := self.summary_of(path)) and fragment not in (summary.anchors or ()))
            ):
                doubtful.add(target)
        return doubtful

    @cached_property
    def _summaries(self) -> SummaryCache:
        return SummaryCache(self.tree, self.project.cache, self.version, self.document_checks)

    @cached_property
    def pages(self) -> list[BundlePath]:
        """Every Markdown file that the format rules read."""
        return [path for path in self.tree.paths() if self.is_linted(path)]

    @property
    def disabled_rules(self) -> frozenset[str]:
        """The rules that are off, so that no work is done for them."""
        return self.document_checks.disabled

    def summary_of(self, path: str) -> Summary | None:
        """Of any Markdown file that the format rules read, in scope or not."""
        known = self._summaries.known
        if path in known:
            return known[path]
        stored = self.stored_as(path)
        if stored in known:
            return known[stored]
        return self._summaries.get([stored])[stored] if stored and self.is_linted(stored) else None

    def summaries_of_all(self) -> dict[BundlePath, Summary]:
        """For the few checks that depend on every file, in scope or not."""
        found = self._summaries.get(self.pages)
        self._summaries.save(self.pages)
        return found

    def anchors_of(self, path: str) -> frozenset[str]:
        if path not in self._anchors:
            summary = self.summary_of(path)
            self._anchors[path] = frozenset(summary.anchors or ()) if summary else frozenset()
        return self._anchors[path]

    def destination(self, reference: Reference) -> str | None:
        """Where a link or a path field leads, if anywhere."""
        if self.exists(reference.path):
            return reference.path
        from_root = reference.from_root if self.version < "0.3" else None
        return from_root if from_root and self.exists(from_root) else None

    @cached_property
    def by_folded_name(self) -> dict[str, list[str]]:
        """The bundle's own files and folders, under the one name that a case-insensitive disk gives each."""
        immutable = layout.IMMUTABLE if self.project.config.contract else ()
        names: set[str] = {path for path in self.tree.paths() if not path.startswith(immutable) and not is_hidden(path)}
        folders = {path.rpartition("/")[0] for path in names}
        while folders := folders - names - {""}:
            names |= folders
            folders = {folder.rpartition("/")[0] for folder in folders}
        found: dict[str, list[str]] = {}
        for name in names:
            found.setdefault(nfc(name).casefold(), []).append(name)
        return found

    def is_linted(self, path: BundlePath) -> bool:
        paths = self.project.paths
        role = paths.bundle_role(path) if path.endswith(".md") else None
        if role not in PAGES and role is not Role.VIEW:
            return False
        if self.project.config.exclude and self.is_excluded(paths.to_project(path)):
            return False
        if role is Role.VIEW:
            return (
                header.view_origin(path, header.decode_view(self.tree.read(path) or b""))
                is not header.ViewOrigin.GENERATED
            )
        return not diff.is_ignored(self.ignored, path)

    def is_excluded(self, path: str) -> bool:
        """`path` is relative to the project."""
        return globs.matcher(self.project.config.exclude)(path)

    def stored_as(self, path: str) -> BundlePath | None:
        """The file that `path` means, however its accents are encoded."""
        if self.tree.has(path):
            return BundlePath(path)
        return None if path.isascii() else self._by_composed_name.get(path)

    def exists(self, path: str) -> bool:
        """Whether a link to `path` leads anywhere. A place that cannot be seen from here is taken to exist."""
        if not path.startswith("..") and self.stored_as(path):
            return True
        if self.project.config.contract and layout.is_generated_place(path):
            return True
        return self.tree.exists(path) is not False

    @cached_property
    def state(self) -> State:
        return store.fold_records(self.project, self.tree)

    @cached_property
    def merged_state(self) -> State:
        """The state once the target's records have arrived too."""
        arriving = store.read(self.target, self.arriving) if self.target and self.arriving else None
        return store.fold_records(self.project, self.tree, also=arriving) if arriving else self.state

    @cached_property
    def records(self) -> list[Record]:
        """The readable, unretracted records in scope."""
        wanted = self.scope.records
        return self.standing(None if wanted is None else [path for path in wanted if layout.is_record(path)])

    def standing(self, paths: Collection[BundlePath] | None) -> list[Record]:
        found = store.read_valid(self.tree, None if paths is None else [path for path in paths if self.tree.has(path)])
        return [record for record in found if record.id not in self.state.retracted]

    def in_record_scope(self, path: str) -> bool:
        return self.scope.records is None or path in self.scope.records

    @cached_property
    def _by_composed_name(self) -> dict[str, BundlePath]:
        return {nfc(path): path for path in self.tree.paths() if not path.isascii()}


class Parent(NamedTuple):
    """A tree that the change started from, and how the bundle differs from it."""

    commit: str
    tree: Tree
    deltas: Mapping[BundlePath, Delta]


@dataclass(frozen=True)
class Diff:
    """`in_project` and `in_bundle` hold the change's own paths, relative to each: not what a merge brought in."""

    in_project: Mapping[ProjectPath, Delta]
    in_bundle: Mapping[BundlePath, Delta]
    parents: Sequence[Parent]
    comparison: Comparison
    # Whether what was wrong before it is to be reported too.
    wants_all: bool

    def contents(self, project: Project, paths: Sequence[ProjectPath]) -> Iterator[bytes]:
        """Of changed files, by their path in the project. Read nothing else from Git until it is exhausted."""
        if self.comparison.on_disk:
            return project.whole_disk().read_each(paths)
        found = project.git.objects.each([self.in_project[path].new or "" for path in paths]) if paths else ()
        return (entry.data if entry else b"" for entry in found)

    @cached_property
    def added_records(self) -> list[BundlePath]:
        deltas = self.in_bundle.items()
        return sorted(path for path, delta in deltas if delta.old is None and delta.is_file and layout.is_record(path))

    @cached_property
    def touched(self) -> set[BundlePath]:
        """The bundle's paths that differ from any parent."""
        return {path for parent in self.parents for path in parent.deltas}
