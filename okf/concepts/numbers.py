"""Parse the numbers of decisions and pitfalls, such as ADR-007 and PF-012, and find which file has each one."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from okf.path_types import BundlePath
from okf.util.regex import lazy_compile

CITATION = lazy_compile(r"(?<![A-Za-z0-9])(ADR|PF)-([0-9]{1,6})(?![A-Za-z0-9]|\.[0-9])")


class NumberUse(NamedTuple):
    """A file that has a number."""

    number: str
    path: BundlePath
    deprecated: bool
    # False for a placeholder: a file that reserves the number, or the stub that a move left behind.
    is_own: bool


def format_number(prefix: str, number: int) -> str:
    return f"{prefix}-{number:03}"


def parse_number(name: object) -> str | None:
    """Return `ADR-007` for a spelling such as `adr-7` or `ADR-0007`, or None if `name` is not a number."""
    match = CITATION.fullmatch(name.strip().upper()) if isinstance(name, str) else None
    return format_number(match[1], int(match[2])) if match else None


def find_citations(source: str) -> Iterator[tuple[str, int]]:
    """Yield each number that a text mentions, with its offset."""
    return ((format_number(match[1], int(match[2])), match.start()) for match in CITATION.finditer(source))


def number_use(path: BundlePath, own_keys: Mapping[str, Any], deprecated: bool) -> NumberUse | None:
    """Return the number that a file has, if any: from `x-okf-id`, `x-okf-reserves` or the start of its name."""
    if number := parse_number(own_keys.get("x-okf-id")):
        return NumberUse(number, path, deprecated, is_own=True)
    if number := parse_number(own_keys.get("x-okf-reserves")):
        return NumberUse(number, path, deprecated=True, is_own=False)
    name = path.rpartition("/")[2]
    match = CITATION.match(name) if name.startswith(("ADR-", "PF-")) else None
    if match is None:
        return None
    return NumberUse(format_number(match[1], int(match[2])), path, deprecated, is_own=not deprecated)


def by_number(uses: Iterable[NumberUse | None]) -> dict[str, list[NumberUse]]:
    """Group files by their number. One placeholder is listed, and only where no concept has the number as its own."""
    grouped: dict[str, list[NumberUse]] = {}
    for use in sorted(filter(None, uses), key=lambda use: (not use.is_own, use.path)):
        if use.is_own or use.number not in grouped:
            grouped.setdefault(use.number, []).append(use)
    return grouped


def highest(prefix: str, texts: Iterable[str]) -> int:
    """Return the highest number with this prefix that the texts mention, or 0."""
    return max(
        (int(match[2]) for source in texts for match in CITATION.finditer(source) if match[1] == prefix), default=0
    )
