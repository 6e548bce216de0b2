"""Add okf's MCP server to Codex's TOML settings, and remove it so that the file has its original bytes again.

tomlkit reads the file, tells how `mcp_servers` is written, and replaces an inline table in place. The new entry's text
is written out here, because a key that tomlkit adds and deletes leaves blank lines behind, and a table that it adds
after a dotted key takes in the keys that follow.
"""

import re
from typing import TYPE_CHECKING, Any

from okf.bundle import edits
from okf.bundle.edits import Splice
from okf.errors import ParseError
from okf.util import text

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_SERVERS = "mcp_servers"
_ENTRY = {"command": "okf", "args": ["mcp"]}
_AS_TABLE = '[mcp_servers.okf]\ncommand = "okf"\nargs = ["mcp"]'
# How an inline `mcp_servers` table starts once okf's entry is in it.
_INLINE_START = '{ okf = { command = "okf", args = ["mcp"] }'
_FIX = "Correct it, or add [mcp_servers.okf] by hand."


def has_server(data: bytes) -> bool:
    return _okf_entry(_parse(text.decode(data))) is not None


def add_server(data: bytes | None) -> bytes:
    """Add okf's server to settings that have none of that name. `data` is None if there is no file yet."""
    is_new = data is None
    data = data or b""
    source = text.decode(data)
    document = _parse(source)
    if inline := _inline_table_text(document):
        comma = "," if document[_SERVERS] else ""
        edited = _replace_inline_table(document, _INLINE_START + comma + inline.removeprefix("{"))
    elif is_new:
        edited = f"{_AS_TABLE}\n"
    elif not source or source.endswith("\n"):
        # An empty file gets the blank line too, which tells `remove_server` that okf did not create it.
        edited = f"{source}\n{_AS_TABLE}\n"
    else:
        # The file goes on lacking its last line break, which tells `remove_server` not to leave one.
        edited = f"{source}\n\n{_AS_TABLE}"
    if _okf_entry(_parse(edited)) != _ENTRY:
        raise ParseError(f"{_SERVERS} is not a table", _FIX)
    return _apply_difference(data, source, edited)


def remove_server(data: bytes) -> bytes | None:
    """Return the settings without okf's server, or None if okf made the file. An entry that someone changed stays."""
    source = text.decode(data)
    document = _parse(source)
    if _okf_entry(document) != _ENTRY:
        return data
    inline = _inline_table_text(document)
    if inline is None:
        edited = _without_table(source)
    elif inline.startswith(_INLINE_START):
        other_servers = re.sub(r"^\s*,", "", inline.removeprefix(_INLINE_START))
        edited = _replace_inline_table(document, "{" + other_servers)
    else:
        # Someone has moved or reformatted the entry, so there are no original bytes to go back to.
        servers: Any = document[_SERVERS]
        del servers["okf"]
        edited = document.as_string()
    return None if source == f"{_AS_TABLE}\n" else _apply_difference(data, source, edited)


def _parse(source: str) -> "TOMLDocument":
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        return tomlkit.parse(source)
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise ParseError(f"okf cannot add a table to this TOML: {error}", _FIX) from None


def _okf_entry(document: "TOMLDocument") -> Any:
    servers = document.unwrap().get(_SERVERS)
    return servers.get("okf") if isinstance(servers, dict) else None


def _inline_table_text(document: "TOMLDocument") -> str | None:
    """Return `mcp_servers` from brace to brace, or None unless it is an inline table."""
    from tomlkit.items import InlineTable

    servers = document.get(_SERVERS)
    return servers.as_string() if isinstance(servers, InlineTable) else None


def _replace_inline_table(document: "TOMLDocument", table_text: str) -> str:
    """Return the text of the document with `mcp_servers` replaced. A comment on its line stays."""
    document[_SERVERS] = _parse(f"{_SERVERS} = {table_text}")[_SERVERS]
    return document.as_string()


def _without_table(source: str) -> str:
    """Cut out the table that `add_server` appended, with the line breaks that it added."""
    before, table, after = source.rpartition(_AS_TABLE)
    if not table:
        return source
    if not after:
        return before.removesuffix("\n\n")
    if before == "\n" or before.endswith("\n\n"):
        before = before.removesuffix("\n")
    return before + after.removeprefix("\n")


def _apply_difference(data: bytes, source: str, edited: str) -> bytes:
    """Change `data`, whose text is `source`, only where `edited` differs, so that its BOM and line endings stay."""
    start = _common_prefix_length(source, edited)
    same_at_end = _common_prefix_length(source[start:][::-1], edited[start:][::-1])
    return edits.apply(data, [Splice(start, len(source) - same_at_end, edited[start : len(edited) - same_at_end])])


def _common_prefix_length(first: str, second: str) -> int:
    shorter = min(len(first), len(second))
    return next((offset for offset in range(shorter) if first[offset] != second[offset]), shorter)
