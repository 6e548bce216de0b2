"""Open the search index that covers all of the hub's members, after bringing it up to date from their files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from okf.bundle import documents
from okf.concepts import kinds
from okf.errors import Notice, OkfError
from okf.hub import ukb_entities
from okf.hub.members import FILE, Member, load, open_with_git, open_without_git, read_ukb_file
from okf.project import user_config
from okf.search import database, indexing, pages
from okf.search.database import Database
from okf.search.pages import IndexEntry
from okf.trees import DiskTree
from okf.util import text

T = TypeVar("T")


@dataclass(frozen=True)
class Hub:
    """The open search index, and the members that could be read just now."""

    index: Database
    # By member key.
    members: dict[str, Member]
    # By member key: the bundle's folder within the member. A ukb file has none.
    prefixes: dict[str, str]
    # One for each member that was left out.
    notices: list[Notice]

    def id_of(self, key: str, page: IndexEntry) -> str:
        """Return a page's hub id, `team:project/concept`, which is what `show` takes."""
        if page.kind == pages.RECORD:
            return f"{key}/{page.id}"
        return f"{key}/{page.name.removeprefix(self.prefixes[key]).removesuffix('.md')}"

    def insights(self, key: str) -> list[IndexEntry]:
        """Return a member's insights that are not deprecated."""
        condition = "project = ? AND type = ? AND status != 'deprecated' ORDER BY key"
        return database.entries_where(self.index, condition, key, kinds.INSIGHT.type.casefold())


def with_hub(members: Sequence[Member], work: Callable[[Hub], T]) -> T:
    """Bring these members up to date in the search index, and return what `work` makes of the hub.

    A member that has moved, is gone or is broken is left out with a notice, and never stops the others.
    """

    def refresh_and_work(index: Database) -> T:
        hub = Hub(index, members={}, prefixes={}, notices=[])
        failed = set()
        for member in members:
            try:
                hub.prefixes[member.key] = _refresh_member(index, member)
                hub.members[member.key] = member
            except (OkfError, OSError) as error:
                failed.add(member.key)
                hub.notices.append(failure_notice(f"left out {member.key}", error))
        indexed = {key for (key,) in index.execute("SELECT project FROM projects")}
        usable = {member.key for member in load().members} - failed
        for key in indexed - usable:
            with database.write_transaction(index):
                indexing.forget(index, key)
        index.execute("BEGIN")  # So that `work` sees one state, whoever else refreshes.
        return work(hub)

    return database.with_database(user_config.folder() / "hub.sqlite", refresh_and_work)


def failure_notice(consequence: str, error: OkfError | OSError) -> Notice:
    """Turn an error that must not stop the command into a notice."""
    return Notice(f"{consequence}: {error}", error.fix if isinstance(error, OkfError) else "")


def _refresh_member(index: Database, member: Member) -> str:
    """Index what has changed in a member, and return its bundle's folder."""
    place = member.place
    if place is None:
        again = "import FILE" if member.kind == FILE else "add PATH"
        fix = f"If it has moved, run `okf hub {again}`. Otherwise run `okf hub remove {member.key}`."
        raise OkfError(f"{member.places[0]} is gone", fix)
    if member.kind == FILE:
        _refresh_ukb_file(index, member.key, place)
        return ""
    project = open_without_git(member, place)
    indexing.refresh(index, project, member.key, partial(open_with_git, member, place))
    return project.paths.bundle_in_project


def _refresh_ukb_file(index: Database, key: str, source: Path) -> None:
    """If the file has changed, index its entities as the insights that importing them would write."""
    content_id = DiskTree(source.parent).ids([source.name])
    current = indexing.Fingerprints(files=text.escape_surrogates(f"{source} {content_id}"), settings=FILE)
    if indexing.load_fingerprints(index, key) == current:
        return
    concepts = ukb_entities.to_concepts(read_ukb_file(source), folder="", producer="process:okf-import")
    entries = pages.read_all({concept.path: concept.data for concept in concepts}, documents.DEFAULT_VERSION, "")
    for entry in entries:
        if entry.type != kinds.INSIGHT.type:
            name = text.one_line(entry.path.removesuffix(".md"), 100)
            raise OkfError(f"{name} in {source} is too large for a concept", "Split that entity.")
    with database.write_transaction(index):
        indexing.forget(index, key)
        for entry in entries:
            database.add(index, key, entry.path, "", database.to_row(entry))
        indexing.save_fingerprints(index, key, current)
