"""Read one Markdown file of a bundle into a `Document`: its text, its frontmatter and the outline of its body."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from okf import limits
from okf.bundle import frontmatter
from okf.bundle.links import RESERVED_NAMES
from okf.bundle.yaml.values import YamlDocument
from okf.errors import EncodingError, LimitError
from okf.trees import Tree
from okf.util import clock, text
from okf.util.schema import KeyPath

if TYPE_CHECKING:  # A commit of code alone reads no Markdown, and should not pay for importing the model.
    from okf.bundle.markdown.elements import Heading
    from okf.bundle.markdown.outline import Outline

KNOWN_VERSIONS = ("0.1", "0.2", "0.3")
DEFAULT_VERSION = "0.2"


@dataclass(eq=False, repr=False)
class Document:
    """A parsed Markdown file. `path` usually starts at the bundle, and its links are resolved from the same base."""

    path: str
    # The OKF version to check it by, one of `KNOWN_VERSIONS`.
    version: str
    # With LF line endings and no byte-order mark. All positions refer to this.
    text: str
    has_frontmatter: bool
    # Empty if there is no frontmatter.
    fields: YamlDocument
    outline: "Outline"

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

    def section(self, heading: "Heading") -> range:
        """Return the numbers of the lines under a heading, up to the next heading of its level or higher."""
        first = heading.position.line + 1
        for other in self.outline.headings:
            if other.position > heading.position and other.level <= heading.level:
                return range(first, other.position.line)
        return range(first, self.text.count("\n") + 2)

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset at which each line starts, counting lines from 1, and then the end of the text."""
        return [0, *text.Lines(self.text).starts, len(self.text)]

    def entries(self, key: str) -> list[tuple[KeyPath, Any]]:
        """Return the entries of a list field, each with its keys. A single value counts as a list of one."""
        value = self.fields.data.get(key)
        if isinstance(value, list):
            return [((key, index), entry) for index, entry in enumerate(value)]
        return [] if value is None or value == "" else [((key,), value)]


def is_absent(value: object) -> bool:
    """Tell whether a frontmatter value is empty, which OKF treats like a missing one."""
    return value is None or value == "" or value == []


def read(path: str, data: bytes, version: str = DEFAULT_VERSION) -> Document:
    """Parse a file. Raise `ParseError` if it is not UTF-8, its frontmatter is broken, or it is past a limit."""
    from okf.bundle.markdown import outline

    source = text.decode(data)
    _require_within_limits(source)
    block = frontmatter.locate(source)
    if block is None:
        return Document(path, version, source, False, YamlDocument(source, {}), outline.parse_markdown(source))
    return Document(
        path, version, source, True, frontmatter.read_block(source, block), outline.parse_markdown(source, block.body)
    )


def read_body(path: str, data: bytes, version: str = DEFAULT_VERSION) -> Document:
    """Parse what can be read of a file that `read` refuses, so that its links and headings are still known.

    The result has no fields. Bytes that are not UTF-8 are replaced, so such a file can be searched but not edited.
    Raise `LimitError` if the body itself is past a limit.
    """
    from okf.bundle.markdown import outline

    source = _decode_leniently(data)
    _require_within_limits(source)
    start = frontmatter.body_start(source)
    return Document(path, version, source, start > 0, YamlDocument(source, {}), outline.parse_markdown(source, start))


def _decode_leniently(data: bytes) -> str:
    try:
        return text.decode(data)
    except EncodingError:
        encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def unparsed(path: str, source: str, version: str = DEFAULT_VERSION) -> Document:
    """Return a document that has only its text, to stand in for a file that cannot be parsed."""
    from okf.bundle.markdown import outline

    return Document(path, version, source, False, YamlDocument(source, {}), outline.empty())


def _require_within_limits(source: str) -> None:
    """Refuse too many lines or marks. A parser's time and memory go with those, and size says little about them."""
    if len(source) <= limits.MARKDOWN_LINES:
        return
    if source.count("\n") > limits.MARKDOWN_LINES:
        raise LimitError(f"the file has more than {limits.MARKDOWN_LINES:,} lines", "Split it.")
    if sum(map(source.count, "[|*_~`<")) > limits.MARKDOWN_MARKS:
        message = f"the file has more than {limits.MARKDOWN_MARKS:,} of the characters [ | * _ ~ ` <"
        raise LimitError(message, "Split it.")


def declared_version(tree: Tree) -> str | None:
    """Return the `okf_version` in the bundle's root index file, as written."""
    fields = frontmatter.read_if_readable(tree.read("index.md"))
    return (fields.text("okf_version") or None) if fields else None


def version_of(tree: Tree) -> str:
    """Return the OKF version to check a bundle by. One that okf does not know counts as the newest."""
    declared = declared_version(tree) or DEFAULT_VERSION
    return declared if declared in KNOWN_VERSIONS else KNOWN_VERSIONS[-1]
