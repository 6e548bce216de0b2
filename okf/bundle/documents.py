"""A Markdown file of a bundle, read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from okf import text
from okf.bundle import frontmatter
from okf.bundle.outline import Outline
from okf.bundle.yaml_values import Parsed
from okf.errors import Unreadable
from okf.git.trees import Tree
from okf.schema import KeyPath

KNOWN_VERSIONS = ("0.1", "0.2", "0.3")
DEFAULT_VERSION = "0.2"
RESERVED = ("index.md", "log.md")


@dataclass(frozen=True)
class Document:
    """`path` is relative to the bundle. `version` is the OKF version to judge it by, one of `KNOWN_VERSIONS`."""

    path: str
    version: str
    text: str
    has_frontmatter: bool
    fields: Parsed
    outline: Outline

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_concept(self) -> bool:
        return self.name not in RESERVED and bool((self.fields.text("type") or "").strip())

    def entries(self, key: str) -> Iterator[tuple[KeyPath, Any]]:
        """The entries of a list field with their places. One value where a list belongs is a list of one."""
        value = self.fields.get(key)
        if isinstance(value, list):
            yield from (((key, index), entry) for index, entry in enumerate(value))
        elif not is_absent(value):
            yield (key,), value


def is_absent(value: object) -> bool:
    return value is None or value == "" or value == []


def read(path: str, data: bytes, version: str = DEFAULT_VERSION) -> Document:
    from okf.bundle import markdown

    source = text.decode(data)
    block, fields = frontmatter.locate(source), frontmatter.read(source)
    outline = markdown.read(source, block.body if block else 0)
    return Document(path, version, source, block is not None, fields or Parsed(source, {}, {}), outline)


def is_document(path: str) -> bool:
    return path.endswith(".md") and not is_hidden(path)


def is_hidden(path: str) -> bool:
    """Dot-paths are not part of a bundle, and neither are a JavaScript project's dependencies."""
    return path.startswith((".", "node_modules/")) or "/." in path or "/node_modules/" in path


def declared_version(tree: Tree) -> str | None:
    try:
        fields = frontmatter.read(text.decode(tree.read("index.md") or b""))
    except Unreadable:
        return None  # The rules report it when they get to that file.
    return (fields.text("okf_version") or None) if fields else None


def version_of(tree: Tree) -> str:
    declared = declared_version(tree) or DEFAULT_VERSION
    return declared if declared in KNOWN_VERSIONS else KNOWN_VERSIONS[-1]
