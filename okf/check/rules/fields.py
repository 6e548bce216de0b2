"""The shape of the frontmatter fields that OKF defines. `schemas/concept.schema.json` is what they are held to."""

import re
from collections.abc import Iterator
from typing import Any

from okf.bundle import edits
from okf.bundle.documents import Document, is_absent
from okf.bundle.path_fields import COMPUTATION
from okf.check.findings import Finding, Rule
from okf.check.registry import document_check
from okf.check.rules._examples import concept, declaring, note
from okf.util import schema
from okf.util.schema import KeyPath, dotted_path
from okf.util.text import one_line

_INLINE = "# Computation\n\n```sql\nSELECT 1\n```"

FIELD_INVALID = Rule(
    "field-invalid",
    "warning",
    "§4.1, §8.1",
    "`title`, `description` and `resource` are text, and `tags` is text or a list of it.",
    "Consumers show these values as they are. The same holds for the root index's own keys.",
    bad=note("title: { en: Retry policy }"),
    good=note("title: Retry policy", "tags: network"),
)
SOURCE_INVALID = Rule(
    "source-invalid",
    "warning",
    "§5.1",
    "Each source has a `resource` and an `id` of its own, and its usage figures make sense.",
    "Consumers ignore a source with no resource, and cannot tell which of two with one id a footnote means.",
    bad=note("sources:", "  - title: Runbook"),
    good=note("sources:", "  - title: Runbook", "    resource: https://example.com/runbook"),
)
GENERATED_INVALID = Rule(
    "generated-invalid",
    "warning",
    "§5.2",
    "`generated` is a mapping with `by`.",
    "Without it nobody can tell who or what wrote the concept.",
    bad=note("generated: { at: 2026-05-03T09:00:00Z }"),
    good=note("generated: { by: writer/1.4, at: 2026-05-03T09:00:00Z }"),
)
VERIFIED_INVALID = Rule(
    "verified-invalid",
    "warning",
    "§5.2",
    "Each verification has `by` and `at`.",
    "Consumers ignore one that lacks either, so the concept counts as unverified.",
    bad=note("verified: true"),
    good=note("verified: { by: process:nightly, at: 2026-05-03T09:00:00Z }"),
)
STATUS_UNKNOWN = Rule(
    "status-unknown",
    "warning",
    "§5.4",
    "`status` is `draft`, `stable` or `deprecated`.",
    "Consumers that look for current knowledge leave out a concept with any other.",
    bad=note("status: Stable"),
    good=note("status: stable"),
)
SUCCESSOR_INVALID = Rule(
    "superseded-by-invalid",
    "warning",
    "§5.4",
    "`superseded_by` is on a deprecated concept, and leads to another concept without going round in a circle.",
    "Consumers follow it to find what is current, and it means nothing on a concept that is not deprecated.",
    bad={**note("superseded_by: new.md"), "new.md": concept()},
    good={**note("status: deprecated", "superseded_by: new.md"), "new.md": concept()},
)
COMPUTATION_INVALID = Rule(
    "computation-invalid",
    "warning",
    "§10.2",
    "An Attested Computation has a `runtime`, and well-formed `parameters`, `executor` and `attester`.",
    "Nothing can be run or attested otherwise. Each parameter needs a `name` of its own and a `type`.",
    bad=note("parameters: [{ name: year }]", type=COMPUTATION, body=_INLINE),
    good=note("runtime: postgres", "parameters: [{ name: year, type: integer }]", type=COMPUTATION, body=_INLINE),
)
KEY_MISSPELLED = Rule(
    "key-misspelled",
    "note",
    "§4.1",
    "No key differs from one of OKF's only in case or punctuation.",
    "Unknown keys are allowed, so consumers would ignore this one in silence.",
    bad=note("staleAfter: 2126-01-01"),
    good=note("stale_after: 2126-01-01"),
)
VALUE_UNQUOTED = Rule(
    "value-unquoted",
    "note",
    "§4, §8.1",
    "In OKF 0.3, text that looks like a number or a boolean is in quotes.",
    "Other readers turn `1.10` into 1.1.",
    bad={**declaring("0.3"), **note("title: 1.10")},
    good={**declaring("0.3"), **note('title: "1.10"')},
)
YAML_TAG = Rule(
    "yaml-tag",
    "warning",
    "§4",
    "In OKF 0.3, frontmatter has no custom YAML tag.",
    "Most YAML readers refuse one. Text that starts with `!` is read as a tag unless it is quoted.",
    bad={**declaring("0.3"), **note("title: !urgent outage")},
    good={**declaring("0.3"), **note('title: "!urgent outage"')},
)
DESCRIPTION_MISSING = Rule(
    "description-missing",
    "off",
    "§4.1",
    "A concept has a `title` and a `description`.",
    "Indexes and search results show them. OKF recommends both and requires neither.",
    bad=note("title: Retry policy"),
    good=note("title: Retry policy", "description: When and how often to retry."),
)
KEY_UNPREFIXED = Rule(
    "key-unprefixed",
    "off",
    "§4.1",
    "A key that OKF does not define starts with `x-`.",
    "Later versions of OKF may take any other name.",
    bad=note("owner: payments"),
    good=note("x-acme-owner: payments"),
)

