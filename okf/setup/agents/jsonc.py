"""Adds a value to another tool's JSON settings, and takes it out again. Comments and layout stay as they are."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from okf.bundle import edits
from okf.bundle.edits import Splice
from okf.errors import ParseError
from okf.util import text
from okf.util.regex import lazy_compile

_TOKEN = lazy_compile(r'"(?:[^"\\\n]|\\.)*+"|//[^\n]*|/\*[\s\S]*?\*/|[\w.+-]+|\S')


class _Node(NamedTuple):
    # Where it starts together with its key, where the value starts, and where that ends.
    first: int
    start: int
    end: int
    key: str | None
    children: Sequence["_Node"]


def value_at(data: bytes | None, keys: Sequence[str]) -> Any:
    value = _parsed(data)[1]
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def add_value(data: bytes | None, keys: Sequence[str], addition: dict[str, Any] | list[Any]) -> bytes:
    """Puts one member into the object, or one element into the list, at `keys`. What leads there is made as needed."""
    data = data if data and data.strip() else b"{}\n"
    source, _, root = _parsed(data)
    trail = _trail(root, keys)
    for key in reversed(keys[len(trail) - 1 :]):
        addition = {key: addition}
    node = trail[-1]
    if source[node.start] != ("{" if isinstance(addition, dict) else "["):
        message = f"{'.'.join(keys[: len(trail) - 1])} is not {'an object' if isinstance(addition, dict) else 'a list'}"
        raise ParseError(message, "Correct it.", text.position_at(source, node.start))
    step = (_indent(source, root.children[0].first) if root.children else "") or "  "
    outer = _indent(source, node.first)
    lines = json.dumps(addition, indent=step).split("\n")[1:-1]
    content = "".join(f"\n{outer}{line}" for line in lines)
    if node.children:
        return edits.apply(data, [Splice(node.children[-1].end, node.children[-1].end, f",{content}")])
    closing = "" if "\n" in source[node.start : node.end] else f"\n{outer}"
    return edits.apply(data, [Splice(node.start + 1, node.start + 1, content + closing)])


def remove_value(data: bytes, keys: Sequence[str | int]) -> bytes | None:
    """Takes out the value at `keys`, and the containers that this empties. None if nothing is left."""
    source, _, root = _parsed(data)
    *trail, node = _trail(root, keys)
    while trail and not (source[trail[-1].start + 1 : node.first] + source[node.end : trail[-1].end - 1]).strip():
        node = trail.pop()
    if not trail:
        rest = source[: root.start] + source[root.end :]
        return edits.apply(data, [Splice(root.start, root.end, "{}")]) if rest.strip() else None
    siblings = trail[-1].children
    place = siblings.index(node)
    # The comma before it goes too, or for the first one the comma after it.
    gap = (
        (siblings[place - 1].end, node.first)
        if place
        else (node.end, siblings[1].first if siblings[1:] else trail[-1].end)
    )
    commas = [Splice(token.start(), token.end(), "") for token in _TOKEN.finditer(source, *gap) if token[0] == ","]
    line = source.rfind("\n", 0, node.first)
    # Its line break goes with it, unless that would put what follows it into a comment.
    is_joinable = "//" not in source[gap[0] if place else trail[-1].start : line] or source[node.end] == "\n"
    start = line if line >= 0 and not source[line : node.first].strip() and is_joinable else node.first
    return edits.apply(data, sorted([*commas, Splice(start, node.end, "")]))


def _indent(source: str, offset: int) -> str:
    line = source[source.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _trail(root: _Node, keys: Sequence[str | int]) -> list[_Node]:
    """The root, and as many of the nodes on the way to `keys` as exist."""
    trail = [root]
    for key in keys:
        children = trail[-1].children
        child = children[key] if isinstance(key, int) else {child.key: child for child in children}.get(key)
        if child is None:
            break
        trail.append(child)
    return trail


def _tokens(source: str) -> list[re.Match[str]]:
    """Without comments and trailing commas, which several editors allow."""
    found = [token for token in _TOKEN.finditer(source) if not token[0].startswith(("//", "/*"))]
    return [
        t
        for t, following in zip(found, [*found[1:], None], strict=False)
        if not (t[0] == "," and following and following[0] in "]}")
    ]


def _load(source: str) -> Any:
    blanked = list(re.sub("[^\n]", " ", source))
    for token in _tokens(source):
        blanked[token.start() : token.end()] = token[0]
    return json.loads("".join(blanked))


def _parsed(data: bytes | None) -> tuple[str, Any, _Node]:
    source = text.decode(data if data and data.strip() else b"{}")
    try:
        value = _load(source)
        tokens = iter(token for token in _tokens(source) if token[0] not in ",:")
        root = _node(next(tokens), tokens)
    except json.JSONDecodeError as error:
        raise ParseError(f"this is not JSON: {error.msg}", "Correct it.", text.position_at(source, error.pos)) from None
    except (RecursionError, ValueError):
        raise ParseError("this JSON is nested too deeply, or holds too long a number", "Correct it.") from None
    if not isinstance(value, dict):
        raise ParseError("this is not a JSON object", "Correct it.")
    return source, value, root


def _node(token: re.Match[str], tokens: Iterator[re.Match[str]], key: re.Match[str] | None = None) -> _Node:
    children, last = [], token
    if token[0] in ("{", "["):
        while (last := next(tokens))[0] not in ("}", "]"):
            children.append(_node(next(tokens), tokens, last) if token[0] == "{" else _node(last, tokens))
    return _Node((key or token).start(), token.start(), last.end(), key and json.loads(key[0]), children)
