"""RFC 3339 timestamps, and the one place that reads the time."""

import os
from datetime import UTC, datetime, timedelta

from okf.errors import OkfError
from okf.util.regex import lazy_compile

DATE = lazy_compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_DATE_TIME = lazy_compile(
    DATE.pattern + r"[Tt ](?:[01][0-9]|2[0-3]):[0-9]{2}:([0-9]{2})(?:\.[0-9]+)?(?:[Zz]|[+-][0-9]{2}:[0-5][0-9])"
)


def parse(text: str) -> datetime | None:
    """A date-time with an offset, in UTC; None for anything else, impossible dates included."""
    match = _DATE_TIME.fullmatch(text)
    if not match:
        return None
    if match[1] == "60":  # RFC 3339 has leap seconds and Python does not.
        text = text[: match.start(1)] + "59" + text[match.end(1) :]
    try:
        return datetime.fromisoformat(text.upper()).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def parse_instant(text: str) -> datetime | None:
    """Like `parse`, but a bare date is the start of that day in UTC."""
    return parse(f"{text}T00:00:00Z" if DATE.fullmatch(text) else text)


def format_utc(moment: datetime) -> str:
    """The form okf stores: whole seconds in UTC, so that text order is time order."""
    return moment.isoformat(timespec="seconds")[:19] + "Z"


def normalize(text: str) -> str | None:
    """A date-time in the stored form."""
    moment = parse(text)
    if moment is None:
        return None
    return text if len(text) == 20 and text[10] == "T" and text[19] == "Z" and text[17] != "6" else format_utc(moment)


def now() -> datetime:
    override = os.environ.get("OKF_NOW")
    if not override:
        return datetime.now(UTC)
    moment = parse(override)
    if moment is None or moment.year == datetime.max.year:
        raise OkfError(
            f"OKF_NOW is {override!r}, not a usable time", "Write it like 2026-01-31T09:30:00Z, or unset it."
        )
    return moment


def horizon() -> str:
    """A day from now. A clock that is ahead by less is merely fast; a record dated later is wrong."""
    return format_utc(now() + timedelta(days=1))
