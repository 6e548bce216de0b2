"""The search index: an SQLite file that holds only what was read from the files, and is rebuilt when in doubt."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from okf import limits
from okf.errors import OkfError
from okf.search import query, snippets
from okf.search.pages import JOURNAL, UNREADABLE, IndexEntry
from okf.util import cache
from okf.util.text import escape_surrogates

T = TypeVar("T")
Database = sqlite3.Connection

# `project` is empty in a project's own index. The hub keeps many projects in one file of the same layout.
_TABLES = (
    "CREATE TABLE projects (project TEXT PRIMARY KEY, files TEXT, records TEXT, settings TEXT)",
    """CREATE TABLE entries (number INTEGER PRIMARY KEY, project TEXT, key TEXT, version TEXT, kind TEXT, id TEXT,
        type TEXT, status TEXT, at TEXT, seq INTEGER, priority INTEGER, always INTEGER, watches INTEGER,
        UNIQUE (project, key))""",
    "CREATE TABLE pages (number INTEGER PRIMARY KEY, page TEXT)",
    "CREATE TABLE tags (number INTEGER, tag TEXT, PRIMARY KEY (number, tag)) WITHOUT ROWID",
    # `exact` is set where the path is known to start at the project's root.
    "CREATE TABLE mentions (number INTEGER, path TEXT, exact INTEGER, PRIMARY KEY (number, path)) WITHOUT ROWID",
    "CREATE INDEX by_path ON mentions (path)",
    f"CREATE VIRTUAL TABLE words USING fts5(title, tags, description, headings, body, tokenize='{query.TOKENIZER}')",
)


def with_database(file: Path | None, work: Callable[[Database], T]) -> T:
    """A damaged file is replaced. Without a file, or with one that cannot be written, the work is done in memory."""
    for _ in range(2 if file else 0):
        assert file
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            return _run(str(file), work)
        except (
            sqlite3.DatabaseError,
            json.JSONDecodeError,
            FileExistsError,
            NotADirectoryError,
            PermissionError,
        ) as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_FULL")):
                break
            with suppress(OSError):
                file.unlink()
    try:
        return _run(":memory:", work)
    except sqlite3.OperationalError as error:
        raise OkfError(
            f"SQLite cannot search: {error}", "Use a Python whose SQLite has FTS5 and is 3.27 or later."
        ) from None


def _run(name: str, work: Callable[[Database], T]) -> T:
    with closing(sqlite3.connect(name, timeout=limits.LOCK_SECONDS, isolation_level=None)) as database:
        # So that text that was taken out of a file does not linger in free pages.
        database.execute("PRAGMA secure_delete = ON")
        if not _is_current(database):
            with write_transaction(database):
                if not _is_current(database):
                    _create(database)
        return work(database)


def write_transaction(database: Database) -> Database:
    """For a `with` block: waits for other writers, and keeps all of the block's changes or none."""
    database.execute("BEGIN IMMEDIATE")
    return database


def _is_current(database: Database) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] == cache.code_version() >> 1)


def _create(database: Database) -> None:
    # Dropping the full-text table first takes its helper tables with it.
    for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage").fetchall():
        database.execute(f'DROP TABLE IF EXISTS "{name}"')
    for statement in _TABLES:
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {cache.code_version() >> 1}")


def to_row(page: IndexEntry) -> tuple[Any, ...]:
    """All that `add` needs, as plain values, so that another process can work it out."""
    folder, _, name = page.path.removesuffix(".md").rpartition("/")
    if not page.path.endswith(".md"):
        name = ""
    elif page.kind == JOURNAL and "--t-" in name:
        name = folder.rpartition("/")[2]
    texts = (
        f"{page.title}\n{name}\n{page.id}",
        "\n".join([*page.tags, page.type]),
        page.description,
        "\n".join(page.headings),
        f"{snippets.plain_text(page.body)}\n{page.details}",
    )
    named = (page.kind, page.id.casefold(), page.type.casefold(), page.status, page.at)
    mentions = dict.fromkeys(page.files, False) | dict.fromkeys(page.links, True)
    return (
        (*map(escape_surrogates, named), page.seq, page.priority, page.always, bool(page.watches)),
        json.dumps(page),
        list({escape_surrogates(tag.casefold()) for tag in page.tags}),
        list({escape_surrogates(path): exact for path, exact in mentions.items()}.items()),
        [escape_surrogates(query.text_for_index(text)) for text in texts] if page.kind != UNREADABLE else None,
    )


def add(database: Database, project: str, key: str, version: str, values: Sequence[Any]) -> None:
    columns, page, tags, mentions, texts = values
    entry = (project, escape_surrogates(key), version, *columns)
    number = database.execute(f"INSERT INTO entries VALUES (NULL{', ?' * len(entry)})", entry).lastrowid
    database.execute("INSERT INTO pages VALUES (?, ?)", (number, page))
    database.executemany("INSERT INTO tags VALUES (?, ?)", ((number, tag) for tag in tags))
    database.executemany("INSERT INTO mentions VALUES (?, ?, ?)", ((number, *mention) for mention in mentions))
    if texts:
        database.execute(
            "INSERT INTO words (rowid, title, tags, description, headings, body) VALUES (?, ?, ?, ?, ?, ?)",
            (number, *texts),
        )


def remove(database: Database, numbers: Iterable[int]) -> None:
    rows = [(number,) for number in numbers]
    for table in ("entries", "pages", "tags", "mentions"):
        database.executemany(f"DELETE FROM {table} WHERE number = ?", rows)
    database.executemany("DELETE FROM words WHERE rowid = ?", rows)


def entries_where(database: Database, condition: str, *values: object) -> list[IndexEntry]:
    """`condition` is SQL over the columns of `entries`, and may end in an order and a limit."""
    rows = database.execute(f"SELECT page FROM entries JOIN pages USING (number) WHERE {condition}", values)
    return [IndexEntry(*json.loads(page)) for (page,) in rows]


def entry_by_number(database: Database, number: int) -> tuple[str, IndexEntry]:
    """An entry's project and page."""
    statement = "SELECT project, page FROM entries JOIN pages USING (number) WHERE number = ?"
    project, page = database.execute(statement, (number,)).fetchone()
    return project, IndexEntry(*json.loads(page))


def entry_at(database: Database, project: str, key: str) -> IndexEntry | None:
    return next(iter(entries_where(database, "project = ? AND key = ?", project, escape_surrogates(key))), None)
