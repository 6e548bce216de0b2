"""Finds and reads the YAML block at the top of a Markdown file."""

import re
from typing import NamedTuple

from okf import limits
from okf.bundle.yaml_values import Parsed
from okf.errors import OverLimit, Unreadable

_FENCE = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)


class Block(NamedTuple):
    """Offsets: the YAML is `text[start:end]`, and the body starts at `body`."""

    start: int
    end: int
    body: int


def locate(text: str) -> Block | None:
    opening = _FENCE.match(text)
    if not opening:
        return None
    closing = _FENCE.search(text, opening.end())
    if not closing:
        raise Unreadable("the frontmatter is never closed", "End it with a line that holds only ---.")
    if closing.start() > limits.FRONTMATTER_CHARACTERS:
        message = f"the frontmatter is longer than {limits.FRONTMATTER_CHARACTERS:,} characters"
        raise OverLimit(message, "Move the bulk into the body or an asset.")
    return Block(opening.end(), closing.start(), closing.end())


def read(text: str) -> Parsed | None:
    """The frontmatter, whose data is always a mapping; None if the file has none."""
    from okf.bundle import yaml_reader

    block = locate(text)
    if block is None:
        return None
    parsed = yaml_reader.parse(text, block.start, block.end)
    if not isinstance(parsed.data, dict):
        found = "empty" if parsed.data is None else "a list" if isinstance(parsed.data, list) else "plain text"
        fix = "Write `key: value` lines, with a space after each colon."
        raise Unreadable(f"the frontmatter is {found}, not a YAML mapping", fix, parsed.position(()))
    return parsed


def body(text: str) -> str:
    block = locate(text)
    return text[block.body :] if block else text
