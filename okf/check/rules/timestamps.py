"""The keys that hold a time."""

from collections.abc import Iterator
from datetime import datetime

from okf.bundle import dates, edits
from okf.bundle.documents import Document, is_absent
from okf.check.findings import Finding, Rule
from okf.check.registry import document_check
from okf.check.rules._examples import declaring, note
from okf.check.rules.fields import SOURCE_INVALID
from okf.util import clock
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath, dotted_path
from okf.util.text import one_line

TIMESTAMP_INVALID = Rule(
    "timestamp-invalid",
    "warning",
    "§5",
    "A timestamp is a real date, or a real date-time with an offset.",
    "Consumers compare these values. One they cannot read makes a verification void and a concept never fresh.",
    bad=note("stale_after: 2126-02-30"),
    good=note("stale_after: 2126-02-28T00:00:00Z"),
)
TIMESTAMP_DATE_ONLY = Rule(
    "timestamp-date-only",
    "note",
    "§5",
    "In OKF 0.3, `generated.at` and `verified[].at` have a time of day.",
    "A date means the start of that day, so a verification would seem older than a change made the same morning.",
    bad={**declaring("0.3"), **note("generated: { by: writer/1.4, at: 2026-05-03 }")},
    good={**declaring("0.3"), **note("generated: { by: writer/1.4, at: 2026-05-03T09:00:00Z }")},
)

_SHAPED = lazy_compile(
    clock.DATE.pattern + r"(?:[Tt ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:[Zz]|[+-][0-9]{2}:[0-9]{2}))?"
)
_WRITE_IT = "Write it as 2026-06-30T14:00:00Z, or as the date alone: 2026-06-30."


def _timestamps(document: Document) -> Iterator[tuple[KeyPath, object]]:
    data = document.fields.data
    sources = document.entries("sources")
    holders: list[tuple[KeyPath, object, str]] = [
        ((), data, "stale_after"),
        (("generated",), data.get("generated"), "at"),
    ]
    holders += [(keys, event, "at") for keys, event in document.entries("verified")]
    holders += [(keys, source, "last_modified") for keys, source in sources]
    for keys, holder in [((), data), *sources]:
        if isinstance(holder, dict) and "usage_window" in holder:
            holders += [((*keys, "usage_window"), holder["usage_window"], end) for end in ("from", "to")]
    if document.version == "0.1":
        holders.append(((), data, "timestamp"))
    for keys, holder, name in holders:
        if isinstance(holder, dict) and name in holder and not is_absent(holder[name]):
            yield (*keys, name), holder[name]


def instant(document: Document, keys: KeyPath) -> datetime | None:
    value = document.fields.get(*keys)
    return clock.parse_instant(value) if isinstance(value, str) else None


@document_check
def timestamps_are_real(document: Document) -> Iterator[Finding]:
    fields = document.fields
    for keys, value in _timestamps(document) if document.is_concept else ():
        moment = clock.parse_instant(value) if isinstance(value, str) else None
        if moment is None:
            yield _invalid(document, keys)
        elif keys[-1] == "at" and document.version >= "0.3" and clock.DATE.fullmatch(str(value)):
            yield TIMESTAMP_DATE_ONLY.at(
                document.path,
                f"{dotted_path(keys)} has no time of day",
                "Add one, with an offset.",
                fields.position(keys),
            )
        elif keys[-1] == "to" and moment < (instant(document, (*keys[:-1], "from")) or moment):
            yield SOURCE_INVALID.at(
                document.path,
                f"{dotted_path(keys[:-1])} ends before it starts",
                "Correct one of its ends.",
                fields.position(keys),
            )


def _invalid(document: Document, keys: KeyPath) -> Finding:
    fields = document.fields
    written = one_line(fields.text(*keys) or str(fields.get(*keys)), 60)
    meant = dates.to_rfc3339(fields.text(*keys) or "")
    if meant:
        cause, fix = "which is not spelled as RFC 3339 has it", f"Write {meant}."
    elif _SHAPED.fullmatch(written):
        cause, fix = "which is not a real date or time", "Correct it."
    elif dates.to_rfc3339(f"{written}Z"):
        cause, fix = "which has no offset from UTC", "Add Z for UTC, or an offset such as +02:00."
    else:
        cause, fix = "which is not an RFC 3339 date or date-time", _WRITE_IT
    edit = edits.replace_scalar(fields, keys, meant) if meant else []
    return TIMESTAMP_INVALID.at(
        document.path, f"{dotted_path(keys)} is {written}, {cause}", fix, fields.position(keys), edit=edit
    )
