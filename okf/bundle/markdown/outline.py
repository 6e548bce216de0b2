"""What okf needs to know about a Markdown body."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from okf.errors import Position
from okf.util.regex import lazy_compile
from okf.util.text import nfc, one_line

_HTML_ANCHOR = lazy_compile(r"""\s(?:id|name)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""", re.IGNORECASE)
_HTML_HEADING = lazy_compile(r"<h[1-6][^<>]{0,200}>(.{0,500}?)</h[1-6]>", re.IGNORECASE | re.DOTALL)
_NOT_IN_ASCII_ANCHOR = lazy_compile(r"[^a-z0-9_ -]")
_MARKUP = lazy_compile(r"[\\`*\[\]<>&|~_](?<![A-Za-z0-9]_(?=[A-Za-z0-9]))")


class Link(NamedTuple):
    """A link or an image. A reference link stands where its definition does, since that is what to correct."""

    target: str
    position: Position
    # Offsets of the destination as written, without any angle brackets.
    span: tuple[int, int] | None = None
    # False for a definition that no link refers to.
    used: bool = True


class Heading(NamedTuple):
    level: int
    text: str
    position: Position
    # Written with `#`, not underlined.
    is_atx: bool = True
    # Inside a quote or a list.
    is_nested: bool = False


class CodeBlock(NamedTuple):
    fenced: bool
    position: Position
    last_line: int
    is_nested: bool


class Footnote(NamedTuple):
    label: str
    is_definition: bool
    position: Position


class Html(NamedTuple):
    text: str
    position: Position


class Outline(NamedTuple):
    """Nothing inside a code span or block is in any of these."""

    links: Sequence[Link]
    headings: Sequence[Heading]
    code_blocks: Sequence[CodeBlock]
    footnotes: Sequence[Footnote]
    html: Sequence[Html]
    # What was meant as a link, and is plain text because its target has a space in it.
    malformed_links: Sequence[Link] = ()
    # Where each outermost list starts.
    lists: Sequence[Position] = ()

    def anchors(self) -> list[str]:
        """What may follow `#` in a link to this file."""
        repeats: dict[str, int] = {}
        for heading in self.headings:
            name = first = github_anchor(heading.text)
            while name in repeats:
                repeats[first] += 1
                name = f"{first}-{repeats[first]}"
            repeats[name] = 0
        tags = [html.text for html in self.html if not html.text.startswith("<!--")]
        repeats |= {
            github_anchor(re.sub("<[^<>]*>", "", found).strip()): 0
            for tag in tags
            for found in _HTML_HEADING.findall(tag)
        }
        return [*repeats, *(nfc("".join(found)).lower() for tag in tags for found in _HTML_ANCHOR.findall(tag))]


def github_anchor(heading: str) -> str:
    """Lower case; letters, marks, numbers, `_` and `-` stay; each space becomes a hyphen."""
    if heading.isascii():
        return _NOT_IN_ASCII_ANCHOR.sub("", heading.lower()).replace(" ", "-")
    kept = (
        character
        for character in nfc(heading).lower()
        if character in " -" or unicodedata.category(character).startswith(("L", "M", "Nd", "Nl", "Pc"))
    )
    return "".join(kept).replace(" ", "-")


def code_fence(language: str, content: str) -> str:
    """A code block that nothing in `content` can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}{language}\n{content.rstrip(chr(10))}\n{fence}"


def escape_markdown(text: str, length: int | None = None) -> str:
    """One line that Markdown shows as exactly this text."""
    line = one_line(text, length)
    return _MARKUP.sub(r"\\\g<0>", line) if _MARKUP.search(line) else line
