"""Finds and reads the YAML block at the top of a Markdown file."""

import re
from typing import NamedTuple

from okf import limits
from okf.bundle import native_yaml
from okf.bundle.yaml_values import Parsed
from okf.errors import OverLimit, Unreadable
from okf.patterns import lazy
from okf.text import decode

_FENCE = lazy(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)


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


def read(text: str, *, exactly: bool = False) -> Parsed | None:
    """The frontmatter, whose data is always a mapping; None if the file has none."""
    block = locate(text)
    return ((not exactly and skim(text, block, has_positions=True)) or _read_exactly(text, block)) if block else None


def read_if_readable(data: bytes | None) -> Parsed | None:
    """For callers that can do without it, and leave it to the rules to say what is wrong with the file."""
    try:
        return read(decode(data or b""))
    except Unreadable:
        return None


def skim(text: str, block: Block, *, has_positions: bool = False) -> Parsed | None:
    """None if the native reader cannot vouch for it."""
    data = native_yaml.read(text[block.start : block.end])
    return None if data is None else Parsed(text, data, lambda: _read_exactly(text, block).spots, has_positions)


def _read_exactly(text: str, block: Block) -> Parsed:
    from okf.bundle import yaml_reader

    parsed = yaml_reader.parse(text, block.start, block.end)
    if not isinstance(parsed.data, dict):
        found = "empty" if parsed.data is None else "a list" if isinstance(parsed.data, list) else "plain text"
        fix = "Write `key: value` lines, with a space after each colon."
        raise Unreadable(f"the frontmatter is {found}, not a YAML mapping", fix, parsed.position(()))
    return parsed


def body(text: str) -> str:
    block = locate(text)
    return text[block.body :] if block else text
