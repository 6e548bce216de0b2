"""The hub's one search index, which is brought up to date from the members' files whenever it is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from okf.bundle import documents
from okf.concepts import kinds
from okf.errors import Notice, OkfError
from okf.hub import ukb_entities
from okf.hub.members import FILE, Member, load, open_with_git, open_without_git, read_export
from okf.project import user_config
from okf.search import database, indexing, pages
from okf.search.database import Database
from okf.search.pages import IndexEntry
from okf.trees import DiskTree
from okf.util import text

T = TypeVar("T")


@dataclass(frozen=True)
class Hub:
    index: Database
    # By key: those that could be read just now, and what leads from each one's root to its bundle.
    members: dict[str, Member]
    prefixes: dict[str, str]
    notices: list[Notice]

    def id_of(self, key: str, page: IndexEntry) -> str:
        """`team:project/concept`, which is what `show` takes."""
        inner = page.id if page.kind == pages.RECORD else page.name.removeprefix(self.prefixes[key]).removesuffix(".md")
        return f"{key}/{inner}"

    def insights(self, key: str) -> list[IndexEntry]:
        condition = "project = ? AND type = ? AND status != 'deprecated' ORDER BY key"
        return database.entries_where(self.index, condition, key, kinds.INSIGHT.type.casefold())


def with_hub(members: Sequence[Member], work: Callable[[Hub], T]) -> T:
    """One that has moved, is gone or is broken is left out with a notice, and never stops the others."""

    def refreshed(index: Database) -> T:
        hub = Hub(index, {}, {}, [])
        for member in members:
            try:
                hub.prefixes[member.key] = _refresh(index, member)
                hub.members[member.key] = member
            except (OkfError, OSError) as error:
                fix = error.fix if isinstance(error, OkfError) else ""
                hub.notices.append(Notice(f"left out {member.key}: {error}", fix))
        stored = {key for (key,) in index.execute("SELECT project FROM projects")}
        gone = stored - {member.key for member in load().members}
        for key in gone | (stored & {member.key for member in members} - hub.members.keys()):
            with database.write_transaction(index):
                indexing.forget(index, key)
        index.execute("BEGIN")
        return work(hub)

    return database.with_database(user_config.folder() / "hub.sqlite", refreshed)


def _refresh(index: Database, member: Member) -> str:
    place = member.place
    if place is None:
        again = "import FILE" if member.kind == FILE else "add PATH"
        fix = f"If it has moved, run `okf hub {again}`. Otherwise run `okf hub remove {member.key}`."
        raise OkfError(f"{member.places[0]} is gone", fix)
    if member.kind == FILE:
        _refresh_file(index, member.key, place)
        return ""
    project = open_without_git(member, place)
    indexing.refresh(index, project, member.key, partial(open_with_git, member, place))
    return project.paths.bundle_in_project


def _refresh_file(index: Database, key: str, source: Path) -> None:
    version = (text.escape_surrogates(f"{source} {DiskTree(source.parent).ids([source.name])}"), "", FILE)
    if index.execute("SELECT files, records, settings FROM projects WHERE project = ?", (key,)).fetchone() == version:
        return
    written = {path: data for *_, path, data in ukb_entities.to_concepts(read_export(source), "", "process:okf-import")}
    found = pages.read_all(written, documents.DEFAULT_VERSION, "")
    for page in (page for page in found if page.type != kinds.INSIGHT.type):
        raise OkfError(
            f"{text.one_line(page.path[:-3], 100)} in {source} is too large for a concept", "Split that entity."
        )
    with database.write_transaction(index):
        indexing.forget(index, key)
        for page in found:
            database.add(index, key, page.path, "", database.to_row(page))
        index.execute("INSERT INTO projects VALUES (?, ?, ?, ?)", (key, *version))
