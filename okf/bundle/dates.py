"""Convert dates as people write them, such as `3 March 2026`, to RFC 3339. An ambiguous date is never converted."""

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
_DATE_FORMS = (
    lazy_compile(r"(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})"),
    lazy_compile(r"(?P<day>[0-9]{1,2})[ -](?P<month>[A-Za-z]{3,9})\.?,?[ -](?P<year>[0-9]{4})"),
    lazy_compile(r"(?P<month>[A-Za-z]{3,9})\.? (?P<day>[0-9]{1,2}),? (?P<year>[0-9]{4})"),
)
_TIME = lazy_compile(
    r"[Tt ](?P<hours_and_minutes>[0-9]{2}:[0-9]{2})(?P<seconds>:[0-9]{2}(?:\.[0-9]+)?)? ?"
    r"(?:Z|UTC|GMT|(?P<offset_hours>[+-][0-9]{2}):?(?P<offset_minutes>[0-9]{2})?)"
)


def to_rfc3339(written: str) -> str | None:
    """Return the RFC 3339 form of a date or date-time.

    Return None for an ambiguous date such as 01/02/2026, for a time with no offset, and for text that is not a date.
    """
    written = written.strip()
    date = next(filter(None, (form.match(written) for form in _DATE_FORMS)), None)
    if date is None:
        return None
    result = f"{date['year']}-{_month_number(date['month']):02}-{int(date['day']):02}"
    if rest := written[date.end() :]:
        time = _TIME.fullmatch(rest)
        if time is None:
            return None
        offset = f"{time['offset_hours']}:{time['offset_minutes'] or '00'}" if time["offset_hours"] else "Z"
        result += f"T{time['hours_and_minutes']}{time['seconds'] or ':00'}{offset}"
    return result if clock.parse_instant(result) else None


def _month_number(month: str) -> int:
    """Return the number for a month's digits, name or abbreviation. Any other word gives 0, which no date has."""
    if month.isdigit():
        return int(month)
    return next((number for number, name in enumerate(_MONTHS, 1) if name.startswith(month.lower())), 0)
