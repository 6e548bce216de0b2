"""Compares the views in a tree with what the records say they should be."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from okf import limits
from okf.path_types import BundlePath
from okf.project import layout
from okf.trees import Tree
from okf.views import header
from okf.views.header import ViewOrigin


class ViewFile(NamedTuple):
    data: bytes
    content: str
    origin: ViewOrigin


class Difference(NamedTuple):
    path: BundlePath
    found: ViewFile | None
    # None for a view that no longer has a source.
    wanted: str | None

    @property
    def replaceable(self) -> bool:
        return self.found is None or self.found.origin is ViewOrigin.GENERATED


def read_views(tree: Tree) -> Iterator[tuple[BundlePath, ViewFile]]:
    for path in (*layout.FIXED_VIEWS, *sorted(filter(layout.is_view, tree.paths("topics/")))):
        data = tree.read(path, limits.VIEW_BYTES)
        if data is not None:
            content = header.decode_view(data)
            yield path, ViewFile(data, content, header.view_origin(path, content))


def find_differences(tree: Tree, wanted: Mapping[BundlePath, str]) -> list[Difference]:
    present = dict(read_views(tree))
    changed = [
        Difference(path, present.get(path), content)
        for path, content in wanted.items()
        if path not in present or present[path].content != content
    ]
    # A team's own topics/<name>/index.md is no view of ours unless a topic of that name needs its place.
    return changed + [
        Difference(path, found, None)
        for path, found in present.items()
        if path not in wanted and found.origin is not ViewOrigin.HANDWRITTEN
    ]


def fix_hint(path: str, origin: ViewOrigin) -> str:
    if origin is ViewOrigin.HANDWRITTEN:
        return "Run `okf migrate`, which archives it in baseline/ and carries its entries into the views."
    if path in layout.EDITABLE_VIEWS:
        return "Publish the edit with `okf publish -m SUMMARY`, or discard it with `okf sync --discard`."
    return "This view cannot publish edits: run `okf sync --discard`, which saves a copy and rebuilds it."
