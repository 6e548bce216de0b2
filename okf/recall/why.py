"""`why`: the updates that touched a file or folder, and the concepts that cite or watch it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from okf import limits
from okf.concepts import numbers
from okf.git import history
from okf.project import layout
from okf.project.model import Project
from okf.recall import stale_notes
from okf.search import database, engine, indexing
from okf.search.database import Database
from okf.search.indexing import HERE
from okf.search.pages import IndexEntry
from okf.util import clock, globs, text

_FOREVER = "9999"


class RecordRef(NamedTuple):
    """A record's place in time and in the index. A file can have thousands, and few are ever shown."""

    at: str
    seq: int
    number: int


def why(project: Project, typed: str, *, limit: int | None = None) -> dict[str, Any]:
    """Newest first; what has no date comes last. `limit` bounds the updates alone."""
    place = project.paths.resolve_as_shell(typed, Path.cwd())
    former = _former_names(project, place)
    files = project.known_files()
    names = [(project.paths.project_in_repo + name).rstrip("/") for name in (place, *former)]
    has_records = project.repository and project.config.contract
    commits = (
        history.commits_touching(project.git, names, project.paths.bundle_to_repo(layout.UPDATES))
        if has_records
        else []
    )

    marked = stale_notes.marker(project)

    def find(index: Database) -> dict[str, Any]:
        found: dict[str, tuple[IndexEntry, str, str]] = {}
        updates: dict[RecordRef, str] = {}
        for name, until in (*former.items(), (place, _FOREVER)):
            found |= {
                page.name: (page, relation, name) for page, relation in related_entries(index, project, name, files)
            }
            # After a rename, an update that names the old path is about some other file.
            touched_it = (*records_touching(index, name), *_committed(index, project, commits, name))
            updates |= {update: name for update in touched_it if update.at <= until}
        newest = sorted(updates, reverse=True)[:limit]
        touched = ((database.entry_by_number(index, update.number)[1], "touched", updates[update]) for update in newest)
        results = [
            {
                **engine.hit_to_json(
                    marked(page), engine.successor_of(index, HERE, page), [name.rpartition("/")[2].lower()]
                ),
                "relation": relation,
                "former_name": None if name == place else name,
            }
            for page, relation, name in sorted((*found.values(), *touched), key=lambda e: e[0].newness, reverse=True)
        ]
        return {"results": results, "omitted": len(updates) - len(newest)}

    about = {"path": place or ".", "exists": (project.root / place).exists(), "former_names": list(former)}
    return {**about, **indexing.with_index(project, find)}


def related_entries(
    index: Database, project: Project, place: str, files: Sequence[str]
) -> Iterator[tuple[IndexEntry, str]]:
    """Each page with how it relates to `place`: it watches it, cites it, or is cited in it.

    `files` are those of the project.
    """
    inside = [path for path in files if history.is_within(path, place)] or [place]
    watchers = database.entries_where(index, "project = ? AND watches", HERE)
    watching = [page for page in watchers if any(map(globs.matcher(tuple(page.watches)), inside))]
    yield from ((page, "watches") for page in watching)
    content = (project.whole_disk().read(place) or b"").decode(errors="replace")
    for number in dict(numbers.find_citations(content)):
        cited = database.entries_where(index, "kind = 'concept' AND id = ?", number.casefold())
        yield from ((page, "cited in") for page in cited if page not in watching and page.path != place)
    mentioning, values = _mentioning(place, _short_names(place, files))
    for page in database.entries_where(index, f"kind != 'record' AND {mentioning}", *values):
        if page not in watching:
            yield page, "cites"


def records_touching(index: Database, place: str) -> list[RecordRef]:
    mentioning, values = _mentioning(place, [])
    rows = index.execute(f"SELECT at, seq, number FROM entries WHERE kind = 'record' AND {mentioning}", values)
    return list(map(RecordRef._make, rows))


def _mentioning(place: str, short_names: Sequence[str]) -> tuple[str, list[str]]:
    """A condition on `entries`, and its values."""
    condition = f"""number IN (SELECT number FROM mentions WHERE path = ? OR (path > ? AND path < ?)
        OR (path IN ({", ".join("?" * len(short_names))}) AND NOT exact))"""
    below = (f"{place}/", f"{place}0") if place else ("", "\U0010ffff")
    return condition, [place, *below, *short_names]


def _short_names(place: str, files: Sequence[str]) -> list[str]:
    """The endings of a path that can mean no other file, such as `login.py` where there is only one."""
    parts = place.split("/")
    endings = ["/".join(parts[start:]) for start in range(1, len(parts))]
    namesakes = (path for path in files if path.endswith(parts[-1]) and path != place)
    taken = {ending for path in namesakes for ending in endings if f"/{path}".endswith(f"/{ending}")}
    return [ending for ending in endings if ending not in taken and ("." in ending or "/" in ending)]


def _former_names(project: Project, place: str) -> dict[str, str]:
    """Each with the time at which it ceased to be the name."""
    found = (
        history.renames_leading_to(project.git, project.paths.project_in_repo + place)
        if project.repository and place
        else []
    )
    return {
        text.escape_surrogates(rename.old[len(project.paths.project_in_repo) :]): _FOREVER
        if rename.time is None
        else clock.format_utc(datetime.fromtimestamp(rename.time, UTC))
        for rename in found
        if rename.old.startswith(project.paths.project_in_repo)
    }


def _committed(
    index: Database, project: Project, commits: Sequence[Mapping[str, str]], place: str
) -> Iterator[RecordRef]:
    """Records that share a commit with `place`. Of several in a commit, only those whose own list may lack it."""
    from_top, updates = (
        (project.paths.project_in_repo + place).rstrip("/"),
        project.paths.bundle_to_repo(layout.UPDATES),
    )
    for commit in (commit for commit in commits if any(history.is_within(path, from_top) for path in commit)):
        added = (path for path, status in commit.items() if status == "A" and path.startswith(updates))
        keys = (text.escape_surrogates(path[len(project.paths.project_in_repo) :]) for path in added)
        statement = "SELECT number FROM entries WHERE project = ? AND key = ?"
        found = [number for key in keys for (number,) in index.execute(statement, (HERE, key))]
        for number in found:
            page = database.entry_by_number(index, number)[1]
            if len(found) == 1 or len(page.links) in (0, limits.FILES_PER_RECORD):
                yield RecordRef(page.at, page.seq, number)
