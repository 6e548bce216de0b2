"""Parse and format RFC 3339 timestamps, and read the current time for the rest of okf."""

import os
from datetime import UTC, datetime, timedelta

from okf.errors import OkfError
from okf.util.regex import lazy_compile

DATE = lazy_compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_DATE_TIME = lazy_compile(
    DATE.pattern + r"[Tt ](?:[01][0-9]|2[0-3]):[0-9]{2}:([0-9]{2})(?:\.[0-9]+)?(?:[Zz]|[+-][0-9]{2}:[0-5][0-9])"
)


def parse(text: str) -> datetime | None:
    """Parse a date-time that has an offset, and convert it to UTC. Return None for other text or an impossible date."""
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
    """Format a UTC time as okf stores it: in whole seconds, so that sorting the text sorts the times."""
    return moment.isoformat(timespec="seconds")[:19] + "Z"


def normalize(text: str) -> str | None:
    """Return a date-time in the form that okf stores, or None if `parse` rejects it."""
    moment = parse(text)
    if moment is None:
        return None
    # Most text is already like 2026-01-31T09:30:00Z. A 6 at the start of the seconds is a leap second.
    is_stored_form = len(text) == 20 and text[10] == "T" and text[19] == "Z" and text[17] != "6"
    return text if is_stored_form else format_utc(moment)


def now() -> datetime:
    """Return the current time in UTC, or the time that the environment variable OKF_NOW names."""
    override = os.environ.get("OKF_NOW")
    if not override:
        return datetime.now(UTC)
    moment = parse(override)
    if moment is None or moment.year == datetime.max.year:
        raise OkfError(
            f"OKF_NOW is {override!r}, not a usable time", "Write it like 2026-01-31T09:30:00Z, or unset it."
        )
    return moment


def latest_plausible_time() -> str:
    """Return the latest time that a record can plausibly have: a day from now, which allows for a fast clock."""
    return format_utc(now() + timedelta(days=1))
