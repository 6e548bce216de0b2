"""Keeps the search index equal to the files, reading only those that changed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from okf.bundle import documents, links
from okf.errors import Notice, ParseError
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.paths import PAGES
from okf.records import record, store
from okf.records.fold import State
from okf.search import database, pages
from okf.search.database import Database
from okf.search.pages import IndexEntry
from okf.trees import DiskTree, fingerprint
from okf.util import clock, parallel, text
from okf.util.text import digest, plural

T = TypeVar("T")
# The project's name in its own index.
HERE = ""
_FILES = (pages.CONCEPT, pages.JOURNAL, pages.UNREADABLE)


def with_index(project: Project, work: Callable[[Database], T]) -> T:
    """Brings the project's index up to date, and does `work` with it."""

    def refreshed(index: Database) -> T:
        refresh(index, project, HERE)
        index.execute("BEGIN")  # So that `work` sees one state, whoever else refreshes.
        return work(index)

    transaction.recover(project)
    return database.with_database(project.cache.folder and project.cache.folder / "search.sqlite", refreshed)


def named_concepts(project: Project) -> list[IndexEntry]:
    """Those that have a number or a name."""
    return with_index(project, lambda index: database.entries_where(index, "kind = 'concept' AND id != ''"))


def unreadable_notices(index: Database, project: Project) -> list[Notice]:
    found = database.entries_where(index, "project = ? AND kind = ? ORDER BY key", HERE, pages.UNREADABLE)
    if not found:
        return []
    others = f", nor {plural(len(found) - 1, 'other file')}" if len(found) > 1 else ""
    message = f"{project.display_project_path(found[0].path)} was not searched{others}: {found[0].title}"
    return [Notice(message, "`okf validate` says how to repair it.")]


def refresh(index: Database, project: Project, name: str, with_git: Callable[[], Project] | None = None) -> None:
    """Git is asked only when a file has changed. `with_git` then opens the project, if it was opened without."""
    root, config = project.whole_disk(), project.config
    listed = _listed(project, root)
    bundle = project.disk()
    published = bundle.ids(store.record_paths(bundle)) if config.contract else {}
    wanted = (fingerprint(listed), fingerprint(published), repr((config.bundle, config.exclude, config.contract)))

    def stored() -> Sequence[str]:
        row = index.execute("SELECT files, records, settings FROM projects WHERE project = ?", (name,)).fetchone()
        return row or ("", "", "")

    if stored() == wanted:
        return
    project = with_git() if with_git else project
    with database.write_transaction(index):
        before = stored()
        if before[2] != wanted[2]:
            forget(index, name)
            before = stored()
        if before[0] != wanted[0]:
            _refresh_files(index, project, name, root, listed)
        if before[1] != wanted[1]:
            _refresh_records(index, project, name, bundle, published)
        index.execute("INSERT OR REPLACE INTO projects VALUES (?, ?, ?, ?)", (name, *wanted))


def forget(index: Database, name: str) -> None:
    database.remove(
        index, [number for (number,) in index.execute("SELECT number FROM entries WHERE project = ?", (name,))]
    )
    index.execute("DELETE FROM projects WHERE project = ?", (name,))


def is_searched(project: Project, path: ProjectPath) -> bool:
    """Tell whether a file belongs in the search index. Listings, logs and snapshots only repeat other files."""
    is_listing = path.rpartition("/")[2] in links.RESERVED_NAMES
    return path.endswith(".md") and not is_listing and project.paths.role(path) in PAGES


def _listed(project: Project, root: DiskTree[ProjectPath]) -> dict[ProjectPath, str]:
    """The content ids of the Markdown files, and of the files that say which of those Git ignores."""
    prefix, has_records = project.paths.bundle_in_project, project.config.contract
    skipped = tuple(prefix + folder for folder in (*layout.IMMUTABLE, layout.DASHBOARD)) if has_records else ()
    paths = [*root.paths(prefix, skipped=skipped), *(root.paths(layout.LEGACY_JOURNALS) if has_records else ())]
    paths += filter(root.has, [ProjectPath(".gitignore")])
    return root.ids([path for path in paths if path.endswith((".md", ".gitignore"))])


