"""Turns hand edits of the ledgers into the changes of a record."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from okf import limits
from okf.bundle.yaml.values import YamlDocument
from okf.errors import START, ParseError, Refusal
from okf.git import branches
from okf.git.tree import GitTree
from okf.path_types import BundlePath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.records import store
from okf.records.fold import State
from okf.records.record import ItemChange
from okf.trees import Tree
from okf.util import text
from okf.util.schema import KeyPath
from okf.views import compare, header, last_written, render
from okf.views.header import ViewOrigin

_NEXT = "next_recommended_step"
_DISCARD = "`okf sync --discard` saves a copy of the file and rebuilds it."
# publish works these out, so dropping them loses nothing.
_DERIVED = ("omitted", "journal_refs")


@dataclass
class HandEdits:
    changes: list[ItemChange] = field(default_factory=list)
    next: str | None = None
    # Put each view back as it was rendered, together with the record, so that no edit is published twice.
    resets: list[Write] = field(default_factory=list)


class _Entry(NamedTuple):
    section: str
    statement: str
    record: str


def collect(project: Project, tree: Tree, state: State) -> HandEdits:
    edits = HandEdits()
    for path, found in compare.read_views(tree):
        if found.origin is not ViewOrigin.EDITED:
            continue
        if path not in layout.EDITABLE_VIEWS:
            raise Refusal(
                f"{project.display_path(path)} was edited, and a record cannot say that",
                f"Put it in the summary or the journal. {_DISCARD}",
            )
        try:
            edited = _parsed(text.decode(found.data))
            original = _original(project, tree, state, path, found.content)
            if header.claimed_digest(found.content) is None:
                _require_same_origin(_parsed(original), edited)
            _compare(path.removeprefix("clineflow_").removesuffix(".yml"), _parsed(original), edited, state, edits)
        except ParseError as error:
            raise Refusal(
                error.describe(project.display_path(path)), f"{error.fix} Or start again: {_DISCARD}"
            ) from None
        edits.resets.append(transaction.in_bundle(project, path, found.data, original.encode())._replace(staged=False))
    return edits


def _parsed(content: str) -> YamlDocument:
    from okf.bundle.yaml import reader

    parsed = reader.parse_yaml(content, typed_keys=(), item_limit=limits.LEDGER_ITEMS)
    if not isinstance(parsed.data, dict):
        raise ParseError("a ledger is a YAML mapping", "Undo that edit.")
    return parsed


def _original(project: Project, tree: Tree, state: State, path: BundlePath, edited: str) -> str:
    """What the view held before the edit. Measuring against today's records would undo a teammate's newer change."""
    claimed, known = header.claimed_digest(edited), last_written.load(project).get(path)
    if known and claimed in (None, header.claimed_digest(known.content)):
        is_carried_over = known.records == str(state.fingerprint) and branches.grew_from(project.git, known.branch)
        is_gone = known.branch and not project.git.commit(f"refs/heads/{known.branch}")
        if known.branch != project.git.branch and not (is_carried_over or is_gone):
            back = f"`git switch {shlex.quote(known.branch)}`" if known.branch else "the commit you were on"
            raise ParseError(
                f"this edit was made on {known.branch or 'a detached HEAD'}, not on this branch",
                f"Go back with {back} and publish it there.",
            )
        return known.content
    for candidate in _candidates(project, tree, path) if claimed else ():
        if header.claimed_digest(candidate) == claimed and header.view_origin(path, candidate) is ViewOrigin.GENERATED:
            return candidate
    raise ParseError("okf cannot tell what this view held before it was edited", "Say the same with --set and --unset.")


def _require_same_origin(before: YamlDocument, after: YamlDocument) -> None:
    """A copy without its header may be of an older view, and would then seem to undo whatever came since."""

    def entries(ledger: YamlDocument) -> list[Any]:
        return [
            entry
            for name in layout.LEDGER_OF_SECTION
            if isinstance(ledger.get(name), list)
            for entry in ledger.get(name)
        ]

    shown, written = {entry["id"]: entry for entry in entries(before)}, entries(after)
    cited = {str(entry.get("id")): entry.get("record") for entry in written if isinstance(entry, dict)}
    is_older = any(name in shown and record not in (None, shown[name]["record"]) for name, record in cited.items())
    has_lost = any(not cited.get(name) and entry["statement"] not in written for name, entry in shown.items())
    if is_older or (
        (has_lost or before.get(_NEXT) != after.get(_NEXT)) and before.get("updated_at") != after.get("updated_at")
    ):
        message = "this has lost its header, and may be a copy of an older view"
        raise ParseError(message, "Make the edit in the current view, keeping its first lines or its updated_at.")


def _candidates(project: Project, tree: Tree, path: BundlePath) -> Iterator[str]:
    """A committed view can arrive by checkout, without okf ever having rendered it here."""
    yield render.render_views(store.fold_records(project, tree), tree, project.config)[path]
    for commit in (None, *project.git.parents()):
        yield header.decode_view(GitTree(project.git, commit, project.paths.bundle_in_repo).read(path) or b"")


def _compare(ledger: str, before: YamlDocument, after: YamlDocument, state: State, edits: HandEdits) -> None:
    editable = layout.SECTIONS.get(ledger, (_NEXT,))
    for comment, offset in _comments(after):
        if comment not in before.source:
            fix = "Delete it, or put it in the journal. If the # is part of a statement, put the statement in quotes."
            raise ParseError("a record cannot hold a comment", fix, text.position_at(after.source, offset))
    for key in {**before.data, **after.data}:
        if key in editable and key not in after.data and before.data[key]:
            raise ParseError(
                f"{key} is missing", f"To empty it, write `{key}: {'null' if key == _NEXT else '[]'}`.", START
            )
        dropped = key not in after.data and key in _DERIVED
        if (
            key not in (*editable, "updated_at")
            and not dropped
            and (before.data.get(key) or None) != (after.data.get(key) or None)
        ):
            fix = (
                "A conflict is ended with `okf resolve`."
                if key == "conflicts"
                else f"Only {', '.join(editable)} can be edited here."
            )
            raise _refused(
                after, (key,), f"a record cannot say this edit to {text.one_line(key, 60)}", f"Undo it. {fix}"
            )
    if ledger in layout.SECTIONS:
        edits.changes += _item_changes(ledger, before, after, state)
    elif (after.get(_NEXT) or None) != before.get(_NEXT):
        edits.next = _text(after, (_NEXT,)) if after.get(_NEXT) else ""


def _item_changes(ledger: str, before: YamlDocument, after: YamlDocument, state: State) -> Iterator[ItemChange]:
    sections = layout.SECTIONS[ledger]
    shown = {
        entry["id"]: _Entry(section, entry["statement"], entry["record"])
        for section in sections
        for entry in before.data[section]
    }
    written = list(_written(after, sections))
    taken = {name for _, name, _ in written if name}
    kept: dict[str, KeyPath] = {}
    for keys, name, statement in written:
        # An entry that was retyped as a plain string is still that entry.
        name = name or next((n for n, entry in shown.items() if entry.statement == statement and n not in taken), None)
        name = name or _new_id(ledger, statement, state, taken | shown.keys())
        if name in kept:
            raise _refused(after, keys, f"the id {name} is here twice", "Keep one entry, or give the other a new id.")
        taken.add(name)
        kept[name] = keys
        item, section, old = f"{ledger}:{name}", str(keys[0]), shown.get(name)
        if old is None and any(not version.removed for version in state.items.get(item, ())):
            fix = f"Choose another id, or take the entry out and use --set {section}:{name}=TEXT."
            raise _refused(after, keys, f"{item} exists, but this view did not show it", fix)
        if old is None or (old.section, old.statement.strip()) != (section, statement.strip()):
            yield ItemChange(
                ledger, name, statement.strip(), section, _seen(state, item, old) if old else state.live_records(item)
            )
    for section in sections:
        stayed = [
            name for name, entry in shown.items() if entry.section == section and kept.get(name, [""])[0] == section
        ]
        if stayed != sorted(stayed, key=lambda name: kept[name][1:]):
            raise _refused(
                after,
                (section,),
                f"a record cannot say a new order for {section}",
                "Put the entries back: they are listed oldest first.",
            )
    for name, old in shown.items():
        if name not in kept:
            yield ItemChange(
                ledger, name, old.statement, old.section, _seen(state, f"{ledger}:{name}", old), removed=True
            )


def _written(after: YamlDocument, sections: tuple[str, ...]) -> Iterator[tuple[KeyPath, str | None, str]]:
    for section in sections:
        entries: Any = after.get(section) or []
        if not isinstance(entries, list):
            raise _refused(
                after, (section,), f"{section} is not a list", "Start each entry on its own line, with a hyphen."
            )
        for index, entry in enumerate(entries):
            keys = (section, index)
            if not isinstance(entry, dict):
                yield keys, None, _text(after, keys)
                continue
            for key in entry.keys() - {"id", "statement", "record"}:
                fix = "An entry has an id and a statement, or is a plain string. Put text with a colon in quotes."
                raise _refused(after, (*keys, key), f"an entry cannot have the key {text.one_line(key, 60)}", fix)
            name = entry.get("id")
            if name is not None and not (isinstance(name, str) and re.fullmatch("[a-z0-9][a-z0-9-]*", name)):
                raise _refused(
                    after, (*keys, "id"), "this cannot be an id", "Use lower-case letters, digits and hyphens."
                )
            yield keys, name, _text(after, (*keys, "statement"))


def _text(after: YamlDocument, keys: KeyPath) -> str:
    value = after.get(*keys)
    if not isinstance(value, str):
        raise _refused(
            after, keys, "text is expected here", "Write some, in quotes if it has a colon, or delete the entry."
        )
    return value


def _seen(state: State, item: str, old: _Entry) -> tuple[str, ...]:
    """The versions that the editor saw: the one shown, and any that say the same."""
    equal = (version.record for version in state.items.get(item, ()) if version.meaning == (old.section, old.statement))
    return tuple(dict.fromkeys((old.record, *equal)))


def _new_id(ledger: str, statement: str, state: State, taken: set[str]) -> str:
    """Ends in a digest of the text, so that two branches pick the same id only for the same statement."""
    name = layout.id_for(statement)
    while name in taken or any(not version.removed for version in state.items.get(f"{ledger}:{name}", ())):
        name = layout.id_for(statement, salt=name)
    return name


def _comments(parsed: YamlDocument) -> Iterator[tuple[str, int]]:
    scalars = sorted((spot.start, spot.end) for spot in parsed.spans.values() if spot.style not in ("block", "flow"))
    done = 0
    for start, end in (*scalars, (len(parsed.source), len(parsed.source))):
        for match in re.compile("#.*").finditer(parsed.source, done, max(start, done)):
            yield match[0].rstrip(), match.start()
        done = max(end, done)


def _refused(after: YamlDocument, keys: KeyPath, message: str, fix: str) -> ParseError:
    return ParseError(message, fix, after.position(keys, of_key=True))
