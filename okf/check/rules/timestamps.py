"""Check that the frontmatter keys that hold a time have real dates, written as RFC 3339 asks."""

from collections.abc import Iterator
from datetime import datetime

from okf.bundle import dates, edits
from okf.bundle.documents import Document, is_absent
from okf.check.findings import Finding, Rule
from okf.check.registry import document_check
from okf.check.rules._examples import note, root_index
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
    bad={**root_index("0.3"), **note("generated: { by: writer/1.4, at: 2026-05-03 }")},
    good={**root_index("0.3"), **note("generated: { by: writer/1.4, at: 2026-05-03T09:00:00Z }")},
)

# Has the form of a timestamp, though its numbers may be impossible.
_TIMESTAMP_FORM = lazy_compile(
    clock.DATE.pattern + r"(?:[Tt ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:[Zz]|[+-][0-9]{2}:[0-9]{2}))?"
)


@document_check
def timestamps_are_real(document: Document) -> Iterator[Finding]:
    if not document.is_concept:
        return
    fields = document.fields
    for keys, value in _find_timestamps(document):
        moment = clock.parse_instant(value) if isinstance(value, str) else None
        if moment is None:
            yield _report_invalid(document, keys)
        elif keys[-1] == "at" and document.version >= "0.3" and clock.DATE.fullmatch(str(value)):
            message = f"{dotted_path(keys)} has no time of day"
            yield TIMESTAMP_DATE_ONLY.at(document.path, message, "Add one, with an offset.", fields.position(keys))
        elif keys[-1] == "to":
            window = keys[:-1]
            start = time_at(document, (*window, "from"))
            if start and moment < start:
                message = f"{dotted_path(window)} ends before it starts"
                yield SOURCE_INVALID.at(document.path, message, "Correct one of its ends.", fields.position(keys))


def time_at(document: Document, keys: KeyPath) -> datetime | None:
    """Return the time that the frontmatter has at `keys`, or None if that is absent or not a time."""
    value = document.fields.get(*keys)
    return clock.parse_instant(value) if isinstance(value, str) else None


def _find_timestamps(document: Document) -> Iterator[tuple[KeyPath, object]]:
    """Yield the keys and the value of each field that OKF defines as a time, unless it is absent."""
    data = document.fields.data
    sources = document.entries("sources")
    # Each place is the keys of a mapping, that mapping, and the name of the timestamp in it.
    places: list[tuple[KeyPath, object, str]] = [
        ((), data, "stale_after"),
        (("generated",), data.get("generated"), "at"),
    ]
    places += [(keys, event, "at") for keys, event in document.entries("verified")]
    places += [(keys, source, "last_modified") for keys, source in sources]
    for keys, mapping in [((), data), *sources]:
        if isinstance(mapping, dict) and "usage_window" in mapping:
            places += [((*keys, "usage_window"), mapping["usage_window"], end) for end in ("from", "to")]
    if document.version == "0.1":
        places.append(((), data, "timestamp"))
    for keys, mapping, name in places:
        if isinstance(mapping, dict) and name in mapping and not is_absent(mapping[name]):
            yield (*keys, name), mapping[name]


def _report_invalid(document: Document, keys: KeyPath) -> Finding:
    """Say why the value at `keys` is not a timestamp, with a repair if the time that it means is clear."""
    fields = document.fields
    written = one_line(fields.text(*keys) or str(fields.get(*keys)), 60)
    corrected = dates.to_rfc3339(fields.text(*keys) or "")
    if corrected:
        cause, fix = "which is not spelled as RFC 3339 has it", f"Write {corrected}."
    elif _TIMESTAMP_FORM.fullmatch(written):
        cause, fix = "which is not a real date or time", "Correct it."
    elif dates.to_rfc3339(f"{written}Z"):
        cause, fix = "which has no offset from UTC", "Add Z for UTC, or an offset such as +02:00."
    else:
        cause = "which is not an RFC 3339 date or date-time"
        fix = "Write it as 2026-06-30T14:00:00Z, or as the date alone: 2026-06-30."
    message = f"{dotted_path(keys)} is {written}, {cause}"
    edit = edits.replace_scalar(fields, keys, corrected) if corrected else []
    return TIMESTAMP_INVALID.at(document.path, message, fix, fields.position(keys), edit=edit)
