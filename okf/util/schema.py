"""Validate data against a JSON Schema, usually one from `schemas/`, and describe each failure in plain words."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from okf.util import native, resources
from okf.util.text import one_line

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

# The keys and list positions that lead from the top of a document to a value.
# How alike two words must be, from 0 to 1, for one to be suggested for the other.
_CLOSE_ENOUGH = 0.6
KeyPath = tuple[str | int, ...]

_TYPE_NAMES = {
    "string": "text",
    "array": "a list",
    "object": "a mapping",
    "boolean": "true or false",
    "null": "empty",
    "integer": "a whole number",
}


class Violation(NamedTuple):
    """One way in which data fails its schema."""

    keys: KeyPath
    message: str
    # The JSON Schema keyword that failed, such as `required`.
    keyword: str


@cache
def load(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(resources.read(f"schemas/{name}.schema.json"))
    return schema


def violations(name: str, data: object) -> list[Violation]:
    """List the ways in which `data` fails `schemas/<name>.schema.json`."""
    return [] if _passes_native_check(name, data) else explain(_bundled_validator(name), data)


def prepare(name: str) -> None:
    """Load the checker for a schema now, for a caller that is about to need it and would otherwise wait for Git."""
    if native.is_enabled:
        _native_check(name)


def _passes_native_check(name: str, data: object) -> bool:
    """Tell whether the compiled validator accepts `data`, which saves importing jsonschema. False proves nothing."""
    try:
        return native.is_enabled and (check := _native_check(name)) is not None and check(data)
    except ValueError:  # A value that JSON does not have, such as a date in TOML.
        return False


@cache
def _native_check(name: str) -> Callable[[object], bool] | None:
    library = native.module("jsonschema_rs")
    return library.Draft202012Validator(load(name)).is_valid if library else None


@cache
def _bundled_validator(name: str) -> "Validator":
    return validator_for(load(name))


def validator_for(schema: dict[str, Any]) -> "Validator":
    """Build a validator for any schema. It never fetches another document."""
    from jsonschema import Draft202012Validator, ValidationError, validators
    from referencing import Registry

    def pattern(_validator: object, expression: str, instance: object, _schema: object) -> Iterator[ValidationError]:
        # In JSON Schema `$` is the very end. Python's also matches before a final newline.
        strict = re.sub(r"(?<!\\)\$$", r"\\Z", expression)
        if isinstance(instance, str) and not re.search(strict, instance):
            yield ValidationError(f"does not match {expression}")

    draft = validators.validator_for(schema, default=Draft202012Validator)
    strict_draft = validators.extend(draft, {"pattern": pattern})  # type: ignore[no-untyped-call]
    # An empty registry: a `$ref` to another document fails instead of being fetched.
    validator: Validator = strict_draft(schema, registry=Registry())
    return validator


def explain(validator: "Validator", data: Any) -> list[Violation]:
    """List the ways in which `data` fails a validator's schema, without repeats."""
    found = (violation for error in validator.iter_errors(data) for violation in _describe_error(error))
    return list(dict.fromkeys(found))


def dotted_path(keys: KeyPath) -> str:
    """Format a key path for a message, as in `sources[0].resource`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")


def did_you_mean(word: str, known: list[str]) -> str:
    """Return a suggestion to add to a message, or an empty string if no known word is close to `word`."""
    closest = _closest(word.lower(), tuple(known))
    return "" if closest is None else f" (did you mean {closest}?)"


@lru_cache(maxsize=1024)
def _closest(word: str, known: tuple[str, ...]) -> str | None:
    """Return what `difflib.get_close_matches` would, but sooner, by trying the likeliest word first."""
    from difflib import SequenceMatcher

    # Two words can match in no more characters than they share. That bound is far cheaper than the true ratio.
    counts = {character: word.count(character) for character in set(word)}
    shared = (sum(map(min, map(other.count, counts), counts.values())) for other in known)
    bounds = (2 * size / (len(word) + len(other) or 1) for size, other in zip(shared, known, strict=True))
    matcher, best = SequenceMatcher(b=word), (_CLOSE_ENOUGH, "")
    for bound, other in sorted(zip(bounds, known, strict=True), reverse=True):
        if (bound, other) <= best:
            break
        matcher.set_seq1(other)
        best = max(best, (matcher.ratio(), other))
    return best[1] or None


def _describe_error(error: "ValidationError") -> Iterator[Violation]:
    keys = tuple(error.absolute_path)
    keyword = str(error.validator)
    expected: Any = error.validator_value
    instance: Any = error.instance
    schema = error.schema if isinstance(error.schema, dict) else {}
    if keyword == "required":
        for key in expected:
            if key not in instance:
                yield Violation(keys, f"{dotted_path((*keys, key))} is missing", keyword)
    elif keyword == "additionalProperties" and "patternProperties" not in schema:
        known = list(schema.get("properties", {}))
        for key in instance:
            if key not in known:
                message = f"unknown key {dotted_path((*keys, key))}{did_you_mean(key, known)}"
                yield Violation((*keys, key), message, keyword)
    elif keyword == "not" and expected == {} and "title" in schema:
        yield Violation(keys, f"{dotted_path(keys)} is not allowed: {schema['title']}", keyword)
    else:
        name = dotted_path(keys) or "the document"
        wanted = _describe_expected(keyword, expected, schema)
        shown = one_line(json.dumps(instance, ensure_ascii=False, default=str), 60)
        message = f"{name} must be {wanted}, not {shown}" if wanted else f"{name}: {one_line(error.message, 200)}"
        yield Violation(keys, message, keyword)


def _describe_expected(keyword: str, expected: Any, schema: dict[str, Any]) -> str:
    """Return the words that complete "x must be ...", or an empty string for a keyword that has no wording here."""
    if keyword == "type" and schema.get("title") == "text":
        return "text"
    if keyword == "minimum":
        return f"at least {expected}"
    if keyword == "type":
        names = [expected] if isinstance(expected, str) else expected
        return " or ".join(_TYPE_NAMES.get(name, f"a {name}") for name in names)
    if keyword == "enum":
        return "one of " + ", ".join(map(str, expected))
    if keyword == "const":
        return json.dumps(expected)
    if keyword in ("pattern", "not", "anyOf") and "title" in schema:
        return str(schema["title"])
    return f"text that matches {expected}" if keyword == "pattern" else ""
