"""Deprecates a decision or pitfall, or has another replace it."""

from okf.bundle import edits, links
from okf.concepts.kinds import Kind
from okf.editing import changeset
from okf.editing.changeset import Edited
from okf.errors import Refusal
from okf.project.model import Project
from okf.search import lookup
from okf.search.pages import IndexEntry
from okf.util import clock, text


def deprecate(project: Project, kind: Kind, name: str, reason: str | None, *, dry_run: bool = False) -> Edited:
    page = lookup.get_concept(project, kind, name)
    path, data = _editable(project, page)
    with changeset.reading(project, path):
        after = edits.set_field(data, ("status",), "deprecated")
        if reason and (after != data or text.one_line(reason) not in page.body):
            after = edits.append(
                after, f"\nDeprecated on {clock.format_utc(clock.now())[:10]}: {text.one_line(reason)}\n"
            )
    return changeset.write(project, {path: data}, {path: after}, [], dry_run=dry_run)


def supersede(project: Project, kind: Kind, old: str, new: str, *, dry_run: bool = False) -> Edited:
    replaced, successor = lookup.get_concept(project, kind, old), lookup.get_concept(project, kind, new)
    if successor.path == replaced.path or successor.status == "deprecated":
        cause = "itself" if successor.path == replaced.path else f"{replaced.id}, since it is deprecated"
        raise Refusal(f"{successor.id} cannot replace {cause}", f"Name the {kind.noun} that holds now.")
    path, data = _editable(project, successor)
    before: dict[str, bytes | None] = {path: data}
    after = {path: data}
    link_replacement(project, replaced, path, successor.id, before, after)
    return changeset.write(project, before, after, [], dry_run=dry_run)


def link_replacement(
    project: Project,
    replaced: IndexEntry,
    path: str,
    name: str,
    before: dict[str, bytes | None],
    after: dict[str, bytes],
) -> None:
    """Adds the edits that make each name the other. `after` holds the replacement, at `path`."""
    old_path, data = _editable(project, replaced)
    if project.config.bundle_prefix + path in replaced.successors and replaced.status == "deprecated":
        return
    if replaced.successors:
        raise Refusal(
            f"{replaced.id} has a replacement already", f"Supersede that one; `okf show {replaced.id}` names it."
        )
    with changeset.reading(project, old_path):
        target = links.relative(old_path, path)
        edited = edits.set_field(edits.set_field(data, ("status",), "deprecated"), ("superseded_by",), target)
        before[old_path], after[old_path] = data, edits.append(edited, f"\nSuperseded by [{name}]({target}).\n")
    after[path] = edits.append(after[path], f"\nSupersedes [{replaced.id}]({links.relative(path, old_path)}).\n")


def _editable(project: Project, page: IndexEntry) -> tuple[str, bytes]:
    path = page.path.removeprefix(project.config.bundle_prefix)
    return path, changeset.document(project, project.disk(), path, "0.2")[0]
