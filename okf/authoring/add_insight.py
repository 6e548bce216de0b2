"""`insight add`: writes a lesson that other projects can use, unless one of them has it already."""

import shlex
from collections.abc import Mapping
from typing import Any

from okf.authoring import add
from okf.bundle import links
from okf.concepts import kinds
from okf.editing.changeset import ChangeSet
from okf.errors import OkfError, Refusal
from okf.hub import export, queries, ukb_entities
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.recall import show
from okf.search import lookup, similarity, snippets
from okf.search.pages import IndexEntry
from okf.util import text

# The share of their words that two insights must have in common to be one.
_SAME = 0.55


def add_insight(
    project: Project, given: Mapping[str, Any], *, anyway: bool = False, dry_run: bool = False
) -> tuple[str, BundlePath, ChangeSet]:
    own = lookup.list_concepts(project, kinds.INSIGHT)
    if not (anyway or add.missing_fields(kinds.INSIGHT, given)) and (twin := find_near_duplicate(project, given, own)):
        fix = f"Read it with `okf show {shlex.quote(twin[0])}`. If yours is different, add --anyway."
        raise Refusal(f"{twin[0]} says much the same: {text.one_line(twin[1].title, 100)}", fix)
    lines = [_relation(project, relation, own) for relation in add.as_list(given.get("relations"))]
    ending = "# Relations\n\n" + "\n".join(lines) if lines else ""
    name, path, changes = add.add_concept(project, kinds.INSIGHT, given, ending, dry_run=dry_run)
    if not dry_run:
        changes.notices += export.refresh_exports()
    return name, path, changes


def find_near_duplicate(
    project: Project, given: Mapping[str, Any], own: list[IndexEntry]
) -> tuple[str, IndexEntry] | None:
    """An insight here or in the hub, with the name that `show` knows it by."""
    said = " ".join(given[key] for key in ("title", "problem", "solution"))
    title, words = similarity.stems(given["title"]), similarity.stems(said)
    for name, page in (
        *((page.path, page) for page in own if page.status != "deprecated"),
        *queries.insights_elsewhere(project, said.replace('"', " "), 10),
    ):
        theirs = similarity.stems(f"{page.title} {snippets.plain_text(page.body)}") - similarity.stems(
            " ".join(page.headings)
        )
        has_same_title = similarity.overlap(title, similarity.stems(page.title)) >= 0.8
        if (
            similarity.overlap(words, theirs) >= _SAME
            or len(words & theirs) >= (0.5 if has_same_title else 0.85) * len(words) > 0
        ):
            return name, page
    return None


def _relation(project: Project, written: str, own: list[IndexEntry]) -> str:
    kind, equals, target = map(str.strip, written.partition("="))
    if not (kind and equals and target):
        raise OkfError(
            f"{text.one_line(written, 100)!r} is not a relation", 'Write TYPE=NAME, as in "builds on=retry-budget".'
        )
    if page := next((page for page in own if target in (page.id, page.title, page.path)), None):
        place = page.path.removeprefix(project.paths.bundle_in_project)
        return ukb_entities.relation_line(kind, page.title, links.relative(kinds.INSIGHT.folder, place))
    if queries.is_hub_id(target):
        target = str((show.show_from_hub(target)[1].get("frontmatter") or {}).get("title") or target)
    return ukb_entities.relation_line(kind, target, None)
