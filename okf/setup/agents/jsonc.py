"""Add a value to another tool's JSON settings, and take it out again, keeping the file's comments and layout.

Editors allow comments and trailing commas in these files. The text is parsed into nodes that know their offsets, and
each edit replaces only a small span of it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from okf.bundle import edits
from okf.bundle.edits import Splice
from okf.errors import ParseError
from okf.util import text
from okf.util.regex import lazy_compile

# A string, a comment of either kind, a number or word, or any other single character.
_TOKEN = lazy_compile(r'"(?:[^"\\\n]|\\.)*+"|//[^\n]*|/\*[\s\S]*?\*/|[\w.+-]+|\S')
_Token = re.Match[str]


class _Node(NamedTuple):
    """A JSON value and its offsets in the text."""

    # Where its key starts. Without a key, this is `value_start`.
    start: int
    value_start: int
    end: int
    key: str | None
    children: Sequence["_Node"]


class _Document(NamedTuple):
    source: str
    value: dict[str, Any]
    root: _Node


def value_at(data: bytes | None, keys: Sequence[str]) -> Any:
    """Return the value that `keys` lead to, or None if there is none."""
    value: Any = _parse(data).value
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def add_value(data: bytes | None, keys: Sequence[str], addition: dict[str, Any] | list[Any]) -> bytes:
    """Append the content of `addition` to the object or list at `keys`, creating that and its parents as needed.

    An object or list that was there and empty gets a blank line at its end, which tells `remove_value` to keep it.
    """
    is_new = data is None
    if not data or not data.strip():
        data = b"{}\n"
    source, _, root = _parse(data)
    nodes = _nodes_along(root, keys)
    container = nodes[-1]
    depth = len(nodes) - 1
    for missing_key in reversed(keys[depth:]):
        addition = {missing_key: addition}
    bracket, expected = ("{", "an object") if isinstance(addition, dict) else ("[", "a list")
    if source[container.value_start] != bracket:
        position = text.position_at(source, container.value_start)
        raise ParseError(f"{'.'.join(keys[:depth])} is not {expected}", "Correct it.", position)

    indent_step = _indent_at(source, root.children[0].start) if root.children else ""
    margin = _indent_at(source, container.start)
    lines_between_brackets = json.dumps(addition, indent=indent_step or "  ").split("\n")[1:-1]
    content = "".join(f"\n{margin}{line}" for line in lines_between_brackets)
    if container.children:
        offset = container.children[-1].end
        content = f",{content}"
    else:
        offset = container.value_start + 1
        inside = source[offset : container.end - 1]
        if not is_new and not inside.strip():
            content += f"\n\n{margin}"
        elif "\n" not in inside:
            content += f"\n{margin}"
    return edits.apply(data, [Splice(offset, offset, content)])


def remove_value(data: bytes, keys: Sequence[str | int]) -> bytes | None:
    """Remove the value at `keys`, and the containers that were made for it. Return None if nothing is left.

    A value that someone has put a comment in stays.
    """
    source, _, root = _parse(data)
    *parents, node = _nodes_along(root, keys)
    if _has_comment(source, node):
        return data
    while parents and _is_only_content(source, parents[-1], node):
        mark = f"\n\n{_indent_at(source, parents[-1].start)}"
        if source.startswith(mark, node.end):
            return edits.apply(data, [Splice(parents[-1].value_start + 1, node.end + len(mark), "")])
        if _has_comment(source[: parents[-1].value_start], parents[-1]):
            break
        node = parents.pop()
    if parents:
        return edits.apply(data, _removal_splices(source, parents[-1], node))
    comments_outside = source[: root.value_start] + source[root.end :]
    if comments_outside.strip():
        return edits.apply(data, [Splice(root.value_start, root.end, "{}")])
    return None


def _has_comment(source: str, node: _Node) -> bool:
    return any(token[0].startswith(("//", "/*")) for token in _TOKEN.finditer(source, node.start, node.end))


def _is_only_content(source: str, parent: _Node, node: _Node) -> bool:
    """Tell whether there is only white space around `node` between its parent's brackets."""
    return not (source[parent.value_start + 1 : node.start] + source[node.end : parent.end - 1]).strip()


