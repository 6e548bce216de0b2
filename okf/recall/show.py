"""`show`: one record, concept, item or ledger, uncapped."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from okf import schema, text
from okf.bundle import frontmatter
from okf.bundle.names import is_document
from okf.errors import Refusal, Unreadable
from okf.git.disk import DiskTree
from okf.git.trees import Tree
from okf.knowledge import numbers
from okf.ledger import fold, layout, ledgers, records, store
from okf.project import Project, relative_to_here
from okf.recall import database, history, indexing, usage


def show(project: Project, what: str, start: Path | None = None) -> tuple[str, dict[str, Any]]:
    """What kind of thing `what` is, and its content."""
    tree, prefix = project.disk(), project.config.bundle_prefix
    name = what.removeprefix("clineflow_").removesuffix(".yml")
    if project.config.contract and (name in layout.LEDGER_FILES or name in layout.LEDGER_OF_SECTION):
        state = store.described(fold.fold(store.read(tree)), tree)
        ledger = ledgers.build(state, None)[layout.LEDGER_OF_SECTION.get(name, name)]
        return "ledger", ledger if name in layout.LEDGER_FILES else {name: ledger[name]}
    if what.partition(":")[0] in (*layout.LEDGER_FILES, *layout.LEDGER_OF_SECTION):
        return "item", _item(project, tree, history.item_name(what))
    path = _file(project, what, start) or _file(project, unquote(what), start)
    if path is None and (record := store.by_prefix(store.record_paths(tree), what)):
        path = prefix + record
    path = path or by_name(project, what)
    if path is None and project.config.contract:
        known = store.state_of(project, tree).items
        if len(named := [item for ledger in layout.SECTIONS if (item := f"{ledger}:{what}") in known]) == 1:
            return "item", _item(project, tree, named[0])
    if path is None:
        fix = "Name a ledger (goals), an item (goals:sso), a concept's path, or a record's id from `okf log`."
        raise Refusal(f"nothing is called {text.one_line(what, 100)}", fix)
    data = DiskTree(project.root).read(path) or b""
    try:
        if not path.endswith(".md"):
            return "record", records.load(data)
        source = text.decode(data)
        fields = frontmatter.read(source)
    except Unreadable as error:
        raise Refusal(
            error.describe(relative_to_here(project.root / path)), error.fix or "`okf validate` says how to repair it."
        ) from None
    content = {"frontmatter": fields.data if fields else None, "body": frontmatter.body(source), "text": source}
    if indexing.is_searched(project, path):
        with suppress(OSError):  # A read-only clone can still be read.
            usage.log_read(project, path)
    return "concept", {"path": path, **content}


def _item(project: Project, tree: Tree, item: str) -> dict[str, Any]:
    found = store.read(tree)
    state = fold.fold(found)
    live = state.live_records(item)
    versions = [
        {
            **history.change_of(change),
            "record": record.id,
            "at": record.at,
            "author": record.author,
            "state": "retracted" if record.id in state.retracted else "live" if record.id in live else "replaced",
        }
        for record in reversed(fold.usable(found)[0])
        for change in {change.item: change for change in record.changes}.values()
        if change.item == item
    ]
    if not versions:
        ledger = item.partition(":")[0]
        raise Refusal(
            f"there is no item {item}{schema.closest(item, list(state.items))}", f"`okf show {ledger}` lists them."
        )
    shown = state.current(item)
    return {
        "item": item,
        "statement": shown.statement if shown else None,
        "section": shown.section if shown else None,
        "conflict": item in state.conflicts,
        "versions": versions,
    }


def by_name(project: Project, what: str) -> str | None:
    """The path of the concept that has this number, or this name."""
    name = database.storable(numbers.parsed(what) or what)
    condition = "kind = 'concept' AND id != '' AND id = ?"
    found = indexing.consult(project, lambda index: database.pages_where(index, condition, name.casefold()))
    paths = [page.path for page in found if not page.is_stand_in] or [page.path for page in found][:1]
    if len(paths) > 1:
        raise Refusal(f"{name} could mean {text.some(paths)}", "Name it by its path.")
    return next(iter(paths), None)


def _file(project: Project, what: str, start: Path | None) -> str | None:
    """A page or a record, named from here, from the project or from the bundle, with or without `.md`."""
    root, prefix = DiskTree(project.root), project.config.bundle_prefix
    for path in project.meanings(what, start):
        for candidate in (path, f"{path}.md"):
            inner = candidate.removeprefix(prefix)
            is_known = candidate.startswith((prefix, layout.LEGACY_JOURNALS)) and (
                is_document(inner) or layout.is_record(inner)
            )
            if is_known and root.has(candidate):
                return candidate
    return None
