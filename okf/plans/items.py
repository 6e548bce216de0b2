"""A plan's items, and reading them from a file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from okf import limits
from okf.authoring import add
from okf.bundle import data_files
from okf.concepts import kinds
from okf.errors import OkfError, ParseError
from okf.path_types import BundlePath
from okf.util import schema, text

VERBS = ("write", "add", "change", "move", "remove")
# For each verb, the keys that an item must have and those that it may.
_KEYS = {
    "write": (("path", "text"), ()),
    "add": (("path", "text"), ("after", "line")),
    "change": (("path", "old", "new"), ("line",)),
    "move": (("path", "to"), ()),
    "remove": (("path",), ("old", "line")),
}
_NO_PATH = BundlePath("")
_SHAPE = "`okf plan new --help` shows the form."


@dataclass(frozen=True)
class Item:
    """Paths are relative to the bundle."""

    verb: str
    reason: str
    path: BundlePath = _NO_PATH
    # The whole lines that it quotes: those to change or remove, or those to add after.
    quoted: str = ""
    # What it puts there.
    text: str = ""
    line: int = 0
    to: BundlePath = _NO_PATH
    # In place of a path and a text: a concept that gets its number when the plan is applied.
    kind: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)
    # More frontmatter and a last section for that concept, which say where it came from.
    provenance: Mapping[str, Any] = field(default_factory=dict)
    # What makes two proposals the same one, where their wording can differ.
    key: str = ""
    # What the bundle held when the plan was made: a file's digest, or which of how many places the quote meant.
    seen: str = ""

    @property
    def fingerprint(self) -> str:
        parts = [
            self.verb,
            self.path,
            self.quoted,
            self.text,
            self.to,
            self.kind,
            json.dumps(self.fields, sort_keys=True),
        ]
        return (
            self.key or text.digest("\0".join(" ".join(part.split()) for part in parts).encode(errors="replace"))[:24]
        )

    @property
    def is_about_lines(self) -> bool:
        return self.verb == "add" or bool(self.quoted)


def read(data: bytes, name: str) -> tuple[str, list[Item]]:
    """The title, and the items with their paths as they were typed."""
    try:
        value = data_files.read_input(data, typed_keys=("line", "draft", "significance"))
        is_bare = isinstance(value, list)
        given = {"items": value} if is_bare else value
        problems = [(violation.keys, violation.message) for violation in schema.violations("plan", given)]
        for keys, message in problems or [
            found for n, entry in enumerate(given["items"]) for found in _problems(n, entry)
        ]:
            raise ParseError(message, _SHAPE, data_files.position_of(data, keys[is_bare:]))
    except ParseError as error:
        raise OkfError(error.describe(name), error.fix) from None
    if len(given["items"]) > limits.PLAN_ITEMS:
        raise OkfError(f"{name} has more than {limits.PLAN_ITEMS:,} items", "Make several plans of it.")
    return given.get("title", ""), [_item(entry) for entry in given["items"]]


def _problems(number: int, entry: dict[str, Any]) -> list[tuple[schema.KeyPath, str]]:
    verb, place = entry["verb"], ("items", number)
    required, optional = (("kind", "fields"), ()) if verb == "write" and "kind" in entry else _KEYS[verb]
    found = [(place, f"item {number + 1} needs `{key}` in order to {verb}") for key in required if key not in entry]
    # Without this, a slip in one key would turn the removal of a line into that of the file.
    optional = () if verb == "remove" and "old" not in entry else optional
    extra = [key for key in entry if key not in (*required, *optional, "verb", "reason")]
    problems: list[tuple[schema.KeyPath, str]] = [
        *found,
        *(((*place, key), f"`{key}` means nothing in this item") for key in extra),
    ]
    if "kind" in entry and not problems:
        if entry["kind"] not in kinds.KINDS:
            return [((*place, "kind"), f"kind must be one of {', '.join(kinds.KINDS)}")]
        shape = add.input_schema(kinds.KINDS[entry["kind"]])
        for key in ("supersedes", "relations"):
            shape["properties"].pop(key, None)
        violations = schema.explain(schema.validator_for(shape), entry["fields"])
        return [((*place, "fields", *violation.keys), violation.message) for violation in violations]
    return problems


def _item(entry: dict[str, Any]) -> Item:
    def lines(*keys: str) -> str:
        return text.normalize(next((entry[key] for key in keys if key in entry), ""))

    return Item(
        entry["verb"],
        entry["reason"].strip(),
        entry.get("path", ""),
        lines("old", "after").strip("\n"),
        lines("text", "new").rstrip("\n"),
        entry.get("line", 0),
        entry.get("to", ""),
        entry.get("kind", ""),
        entry.get("fields", {}),
    )
