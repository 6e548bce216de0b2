"""Define the item, one proposed edit in a plan, and read items from the JSON or YAML that `okf plan new` takes."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from okf import limits
from okf.authoring import add
from okf.bundle import data_files
from okf.concepts import kinds
from okf.errors import OkfError, ParseError, refuse_unreadable
from okf.path_types import BundlePath
from okf.util import schema, text

VERBS = ("write", "add", "change", "move", "remove")
_NO_PATH = BundlePath("")
_SEE_HELP = "`okf plan new --help` shows the form."


class _Keys(NamedTuple):
    """The keys that an entry in the input takes, besides `verb` and `reason`."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()


_KEYS_BY_VERB = {
    "write": _Keys(("path", "text")),
    "add": _Keys(("path", "text"), optional=("after", "line")),
    "change": _Keys(("path", "old", "new"), optional=("line",)),
    "move": _Keys(("path", "to")),
    "remove": _Keys(("path",), optional=("old", "line")),
}


class _Problem(NamedTuple):
    keys: schema.KeyPath
    message: str


@dataclass(frozen=True)
class Item:
    """One proposed edit. The field names are stored in plan.json.

    `path` and `to` are as a user typed them until `matching.resolve_item` has resolved the item.
    """

    verb: str
    reason: str
    path: BundlePath = _NO_PATH
    # The whole lines that the item quotes: those to change or remove, or those to add after.
    quoted: str = ""
    # The new lines, or the whole of the new file.
    text: str = ""
    # The line at which the quote starts, or 0.
    line: int = 0
    to: BundlePath = _NO_PATH
    # In place of a path and a text: a new concept, which gets any number when the plan is applied.
    kind: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)
    # Where that concept came from: more frontmatter, and under `ending` a last section.
    provenance: Mapping[str, Any] = field(default_factory=dict)
    # A fixed fingerprint, for a proposal whose wording can differ from one time to the next.
    key: str = ""
    # What the file held when the plan was made. `matching` describes the form.
    seen: str = ""

    @property
    def fingerprint(self) -> str:
        """The id under which the answer to this proposal is remembered. Its reason and its spacing do not count."""
        if self.key:
            return self.key
        fields = json.dumps(self.fields, sort_keys=True)
        parts = (self.verb, self.path, self.quoted, self.text, self.to, self.kind, fields)
        content = "\0".join(" ".join(part.split()) for part in parts)
        return text.digest(content.encode(errors="replace"))[:24]

    @property
    def is_about_lines(self) -> bool:
        """Whether the item edits some lines of a file, and not the file as a whole."""
        return self.verb == "add" or bool(self.quoted)

    def render_concept(self, name: str) -> tuple[BundlePath, bytes]:
        """Return the path and bytes of the item's new concept, given its number or name."""
        extra_fields = {key: value for key, value in self.provenance.items() if key != "ending"}
        ending = self.provenance.get("ending", "")
        return add.render_concept(kinds.KINDS[self.kind], name, self.fields, extra_fields, ending)


def read(data: bytes, name: str) -> tuple[str, list[Item]]:
    """Parse the input file called `name`, and return its title and items. It may also be a bare list of items."""
    with refuse_unreadable(name, kind=OkfError):
        value = data_files.read_input(data, typed_keys=("line", "draft", "significance"))
        is_bare_list = isinstance(value, list)
        given = {"items": value} if is_bare_list else value
        if problem := next(_find_problems(given), None):
            keys = problem.keys[1:] if is_bare_list else problem.keys
            raise ParseError(problem.message, _SEE_HELP, data_files.position_of(data, keys))
    if len(given["items"]) > limits.PLAN_ITEMS:
        raise OkfError(f"{name} has more than {limits.PLAN_ITEMS:,} items", "Make several plans of it.")
    return given.get("title", ""), [_build_item(entry) for entry in given["items"]]


def _find_problems(given: Any) -> Iterator[_Problem]:
    """Yield what is wrong with the input. Take only the first problem: each check relies on those before it."""
    for violation in schema.violations("plan", given):
        yield _Problem(violation.keys, violation.message)
    for index, entry in enumerate(given["items"]):
        yield from _key_problems(index, entry)
        if "kind" in entry:
            yield from _concept_problems(index, entry)


def _key_problems(index: int, entry: dict[str, Any]) -> Iterator[_Problem]:
    verb = entry["verb"]
    if verb == "write" and "kind" in entry:
        keys = _Keys(("kind", "fields"))
    elif verb == "remove" and "old" not in entry:
        # Without this, a slip in one key would turn the removal of a line into that of the file.
        keys = _Keys(("path",))
    else:
        keys = _KEYS_BY_VERB[verb]
    for key in keys.required:
        if key not in entry:
            yield _Problem(("items", index), f"item {index + 1} needs `{key}` in order to {verb}")
    for key in entry:
        if key not in ("verb", "reason", *keys.required, *keys.optional):
            yield _Problem(("items", index, key), f"`{key}` means nothing in this item")


def _concept_problems(index: int, entry: dict[str, Any]) -> Iterator[_Problem]:
    if entry["kind"] not in kinds.KINDS:
        yield _Problem(("items", index, "kind"), f"kind must be one of {', '.join(kinds.KINDS)}")
        return
    shape = add.input_schema(kinds.KINDS[entry["kind"]])
    # Only the `add` commands act on these two.
    for key in ("supersedes", "relations"):
        shape["properties"].pop(key, None)
    for violation in schema.explain(schema.validator_for(shape), entry["fields"]):
        yield _Problem(("items", index, "fields", *violation.keys), violation.message)


def _build_item(entry: dict[str, Any]) -> Item:
    return Item(
        verb=entry["verb"],
        reason=entry["reason"].strip(),
        path=entry.get("path", ""),
        quoted=text.normalize(entry.get("old", entry.get("after", ""))).strip("\n"),
        text=text.normalize(entry.get("text", entry.get("new", ""))).rstrip("\n"),
        line=entry.get("line", 0),
        to=entry.get("to", ""),
        kind=entry.get("kind", ""),
        fields=entry.get("fields", {}),
    )
