"""The keys that hold a time."""

import re
from collections.abc import Iterator

from okf import clock
from okf.bundle.documents import Document, is_absent
from okf.check.findings import Finding, Rule, document_check
from okf.check.rules._examples import note
from okf.schema import KeyPath, dotted
from okf.text import one_line

TIMESTAMP_INVALID = Rule(
    "timestamp-invalid",
    "warning",
    "§5",
    "A timestamp is a real date, or a real date-time with an offset.",
    "Consumers compare these values. One they cannot read makes a verification void and a concept never fresh.",
    bad=note("stale_after: 2126-02-30"),
    good=note("stale_after: 2126-02-28T00:00:00Z"),
)

_SHAPED = re.compile(
    clock.DATE.pattern + r"(?:[Tt ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:[Zz]|[+-][0-9]{2}:[0-9]{2}))?"
)
_WRITE_IT = "Write it as 2026-06-30T14:00:00Z, or as the date alone: 2026-06-30."


def timestamp_keys(document: Document) -> Iterator[KeyPath]:
    yield "generated", "at"
    yield ("stale_after",)
    yield from ((*keys, "at") for keys, _ in document.entries("verified"))
    sources = [keys for keys, _ in document.entries("sources")]
    yield from ((*keys, "last_modified") for keys in sources)
    yield from ((*keys, "usage_window", end) for keys in ((), *sources) for end in ("from", "to"))
    if document.version == "0.1":
        yield ("timestamp",)


@document_check
def timestamps_are_real(document: Document) -> Iterator[Finding]:
    for keys in timestamp_keys(document) if document.is_concept else ():
        value = document.fields.get(*keys)
        if is_absent(value) or (isinstance(value, str) and clock.parse_instant(value)):
            continue
        written = one_line(document.fields.text(*keys) or str(value), 60)
        if _SHAPED.fullmatch(written):
            cause, fix = "which is not a real date or time", "Correct it."
        elif clock.parse(f"{written}Z"):
            cause, fix = "which has no offset from UTC", "Add Z for UTC, or an offset such as +02:00."
        else:
            cause, fix = "which is not an RFC 3339 date or date-time", _WRITE_IT
        yield TIMESTAMP_INVALID.at(
            document.path, f"{dotted(keys)} is {written}, {cause}", fix, document.fields.position(keys)
        )