def _removal_splices(source: str, parent: _Node, node: _Node) -> list[Splice]:
    """Return the edits that remove `node`, one comma beside it, and its line if it has that to itself."""
    siblings = parent.children
    position = siblings.index(node)
    # The comma before the node goes, or for a first child the comma after it.
    if position > 0:
        previous_end = siblings[position - 1].end
        comma_span = (previous_end, node.start)
    else:
        previous_end = parent.value_start
        comma_span = (node.end, siblings[1].start if len(siblings) > 1 else parent.end)
    commas = [
        Splice(token.start(), token.end(), "") for token in _TOKEN.finditer(source, *comma_span) if token[0] == ","
    ]

    line_break = source.rfind("\n", 0, node.start)
    starts_its_line = line_break >= 0 and not source[line_break : node.start].strip()
    # Without the line break, whatever follows the node would become part of a comment on the line before.
    would_join_comment = "//" in source[previous_end:line_break] and source[node.end] != "\n"
    start = line_break if starts_its_line and not would_join_comment else node.start
    return sorted([*commas, Splice(start, node.end, "")])


def _indent_at(source: str, offset: int) -> str:
    line = source[source.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _nodes_along(root: _Node, keys: Sequence[str | int]) -> list[_Node]:
    """Return the root, and as many of the nodes on the way to `keys` as exist."""
    nodes = [root]
    for key in keys:
        children = nodes[-1].children
        # Of two members with one key the last counts, as it does for `json.loads`.
        child = children[key] if isinstance(key, int) else {child.key: child for child in children}.get(key)
        if child is None:
            break
        nodes.append(child)
    return nodes


def _parse(data: bytes | None) -> _Document:
    """Parse settings that must be a JSON object. An empty file counts as an empty object."""
    source = text.decode(data if data and data.strip() else b"{}")
    tokens = _strict_json_tokens(source)
    try:
        value = json.loads(_keep_only(source, tokens))
        stream = (token for token in tokens if token[0] not in (",", ":"))
        root = _read_node(next(stream), stream)
    except json.JSONDecodeError as error:
        raise ParseError(f"this is not JSON: {error.msg}", "Correct it.", text.position_at(source, error.pos)) from None
    except (RecursionError, ValueError):
        raise ParseError("this JSON is nested too deeply, or holds too long a number", "Correct it.") from None
    if not isinstance(value, dict):
        raise ParseError("this is not a JSON object", "Correct it.")
    return _Document(source, value, root)


def _strict_json_tokens(source: str) -> list[_Token]:
    """Return the tokens, without comments and trailing commas."""
    tokens: list[_Token] = []
    for token in _TOKEN.finditer(source):
        if token[0].startswith(("//", "/*")):
            continue
        if token[0] in ("]", "}") and tokens and tokens[-1][0] == ",":
            tokens.pop()
        tokens.append(token)
    return tokens


def _keep_only(source: str, tokens: list[_Token]) -> str:
    """Turn everything but the tokens and line breaks into spaces, so that an error's offset still fits `source`."""
    characters = list(re.sub("[^\n]", " ", source))
    for token in tokens:
        characters[token.start() : token.end()] = token[0]
    return "".join(characters)


def _read_node(first: _Token, stream: Iterator[_Token], key: _Token | None = None) -> _Node:
    """Read the value that starts with `first`, from a stream of valid JSON that has no commas or colons."""
    children = []
    last = first
    if first[0] in ("{", "["):
        while (last := next(stream))[0] not in ("}", "]"):
            if first[0] == "{":
                children.append(_read_node(next(stream), stream, key=last))
            else:
                children.append(_read_node(last, stream))
    return _Node(
        start=(key or first).start(),
        value_start=first.start(),
        end=last.end(),
        key=json.loads(key[0]) if key else None,
        children=children,
    )
