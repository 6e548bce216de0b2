"""Define the things that an `Outline` finds in a Markdown body.

A `position` is where the thing starts. A `span` holds offsets into the file's text, for editing it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from okf.errors import Position

TextSpan = tuple[int, int]


class Link(NamedTuple):
    """A link or an image. A reference link stands where its definition does, since that is what to correct."""

    target: str
    position: Position
    # The target as written, without any angle brackets or quotes.
    span: TextSpan
    # False for a definition that no link refers to.
    used: bool = True


class WikiLink(NamedTuple):
    """`[[target]]` or `[[target|label]]`. With `!` before it, the target is embedded."""

    target: str
    label: str
    is_embed: bool
    position: Position
    span: TextSpan


class Heading(NamedTuple):
    level: int
    # Without markup, and without any `{#id}`.
    text: str
    position: Position
    # Written with `#`, not underlined.
    is_atx: bool
    # Inside a quote or a list.
    is_nested: bool
    # The id that `{#id}` gives it, and that attribute as written, with the space before it.
    id: str = ""
    attribute: str = ""


class CodeBlock(NamedTuple):
    fenced: bool
    position: Position
    last_line: int
    is_nested: bool
    # What follows the opening fence, such as `python`.
    info: str = ""


class CodeSpan(NamedTuple):
    text: str
    position: Position
    # With its backticks.
    span: TextSpan


class Math(NamedTuple):
    """A formula between dollar signs. One in a `math` fence is a `CodeBlock`."""

    text: str
    is_display: bool
    position: Position
    # With its dollar signs.
    span: TextSpan


class Footnote(NamedTuple):
    label: str
    is_definition: bool
    position: Position


class Html(NamedTuple):
    """An HTML block, or one inline tag or comment."""

    text: str
    position: Position
    span: TextSpan


class Block(NamedTuple):
    """A block of any depth. A container comes before the blocks inside it."""

    # paragraph, heading, code, html, rule or row; or a container: table, quote, list, item or footnote.
    # An item of a tight list holds its text directly, with no paragraph.
    kind: str
    position: Position
    # Just past its last character.
    end: Position
    span: TextSpan
    # How many containers enclose it.
    depth: int
    # The texts of the headings that it stands under, outermost first.
    trail: Sequence[str]
    # For an item of a task list, whether it is ticked.
    checked: bool | None = None
    # For a quote that is an alert: note, tip, important, warning or caution.
    alert: str = ""
