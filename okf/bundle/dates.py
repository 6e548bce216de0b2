"""Dates as people spell them. Only a spelling with one possible meaning is ever corrected."""

import re

from okf.util import clock
from okf.util.regex import lazy_compile

_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_YEAR_FIRST = lazy_compile(r"(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})")
_NAMED_MONTH = (
    re.compile(r"(?P<day>[0-9]{1,2})[ -](?P<month>[A-Za-z]{3,9})\.?,?[ -](?P<year>[0-9]{4})"),
    re.compile(r"(?P<month>[A-Za-z]{3,9})\.? (?P<day>[0-9]{1,2}),? (?P<year>[0-9]{4})"),
)
_TIME = lazy_compile(r"[Tt ]([0-9]{2}:[0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)? ?(?:Z|UTC|GMT|([+-][0-9]{2}):?([0-9]{2})?)")


def to_rfc3339(written: str) -> str | None:
    """The RFC 3339 form. None for 01/02/2026, for a time with no offset, and for what is no date at all."""
    written = written.strip()
    match = next(filter(None, (pattern.match(written) for pattern in (_YEAR_FIRST, *_NAMED_MONTH))), None)
    if match is None:
        return None
    named = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(match["month"].lower()))
    month = int(match["month"]) if match["month"].isdigit() else next(named, 0)
    result, rest = f"{match['year']}-{month:02}-{int(match['day']):02}", written[match.end() :]
    if time := _TIME.fullmatch(rest):
        result += f"T{time[1]}{time[2] or ':00'}" + (f"{time[3]}:{time[4] or '00'}" if time[3] else "Z")
    return result if (time or not rest) and clock.parse_instant(result) else None