_RULE_OF_KEY = {
    **dict.fromkeys(("sources", "usage_window"), SOURCE_INVALID),
    **dict.fromkeys(("runtime", "parameters", "computation", "executor", "attester"), COMPUTATION_INVALID),
    "generated": GENERATED_INVALID,
    "verified": VERIFIED_INVALID,
    "status": STATUS_UNKNOWN,
    "superseded_by": SUCCESSOR_INVALID,
}
_KEYS = frozenset({"type", "title", "description", "resource", "tags", "stale_after", *_RULE_OF_KEY})
_BY_BARE_NAME = {key.replace("_", ""): key for key in _KEYS}
_LISTS = frozenset({"tags", "sources", "verified", "parameters", "receipt"})
_ROOT_KEYS = ("okf_version", "title", "description", "license")


@document_check
def fields_have_their_shapes(document: Document) -> Iterator[Finding]:
    fields = document.fields
    if document.path == "index.md" and document.version >= "0.3":
        for key in _ROOT_KEYS[1:]:
            if isinstance(fields.get(key), dict | list) and fields.get(key):
                yield FIELD_INVALID.at(
                    document.path, f"{key} must be text", "Write one line of text.", fields.position((key,))
                )
    if not document.is_concept:
        return
    defined = {key: value for key, value in fields.data.items() if key in _KEYS}
    for violation in schema.violations("concept", _as_consumers_read(defined)):
        keys = _as_written(document, violation.keys)
        # The one key that the mapping as a whole can lack is a computation's runtime.
        rule = _RULE_OF_KEY.get(str(keys[0]), FIELD_INVALID) if keys else COMPUTATION_INVALID
        message, fix = (
            violation.message.replace(dotted_path(violation.keys), dotted_path(keys), 1),
            "Add it." if violation.keyword == "required" else "Correct it.",
        )
        meant = (fields.text("status") or "").strip().lower()
        edit = (
            edits.replace_scalar(fields, keys, meant)
            if rule is STATUS_UNKNOWN and meant in ("draft", "stable", "deprecated")
            else []
        )
        yield rule.at(document.path, message, fix, fields.position(keys or ("type",)), edit=edit)
    for rule, key, name in ((SOURCE_INVALID, "sources", "id"), (COMPUTATION_INVALID, "parameters", "name")):
        seen = set()
        for keys, _ in document.entries(key) if key == "sources" or document.type == COMPUTATION else ():
            value = fields.text(*keys, name)
            if value and value in seen:
                yield rule.at(
                    document.path,
                    f"two {key} have the {name} {one_line(value, 60)}",
                    "Rename or remove one.",
                    fields.position((*keys, name)),
                )
            seen.add(value)


def _as_consumers_read(value: Any, key: str = "") -> Any:
    """§11.2: an empty value is an absent one, and one value where a list belongs is a list of one."""
    if type(value) is list:
        kept = [item for item in value if not is_absent(item)] if key == "tags" else value
        return [item if type(item) is str else _as_consumers_read(item) for item in kept]
    if type(value) is dict:
        value = {
            name: item if type(item) is str and name not in _LISTS else _as_consumers_read(item, name)
            for name, item in value.items()
            if item or not is_absent(item)
        }
    return [value] if key in _LISTS else value


def _as_written(document: Document, keys: KeyPath) -> KeyPath:
    written: KeyPath = ()
    for key in keys:
        if not isinstance(key, int) or isinstance(document.fields.get(*written), list):
            written = (*written, key)
    return written


@document_check
def keys_are_as_meant(document: Document) -> Iterator[Finding]:
    fields = document.fields
    if not document.is_concept:
        return
    for key in fields.data:
        if key in _KEYS or key.startswith("x-") or key in ("timestamp", "author", "clineflow"):
            continue
        position, meant = fields.position((key,), of_key=True), _BY_BARE_NAME.get(re.sub("[ _-]", "", key.lower()))
        if meant and meant not in fields.data:
            message = f"{one_line(key)} is not {meant}, so consumers ignore it"
            yield KEY_MISSPELLED.at(
                document.path, message, f"Rename it to {meant}.", position, edit=edits.rename_key(fields, key, meant)
            )
        else:
            yield KEY_UNPREFIXED.at(
                document.path, f"OKF does not define {one_line(key, 60)}", "Name it x-PRODUCER-NAME.", position
            )
    for key in ("title", "description"):
        if is_absent(fields.get(key)):
            yield DESCRIPTION_MISSING.at(document.path, f"this concept has no {key}", "Add one.")


@document_check
def yaml_is_portable(document: Document) -> Iterator[Finding]:
    fields = document.fields
    if document.version < "0.3" or not (document.is_concept or document.path == "index.md"):
        return
    texts: list[KeyPath] = [(key,) for key in ("type", *_ROOT_KEYS)]
    texts += (keys for keys, _ in document.entries("tags"))
    texts += ((*keys, name) for keys, _ in document.entries("sources") for name in ("id", "title"))
    for keys in texts:
        if isinstance(fields.get(*keys), int | float):
            written = fields.text(*keys) or ""
            message = f"{dotted_path(keys)} is {one_line(written, 40)}, which YAML does not read as text"
            yield VALUE_UNQUOTED.at(
                document.path,
                message,
                "Put it in quotes.",
                fields.position(keys),
                edit=edits.replace_scalar(fields, keys, written),
            )
    for keys, spot in fields.spans.items() if "!" in document.text else ():
        if spot.custom_tag:
            message = (
                f"{one_line(dotted_path(keys), 60) or 'the frontmatter'} has the "
                f"custom tag {one_line(spot.custom_tag, 60)}"
            )
            yield YAML_TAG.at(
                document.path, message, "Remove the tag, or put the whole value in quotes.", fields.position(keys)
            )
