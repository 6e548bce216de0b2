"""Read another tool's YAML as its author meant it, for imports and migrations, whose source okf cannot ask to fix."""

import copy
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from okf.bundle import frontmatter
from okf.bundle.yaml import comments
from okf.bundle.yaml.values import YamlDocument


def with_cut_text(document: YamlDocument, start: int = 0, end: int | None = None) -> YamlDocument:
    """Return the document with each sentence whole, where YAML took the end of `Close issue #12` for a comment."""
    data = copy.deepcopy(document.data)
    for cut in comments.find_cut_values(document, start, end):
        *parent_keys, key = cut.keys
        parent: Any = reduce(getitem, parent_keys, data)
        parent[key] = f"{parent[key] or ''} {cut.lost}".strip()
    return replace(document, data=data)


def frontmatter_with_cut_text(fields: YamlDocument) -> YamlDocument:
    """Like `with_cut_text`, for the frontmatter of a Markdown file."""
    block = frontmatter.locate(fields.source)
    return with_cut_text(fields, block.start, block.end) if block else fields
