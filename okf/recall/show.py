"""`show`: one record, concept, item or ledger, uncapped."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from okf.bundle import frontmatter
from okf.bundle.links import is_document
from okf.concepts import kinds
from okf.errors import ParseError, Refusal
from okf.hub import index
from okf.hub.members import FILE, load, open_with_git
from okf.path_types import ProjectPath
from okf.project import layout
from okf.project.model import Project
from okf.recall import log, usage
from okf.records import fold, item_keys, store
from okf.records.record import load_record
from okf.search import database, indexing
from okf.search.lookup import path_by_name
from okf.trees import Tree
from okf.util import schema, text
from okf.views import ledgers


def show(project: Project, what: str, start: Path | None = None) -> tuple[str, dict[str, Any]]:
    """What kind of thing `what` is, and its content."""
    tree = project.disk()
    name = what.removeprefix("clineflow_").removesuffix(".yml")
    if project.config.contract and (name in layout.LEDGER_FILES or name in layout.LEDGER_OF_SECTION):
        state = store.load_whole_state(tree)
        ledger = ledgers.build(state, None)[layout.LEDGER_OF_SECTION.get(name, name)]
        return "ledger", ledger if name in layout.LEDGER_FILES else {name: ledger[name]}
    if what.partition(":")[0] in (*layout.LEDGER_FILES, *layout.LEDGER_OF_SECTION):
        return "item", _item(project, tree, item_keys.parse(what).item)
    path = _file(project, what, start) or _file(project, unquote(what), start)
    if path is None and (record := store.find_by_prefix(store.record_paths(tree), what)):
        path = project.paths.to_project(record)
    path = path or path_by_name(project, what)
    if path is None and project.config.contract:
        known = store.fold_records(project, tree).items
        if len(named := [item for ledger in layout.SECTIONS if (item := f"{ledger}:{what}") in known]) == 1:
            return "item", _item(project, tree, named[0])
    if path is None:
        fix = "Name a ledger (goals), an item (goals:sso), a concept's path, or a record's id from `okf log`."
        raise Refusal(f"nothing is called {text.one_line(what, 100)}", fix)
    data = project.whole_disk().read(path) or b""
    try:
        if not path.endswith(".md"):
            return "record", load_record(data)
        source = text.decode(data)
        fields = frontmatter.read(source)
    except ParseError as error:
        raise Refusal(
            error.describe(project.display_project_path(path)), error.fix or "`okf validate` says how to repair it."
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
            **log.change_to_json(change),
            "record": record.id,
            "at": record.at,
            "author": record.author,
            "state": "retracted" if record.id in state.retracted else "live" if record.id in live else "replaced",
        }
        for record in reversed(fold.split_usable(found)[0])
        for change in {change.item: change for change in record.changes}.values()
        if change.item == item
    ]
    if not versions:
        ledger = item.partition(":")[0]
        raise Refusal(
            f"there is no item {item}{schema.did_you_mean(item, list(state.items))}", f"`okf show {ledger}` lists them."
        )
    shown = state.current(item)
    return {
        "item": item,
        "statement": shown.statement if shown else None,
        "section": shown.section if shown else None,
        "conflict": item in state.conflicts,
        "versions": versions,
    }


def _file(project: Project, what: str, start: Path | None) -> ProjectPath | None:
    """A page or a record, named from here, from the project or from the bundle, with or without `.md`."""
    root, prefix = project.whole_disk(), project.paths.bundle_in_project
    for path in project.paths.resolve(what, start or Path.cwd()):
        for candidate in (path, ProjectPath(f"{path}.md")):
            inner = candidate.removeprefix(prefix)
            is_known = candidate.startswith((prefix, layout.LEGACY_JOURNALS)) and (
                is_document(inner) or layout.is_record(inner)
            )
            if is_known and root.has(candidate):
                return candidate
    return None


def show_from_hub(what: str) -> tuple[str, dict[str, Any]]:
    key, _, inner = what.partition("/")
    member = next((member for member in load().members if member.key == key), None)
    if member is None or member.place is None:
        raise Refusal(f"{key} is {'gone from where it was' if member else 'not in the hub'}", "See `okf hub list`.")
    if member.kind != FILE:
        project = open_with_git(member, member.place)
        # A concept may have a ledger's name.
        name = f"{inner}.md" if project.disk().has(f"{inner}.md") else inner
        return show(project, name, start=project.bundle_dir)
    page = index.with_hub([member], lambda hub: database.entry_at(hub.index, key, f"{inner.removesuffix('.md')}.md"))
    if page is None:
        raise Refusal(
            f"nothing is called {text.one_line(what, 200)}", "`okf search --all-projects QUERY` shows the ids."
        )
    fields = {"type": page.type, "title": page.title}
    return "concept", {
        "path": page.path,
        "frontmatter": fields,
        "body": page.body,
        "text": kinds.render_document(fields, page.body).decode(),
    }
