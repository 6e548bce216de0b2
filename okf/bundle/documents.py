"""A Markdown file of a bundle, read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from okf import limits
from okf.bundle import frontmatter
from okf.bundle.links import RESERVED_NAMES
from okf.bundle.markdown import fast
from okf.bundle.markdown.outline import Heading, Outline
from okf.bundle.yaml.values import YamlDocument
from okf.errors import LimitError, ParseError
from okf.trees import Tree
from okf.util import clock, text
from okf.util.schema import KeyPath

KNOWN_VERSIONS = ("0.1", "0.2", "0.3")
DEFAULT_VERSION = "0.2"


@dataclass
class Document:
    """`path` is relative to the bundle. `version` is the OKF version to judge it by, one of `KNOWN_VERSIONS`."""

    path: str
    version: str
    text: str
    has_frontmatter: bool
    fields: YamlDocument
    outline: Outline

    def __post_init__(self) -> None:
        self.name = self.path.rpartition("/")[2]
        self.type = (self.fields.text("type") or "").strip()
        self.is_concept = self.name not in RESERVED_NAMES and bool(self.type)

    @property
    def is_deprecated(self) -> bool:
        return bool(self.fields.get("status") == "deprecated")

    @property
    def stale_after(self) -> str | None:
        """When the document goes stale, in UTC. None if it does not say, or says it in a way that is not a time."""
        written = self.fields.get("stale_after")
        moment = clock.parse_instant(written) if isinstance(written, str) else None
        return clock.format_utc(moment) if moment else None

    def section(self, heading: Heading) -> range:
        """The lines under a heading, up to the next one of its level or higher."""
        later = (
            other
            for other in self.outline.headings
            if other.position > heading.position and other.level <= heading.level
        )
        following = next(later, None)
        return range(heading.position.line + 1, following.position.line if following else self.text.count("\n") + 2)

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset at which each line starts, counting from 1, and then the end of the text."""
        return [0, *text.Lines(self.text).starts, len(self.text)]

    def entries(self, key: str) -> list[tuple[KeyPath, Any]]:
        """The entries of a list field with their places. One value where a list belongs is a list of one."""
        value = self.fields.data.get(key)
        if isinstance(value, list):
            return [((key, index), entry) for index, entry in enumerate(value)]
        return [] if value is None or value == "" else [((key,), value)]


def is_absent(value: object) -> bool:
    return value is None or value == "" or value == []


def read(path: str, data: bytes, version: str = DEFAULT_VERSION) -> Document:
    from okf.bundle.markdown import parser

    source = text.decode(data)
    _require_within_limits(source)
    block, fields = frontmatter.locate(source), frontmatter.read(source, exactly=True)
    outline = parser.parse_markdown(source, block.body if block else 0)
    return Document(path, version, source, block is not None, fields or YamlDocument(source, {}), outline)


def skim_all(files: Mapping[str, bytes], version: str) -> list[Document]:
    """The files that the native readers can vouch for, with no positions, code blocks or comments."""
    located = []
    for path, data in files.items():
        try:
            source = text.decode(data)
            _require_within_limits(source)
            located.append((path, source, frontmatter.locate(source)))
        except ParseError:
            continue
    headers = [frontmatter.skim(source, block) if block else YamlDocument(source, {}) for _, source, block in located]
    outlines = [fast.read_outline(source[block.body :] if block else source) for _, source, block in located]
    return [
        Document(path, version, source, block is not None, fields, outline)
        for (path, source, block), fields, outline in zip(located, headers, outlines, strict=True)
        if fields and outline
    ]


def _require_within_limits(source: str) -> None:
    """A parser's time and memory go with the number of things in a file, which its size says little about."""
    if len(source) <= limits.MARKDOWN_LINES:
        return
    if source.count("\n") > limits.MARKDOWN_LINES:
        raise LimitError(f"the file has more than {limits.MARKDOWN_LINES:,} lines", "Split it.")
    if sum(map(source.count, "[|*_~`<")) > limits.MARKDOWN_MARKS:
        raise LimitError(
            f"the file has more than {limits.MARKDOWN_MARKS:,} of the characters [ | * _ ~ ` <", "Split it."
        )


def declared_version(tree: Tree) -> str | None:
    fields = frontmatter.read_if_readable(tree.read("index.md"))
    return (fields.text("okf_version") or None) if fields else None


def version_of(tree: Tree) -> str:
    declared = declared_version(tree) or DEFAULT_VERSION
    return declared if declared in KNOWN_VERSIONS else KNOWN_VERSIONS[-1]
