"""Adds a concept of one of the kinds. The next `publish` covers them."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from okf import limits
from okf.authoring import allocate, deprecate
from okf.bundle import data_files, links
from okf.concepts import kinds
from okf.concepts.kinds import Kind
from okf.drift import feature_notes
from okf.editing import reindex
from okf.editing.changeset import ChangeSet
from okf.editing.pages import stop_if_unreadable
from okf.errors import OkfError, ParseError, Refusal
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.records import journal_text
from okf.search import lookup
from okf.util import clock, globs, schema, text

_LISTS = ("tags", "watches")
_OF_INSIGHTS = {
    "category": {"enum": list(kinds.CATEGORIES)},
    "significance": {"type": "integer", "minimum": 1, "maximum": 10},
    "relations": {"type": ["array", "string"], "items": {"type": "string"}},
}


def input_schema(kind: Kind) -> dict[str, Any]:
    """What `add` takes, from flags, a file or a plan."""
    words = {"type": "string", "title": "text"}
    texts = ("title", "description", *(part.name for part in kind.parts), "supersedes" if kind.prefix else "name")
    return {
        "type": "object",
        "properties": {
            **dict.fromkeys(texts, words),
            **{key: {"type": ["array", "string"], "items": words} for key in _LISTS},
            "draft": {"type": "boolean"},
            **(_OF_INSIGHTS if kind is kinds.INSIGHT else {}),
        },
        "additionalProperties": False,
    }


def read_input(kind: Kind, data: bytes, name: str) -> dict[str, Any]:
    try:
        given: dict[str, Any] = data_files.read_input(data, typed_keys=("draft", "significance"))
        for violation in schema.explain(schema.validator_for(input_schema(kind)), given):
            fix = f"Give a mapping with any of {', '.join(input_schema(kind)['properties'])}."
            raise ParseError(violation.message, fix, data_files.position_of(data, violation.keys))
    except ParseError as error:
        raise OkfError(error.describe(name), error.fix) from None
    return given


def missing_fields(kind: Kind, given: Mapping[str, Any]) -> list[str]:
    required = (
        "title",
        *(part.name for part in kind.parts if part.is_required),
        *["watches"] * (kind is kinds.FEATURE),
    )
    return [key for key in required if not any(map(str.strip, as_list(given.get(key))))]


def add_concept(
    project: Project, kind: Kind, given: Mapping[str, Any], ending: str = "", *, dry_run: bool = False
) -> tuple[str, BundlePath, ChangeSet]:
    """Its number or name, its path in the bundle, and what was written."""
    with allocate.lock(project, dry_run=dry_run):
        name = allocate.next_numbers(project, kind, 1)[0] if kind.prefix else choose_name(project, kind, given)
        given = {**given, "watches": [_from_root(project, pattern) for pattern in as_list(given.get("watches"))]}
        path, data = render_concept(kind, name, given, ending=ending)
        changes = ChangeSet(project)
        if changes.tree.exists(path):
            raise Refusal(f"{project.display_path(path)} already exists", "Edit that file, or choose another name.")
        changes.notices += feature_notes.check_watches(project, given["watches"], is_feature=kind is kinds.FEATURE)
        changes.write_in_bundle(path, data)
        if given.get("supersedes"):
            deprecate.link_replacement(changes, lookup.get_concept(project, kind, given["supersedes"]), path, name)
        list_in_indexes(changes)
        if not dry_run:
            changes.commit()
            allocate.mark_taken(project, [name])
    return name, path, changes


def render_concept(
    kind: Kind, name: str, given: Mapping[str, Any], more: Mapping[str, Any] | None = None, ending: str = ""
) -> tuple[BundlePath, bytes]:
    """A new concept's path and bytes. `more` is other frontmatter, and `ending` follows the kind's own sections."""
    if absent := missing_fields(kind, given):
        flags = " and ".join(f"--{'watch' if key == 'watches' else key}" for key in absent)
        raise OkfError(f"{kind.one} needs its {' and '.join(absent)}", f"Give {flags}.")
    title = text.one_line(text.require_text(given["title"], "the title"))
    parts = {part.name: text.escape_controls(text.normalize(given.get(part.name) or "")) for part in kind.parts}
    for pattern in (pattern for pattern in as_list(given.get("watches")) if not globs.is_valid(pattern)):
        raise OkfError(f"{text.one_line(pattern, 100)!r} is not a path pattern", "Write it as in .gitignore.")
    fields = {
        "type": kind.type,
        "title": title,
        "description": text.one_line(given.get("description") or "", limits.TEXT_CHARACTERS)
        or kinds.description_from(parts[kind.gist]),
        "tags": as_list(given.get("tags")),
        "status": "draft" if given.get("draft") else "stable",
        "generated": {"by": journal_text.PRODUCER, "at": clock.format_utc(clock.now())},
        "x-okf-id": name,
        "x-okf-watches": [pattern.removeprefix("./") for pattern in as_list(given.get("watches"))],
        "x-okf-category": given.get("category", "transferable-pattern") if kind is kinds.INSIGHT else None,
        "x-okf-significance": given.get("significance", 5) if kind is kinds.INSIGHT else None,
        **(more or {}),
    }
    data = kinds.render_document(fields, f"{kinds.render_body(kind, parts)}\n\n{ending}")
    if len(data) > limits.FILE_BYTES:
        raise OkfError(f"the {kind.noun} would be larger than {limits.FILE_BYTES >> 20} MB", "Shorten it.")
    return kinds.path_for(kind, name, title), data


def list_in_indexes(changes: ChangeSet) -> None:
    """List each new concept in its folder's index file, unless the folder has none or `changes` already edits it."""
    project, tree = changes.project, changes.tree
    edited = {project.paths.as_seen_from_bundle(write.path): write for write in changes.writes}
    new = (path for path, write in edited.items() if write.before is None and "/" in path)
    for path in sorted({BundlePath(f"{posixpath.dirname(path)}/index.md") for path in new}):
        if tree.has(path) and path not in edited and project.paths.is_editable(path):
            with stop_if_unreadable(project, path):
                changes.write_in_bundle(path, reindex.complete_index(project, tree, path))


def choose_name(project: Project, kind: Kind, given: Mapping[str, Any]) -> str:
    name = text.slug(given.get("name") or given.get("title") or "")
    if not name and given.get("title"):
        raise OkfError(f"the {kind.noun}'s name has no Latin letter or digit", "Give it a NAME, such as login.")
    if f"{name}.md" in links.RESERVED_NAMES:
        raise Refusal(f"{name}.md is a reserved name", f"Give the {kind.noun} another NAME.")
    for other in (page for page in lookup.list_concepts(project, kind) if page.id == name):
        raise Refusal(
            f"there is {kind.one} called {name}",
            (f"Edit {project.display_project_path(other.path)}, or choose another name."),
        )
    return name


def _from_root(project: Project, pattern: str) -> str:
    """One that starts with a dot or at the disk's root is a path as the shell means it."""
    if pattern.partition("/")[0] not in (".", "..") and not pattern.startswith(f"{project.root.as_posix()}/"):
        return pattern
    place = project.paths.resolve_as_shell(pattern, Path.cwd())
    return f"/{place}" if place else "**"


def as_list(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())