def _refresh_files(
    index: Database, project: Project, name: str, root: DiskTree[ProjectPath], listed: Mapping[ProjectPath, str]
) -> None:
    prefix, is_left_out = project.paths.bundle_in_project, project.exclusion_filter()
    version = documents.version_of(project.disk())
    wanted: dict[str, str] = {
        path: f"{version} {content}"
        for path, content in listed.items()
        if is_searched(project, path) and not is_left_out(path)
    }

    def work(batch: Sequence[str]) -> list[Any]:
        inside = {path[len(prefix) :]: root.read(path) or b"" for path in batch if path.startswith(prefix)}
        found: dict[str, IndexEntry] = {page.path: page for page in pages.read_all(inside, version, prefix)}
        return [
            database.to_row(found.get(path) or pages.read(path, root.read(path) or b"", version, "")) for path in batch
        ]

    _replace(index, name, _FILES, wanted, work)


def _refresh_records(
    index: Database, project: Project, name: str, tree: DiskTree, ids: Mapping[BundlePath, str]
) -> None:
    prefix, state = project.paths.bundle_in_project, store.fold_records(project, tree, files=ids)
    unusable = {entry.path for entry in state.broken}
    standing = {
        prefix + path: content
        for path, content in ids.items()
        if path not in unusable and layout.record_id(path) not in state.retracted
    }

    def read(batch: Sequence[str]) -> list[Any]:
        return [
            database.to_row(_record_page(ProjectPath(path), tree.read(path[len(prefix) :]) or b"")) for path in batch
        ]

    _replace(index, name, (pages.RECORD,), standing, read)
    items = {page.id: page for page in _item_pages(state, prefix)}
    versions = {key: digest(repr(page).encode()) for key, page in items.items()}
    _replace(index, name, (pages.ITEM,), versions, lambda batch: [database.to_row(items[key]) for key in batch])


def _replace(
    index: Database,
    name: str,
    kinds: Iterable[str],
    wanted: Mapping[str, str],
    work: Callable[[Sequence[str]], list[Any]],
) -> None:
    """Makes the entries of these kinds those in `wanted`, which gives a version for each key."""
    among = ", ".join(f"'{kind}'" for kind in kinds)
    rows = index.execute(f"SELECT key, version, number FROM entries WHERE project = ? AND kind IN ({among})", (name,))
    present = {(key, version): number for key, version, number in rows}
    missing = [
        key for key, version in wanted.items() if present.pop((text.escape_surrogates(key), version), None) is None
    ]
    database.remove(index, present.values())
    for key, values in zip(missing, parallel.map_batches("Indexing", work, missing), strict=True):
        database.add(index, name, key, wanted[key], values)


def _record_page(path: ProjectPath, data: bytes) -> IndexEntry:
    try:
        stored = record.load_record(data)
    except ParseError:  # It changed a moment ago, and will be read again next time.
        return IndexEntry(path, pages.RECORD, "")
    summary, event = stored["log"]["summary"], stored["timeline"]["summary"]
    ours = stored.get("okf", {})
    return IndexEntry(
        path,
        pages.RECORD,
        title="",
        id=stored["id"],
        tags=[stored["topic"]],
        at=clock.normalize(stored["at"]) or "",
        seq=int(ours.get("seq", 0)),
        links=ours.get("files", ()),
        details=ours.get("next") or "",
        body=summary if event == summary else f"{summary}\n{event}",
    )


def _item_pages(state: State, prefix: str) -> Iterator[IndexEntry]:
    for item, versions in state.items.items():
        shown = [version for version in state.conflicts.get(item, versions[-1:]) if not version.removed]
        if shown:
            body = "\n".join(version.statement for version in shown)
            yield IndexEntry(
                ProjectPath(prefix + shown[-1].path),
                pages.ITEM,
                title="",
                id=item,
                type=shown[-1].section,
                status="conflict" if item in state.conflicts else "",
                at=shown[-1].at,
                files=pages.files_named(body),
                body=body,
            )
