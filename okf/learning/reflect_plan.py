"""Turn the report of `okf reflect` into the items of a plan. The items' paths start at the bundle."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from okf.bundle import documents, edits, links
from okf.bundle.markdown.writer import escape_markdown
from okf.concepts import keys, kinds
from okf.errors import ParseError
from okf.learning.reflect import Suggestion, describe
from okf.path_types import BundlePath
from okf.plans.items import Item
from okf.project import layout
from okf.project.model import Project
from okf.project.paths import Paths
from okf.search import pages
from okf.trees import Tree
from okf.util import clock, text
from okf.version import VERSION

# More than anyone reviews in one sitting. The rest come up again next time.
_MOST_PER_GROUP = 50


def plan_items(project: Project, report: Mapping[str, Any]) -> list[Item]:
    """Return an item for each suggestion that okf can carry out safely."""
    tree = project.disk()
    return [
        *_stub_items(tree, report["write"][:_MOST_PER_GROUP]),
        *_link_items(project.paths, tree, report["link"][:_MOST_PER_GROUP]),
        *_ranking_items(project.paths, tree, "promote", report["promote"][:_MOST_PER_GROUP]),
        *_ranking_items(project.paths, tree, "cold", report["cold"][:_MOST_PER_GROUP]),
    ]


def _stub_items(tree: Tree, suggestions: Sequence[Suggestion]) -> Iterator[Item]:
    """Yield items that write a draft in wanted/ for each missing concept."""
    planned_paths = set()
    for suggestion in suggestions:
        title = text.one_line(suggestion["notes"][0], 100)
        path = BundlePath(f"wanted/{layout.portable_name(text.slug(title)) or text.digest(title.encode())[:8]}.md")
        if tree.has(path) or path in planned_paths:
            continue
        planned_paths.add(path)
        generated = {"by": f"okf-reflect/{VERSION}", "at": clock.format_utc(clock.now())}
        fields = {"type": "Note", "title": title, "status": "draft", "generated": generated}
        notes = "".join(f"- {escape_markdown(note)}\n" for note in suggestion["notes"])
        stub = kinds.render_document(fields, f"This is not written yet. It was looked for as:\n\n{notes}")
        yield Item("write", describe("write", suggestion), path, text=stub.decode().rstrip("\n"), key=suggestion["key"])


def _link_items(paths: Paths, tree: Tree, suggestions: Sequence[Suggestion]) -> Iterator[Item]:
    """Yield items that end the first concept of each pair with a link to the second."""
    for suggestion in suggestions:
        source, target = map(paths.as_seen_from_bundle, suggestion["paths"])
        if paths.is_editable(source):
            title = pages.read(target, tree.read(target) or b"", documents.DEFAULT_VERSION, "").label
            line = f"\nSee also [{escape_markdown(title)}]({links.relative(source, target)})."
            yield Item("add", describe("link", suggestion), source, text=line, key=suggestion["key"])


def _ranking_items(paths: Paths, tree: Tree, group: str, suggestions: Sequence[Suggestion]) -> Iterator[Item]:
    """Yield items that promote, demote or retire concepts, by setting one frontmatter field."""
    for suggestion in suggestions:
        path = paths.as_seen_from_bundle(suggestion["path"])
        if not paths.is_editable(path):
            continue
        field, value = _field_to_set(group, suggestion)
        change = _changed_lines(tree.read(path) or b"", field, value)
        if change is None:
            continue
        line, old, new = change
        reason = describe(group, suggestion)
        if group == "cold":
            reason += ", never read"
        yield Item("change", reason, path, quoted=old, text=new, line=line, key=suggestion["key"])


def _field_to_set(group: str, suggestion: Suggestion) -> tuple[str, object]:
    if group == "promote":
        return "x-okf-priority", keys.DEFAULT_PRIORITY - 1
    if suggestion["advice"] == "retire":
        return "status", "deprecated"
    return "x-okf-priority", suggestion["priority"] + 1


def _changed_lines(data: bytes, field: str, value: object) -> tuple[int, str, str] | None:
    """Return the first line number, the old lines and the new lines of the edit that sets a field.

    Return None unless the file has frontmatter that can be edited safely.
    """
    try:
        edited = edits.set_field(data, (field,), value)
        before = text.decode(data).split("\n")
        after = text.decode(edited).split("\n")
    except ParseError:
        return None
    if before[0].strip() != "---":
        return None
    start = _count_shared_start(before, after)
    # The first line that differs is always part of the edit, so that there is something to quote.
    shared_end = _count_shared_start(before[start + 1 :][::-1], after[start + 1 :][::-1])
    old = "\n".join(before[start : len(before) - shared_end])
    new = "\n".join(after[start : len(after) - shared_end])
    return start + 1, old, new


def _count_shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    for count, (first_line, second_line) in enumerate(zip(first, second, strict=False)):
        if first_line != second_line:
            return count
    return min(len(first), len(second))
