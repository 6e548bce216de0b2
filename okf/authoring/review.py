"""The decisions, pitfalls and feature notes of a project: listing them, finding one, and what needs a second look."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from okf.bundle import links
from okf.concepts import kinds, numbers
from okf.concepts.kinds import Kind
from okf.drift import feature_notes
from okf.git import queries
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.search import pages
from okf.search.lookup import list_concepts
from okf.search.pages import IndexEntry
from okf.util import clock, text

# One that nothing has cited in this time may not be worth keeping.
UNCITED_AFTER = timedelta(days=180)


class Citation(NamedTuple):
    """`path` is relative to the project."""

    path: str
    line: int


def list_rows(project: Project, kind: Kind, *, deprecated_too: bool) -> list[dict[str, Any]]:
    found = list_concepts(project, kind)
    cited = find_citations(project, kind.prefix) if kind.prefix and found else {}
    surveyed = (
        {project.paths.to_project(s.note.path): s for s in feature_notes.check_all(project)}
        if kind is kinds.FEATURE
        else {}
    )
    by_path, now, rows = {page.path: page for page in found}, clock.format_utc(clock.now()), []
    for page in (page for page in found if deprecated_too or page.status != "deprecated"):
        successor = next((by_path[path].id for path in page.successors if path in by_path), None)
        row: dict[str, Any] = {
            "id": page.id,
            "title": page.title,
            "status": page.status or "stable",
            "path": page.path,
            "marks": pages.marks(page, now),
            "superseded_by": successor,
        }
        if kind.prefix:
            row["citations"] = sum(citation.path != page.path for citation in cited.get(page.id, ()))
        elif kind is kinds.INSIGHT:
            row |= {key: page.own_keys.get(f"x-okf-{key}") for key in ("category", "significance")}
        elif kind is kinds.FEATURE:
            at, changed = surveyed[page.path][1:] if page.path in surveyed else (None, [])
            row |= {"watches": page.watches, "confirmed_at": at, "stale": bool(changed), "changed": changed}
        rows.append(row)
    return rows


def find_citations(project: Project, prefix: str) -> dict[str, list[Citation]]:
    """The lines that cite each number, outside listings and published files."""
    found = defaultdict(list)
    for path, line, source in find_lines(project, f"{prefix}-"):
        if path.rpartition("/")[2] not in links.RESERVED_NAMES:
            for number in {number for number, _ in numbers.find_citations(source)}:
                found[number].append(Citation(path, line))
    return found


def find_lines(project: Project, word: str) -> Iterator[tuple[str, int, str]]:
    """In the project's own files, leaving out what is immutable or generated."""
    prefix = project.paths.bundle_in_project
    ours = (*layout.IMMUTABLE, layout.DASHBOARD, *layout.FIXED_VIEWS, "topics/") if project.config.contract else ()
    if project.repository:
        yield from queries.grep(
            project.git,
            word,
            project.paths.project_in_repo,
            [project.paths.bundle_to_repo(BundlePath(path)) for path in ours],
        )
        return
    tree = project.whole_disk()
    for path in (path for path in tree.paths() if not path.startswith(tuple(prefix + path for path in ours))):
        lines = enumerate((tree.read(path) or b"").decode(errors="replace").split("\n"), 1)
        yield from ((path, number, line) for number, line in lines if word in line)


def find_doubtful(project: Project, kind: Kind) -> list[dict[str, Any]]:
    """Those that need a second look, each with the reasons."""
    found, cited, files = list_concepts(project, kind), find_citations(project, kind.prefix), project.known_files()
    names = {ending for path in files for ending in _endings(path)}
    report = []
    for page in found:
        citing = [c for c in cited.get(page.id, ()) if c.path != page.path and c.path not in page.successors]
        twins = [other for other in found if other.id == page.id and other is not page]
        reasons = [
            *(f"{other.path} has the same number" for other in twins),
            *_doubts(project, page, citing, files, names),
        ]
        report += [{"id": page.id, "title": page.title, "path": page.path, "reasons": reasons}] if reasons else []
    return report


def _doubts(
    project: Project, page: IndexEntry, citing: list[Citation], files: Sequence[str], names: set[str]
) -> Iterator[str]:
    now, prefix = clock.now(), project.paths.bundle_in_project
    if page.status == "deprecated":
        if places := [f"{c.path}:{c.line}" for c in citing if not layout.is_journal(c.path.removeprefix(prefix))]:
            yield f"it is deprecated, and still cited in {text.join_some(places)}"
        return
    marks = pages.marks(page, clock.format_utc(now))
    yield from (f"it is {'a draft' if mark == 'draft' else mark}" for mark in marks if mark in ("stale", "draft"))
    if pages.UNVERIFIED in marks and page.by and not page.by.startswith(("human:", "okf/", "process:okf-import")):
        yield f"{page.by} wrote it, and nobody has verified it"
    if page.trust != pages.UNVERIFIED and page.verified_at >= clock.format_utc(now - UNCITED_AFTER):
        return
    if not citing and page.at and page.at < clock.format_utc(now - UNCITED_AFTER):
        yield f"nothing cites it, and it has not changed since {page.at[:10]}"
    if project.repository:
        named = (
            name
            for name in page.files
            if "/" in name and "." in name.rpartition("/")[2][1:] and name.partition("/")[0] in names
        )
        unwatched = (
            pattern for pattern in page.watches if not any(map(feature_notes.watch_matcher(project, [pattern]), files))
        )
        if gone := [*(name for name in named if name not in names), *unwatched]:
            yield f"it names {text.join_some(gone)}, which the project does not have"


def _endings(path: str) -> Iterator[str]:
    """The path, each folder's name on the way, and each shorter way to write it."""
    parts = path.split("/")
    yield from parts
    yield from ("/".join(parts[start:]) for start in range(len(parts)))
