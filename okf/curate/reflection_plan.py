"""Turns what `reflect` found into the items of a plan."""

from collections.abc import Iterator, Mapping
from typing import Any

from okf import clock, text
from okf.actions import editing
from okf.bundle import edits, links
from okf.bundle.outline import as_markdown
from okf.curate import reflection
from okf.curate.plans.items import Item
from okf.errors import Unreadable
from okf.knowledge import extensions, kinds, pages
from okf.project import Project
from okf.version import VERSION

# More than anyone reviews in one sitting. The rest come up again next time.
_PER_GROUP = 50


def items(project: Project, report: Mapping[str, Any]) -> list[Item]:
    return list(_items(project, {name: report[name][:_PER_GROUP] for name in ("write", "link", "promote", "cold")}))


def _items(project: Project, report: Mapping[str, Any]) -> Iterator[Item]:
    tree, prefix, taken = project.disk(), project.config.bundle_prefix, set[str]()
    for entry in report["write"]:
        title = text.one_line(entry["notes"][0], 100)
        path = f"wanted/{text.slug(title) or text.digest(title.encode())[:8]}.md"
        if not tree.has(path) and path not in taken:
            taken.add(path)
            generated = {"by": f"okf-reflect/{VERSION}", "at": clock.stamp(clock.now())}
            body = "This is not written yet. It was looked for as:\n\n" + "".join(
                f"- {as_markdown(note)}\n" for note in entry["notes"]
            )
            data = kinds.document({"type": "Note", "title": title, "status": "draft", "generated": generated}, body)
            yield Item(
                "write",
                reflection.describe("write", entry),
                prefix + path,
                text=data.decode().rstrip("\n"),
                key=entry["key"],
            )
    for entry in report["link"]:
        source, target = (path[len(prefix) :] for path in entry["paths"])
        title = pages.read(target, tree.read(target) or b"", "0.2", "").label
        line = f"\nSee also [{as_markdown(title)}]({links.relative(source, target)})."
        if editing.is_editable(project, source):
            yield Item("add", reflection.describe("link", entry), prefix + source, text=line, key=entry["key"])
    for name, entry in ((group, entry) for group in ("promote", "cold") for entry in report[group]):
        field, value = "x-okf-priority", extensions.DEFAULT_PRIORITY - 1 if name == "promote" else entry["priority"] + 1
        if entry.get("advice") == "retire":
            field, value = "status", "deprecated"
        reason = reflection.describe(name, entry) + (", never read" if name == "cold" else "")
        if editing.is_editable(project, path := entry["path"][len(prefix) :]):
            yield from _setting(
                tree.read(path) or b"", field, value, Item("change", reason, entry["path"], key=entry["key"])
            )


def _shared(first: list[str], second: list[str]) -> int:
    """How many lines the two start with in common."""
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _setting(data: bytes, field: str, value: object, item: Item) -> Iterator[Item]:
    """The change of whole lines that sets a field.

    Nothing, for a file without frontmatter that can be edited safely.
    """
    try:
        before, after = (text.decode(side).split("\n") for side in (data, edits.set_field(data, (field,), value)))
    except Unreadable:
        return
    if before[0].strip() == "---":
        start = _shared(before, after)
        kept = _shared(before[:start:-1], after[:start:-1])
        old, new = ("\n".join(side[start : len(side) - kept]) for side in (before, after))
        yield Item(item.verb, item.reason, item.path, quoted=old, text=new, line=start + 1, key=item.key)
