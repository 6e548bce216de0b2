"""Tells who wrote the file at a view's path, and so whether it may be replaced."""

import hashlib
import json
import re
from collections.abc import Iterable
from enum import Enum

from okf import limits
from okf.errors import ParseError
from okf.project import layout
from okf.trees import Tree
from okf.util import text
from okf.util.regex import lazy_compile

_SEAL = lazy_compile(r"^(?:# |<!-- )okf-digest: ([0-9a-f]{64})(?: -->)?\n", re.MULTILINE)
_VERSION = lazy_compile(r"""^[{\s]{0,4}["']?version["']?\s*:\s*["']?([0-9]+)""", re.MULTILINE)
_TENANT = "t-[0-9a-f]{32}"
_CLINEFLOW_LINE = lazy_compile(
    r"|# Knowledge Update Log|# Task Journals|# Topic: [a-z0-9-]+|Tenant work streams:|## [0-9]{4}-[0-9]{2}-[0-9]{2}"
    rf"|\* \*\*{_TENANT}\*\*: .*"
    rf"|\* \[.*\]\(.*\) — (?:topic `[a-z0-9-]+`, tenant `{_TENANT}`\.|`{_TENANT}` / `[0-9a-f-]+`)"
)
_CLINEFLOW_FILLS = {"version", "updated_at", "generated_at", "ledger", "records", "items", "latest_change", "events"}


class ViewOrigin(Enum):
    # As okf or ClineFlow rendered it: nothing is lost by replacing it.
    GENERATED = "generated"
    EDITED = "edited"
    # Never generated: a schema-1 ledger, or a plain bundle's own log.
    HANDWRITTEN = "handwritten"


def add_header(comment: str, notice: Iterable[str], body: str) -> str:
    """Puts a header on `body`, with a digest of everything but the digest's own line."""
    header = "".join(map(comment.format, notice))
    return header + comment.format(f"okf-digest: {_digest(header + body)}") + body


def claimed_digest(content: str) -> str | None:
    match = _SEAL.search(content)
    return match[1] if match else None


def decode_view(data: bytes) -> str:
    """A view's text. One saved in another encoding must count as edited, not stop the command."""
    try:
        return text.decode(data, limits.VIEW_BYTES)
    except ParseError:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")


def view_origin(path: str, content: str) -> ViewOrigin:
    if match := _SEAL.search(content):
        rest = content[: match.start()] + content[match.end() :]
        return ViewOrigin.GENERATED if _digest(rest.rstrip("\n") + "\n") == match[1] else ViewOrigin.EDITED
    if not content.strip():
        return ViewOrigin.GENERATED
    if path.endswith(".md"):
        rendered = all(map(_CLINEFLOW_LINE.fullmatch, content.split("\n")))
        return ViewOrigin.GENERATED if rendered else ViewOrigin.HANDWRITTEN
    if _is_clineflow_ledger(content):
        return ViewOrigin.GENERATED
    version = _VERSION.search(content)
    return ViewOrigin.HANDWRITTEN if version and version[1] in ("1", "2") else ViewOrigin.EDITED


def is_schema_1(tree: Tree) -> bool:
    """Whether the bundle still has ClineFlow's earlier, hand-written ledgers."""
    ledgers = ((path, tree.read(path)) for path in layout.LEDGER_FILES.values())
    return any(data and view_origin(path, decode_view(data)) is ViewOrigin.HANDWRITTEN for path, data in ledgers)


def _is_clineflow_ledger(content: str) -> bool:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        return False
    # ClineFlow leaves the sections empty, so anything in one was put there by hand.
    return (
        isinstance(data, dict)
        and data.keys() >= {"ledger", "records", "items"}
        and not any(value for key, value in data.items() if key not in _CLINEFLOW_FILLS)
    )


def _digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()
