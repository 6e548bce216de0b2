"""The numbers of decisions and pitfalls: reading them, finding citations, and picking the next."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from okf.path_types import BundlePath
from okf.util.regex import lazy_compile

CITATION = lazy_compile(r"(?<![A-Za-z0-9])(ADR|PF)-([0-9]{1,6})(?![A-Za-z0-9]|\.[0-9])")


class NumberUse(NamedTuple):
    """A concept's hold on a number."""

    number: str
    path: BundlePath
    deprecated: bool
    # False for what only stands in: a reservation, or the stub that a move left behind.
    is_own: bool


def format_number(prefix: str, number: int) -> str:
    return f"{prefix}-{number:03}"


def parse_number(name: object) -> str | None:
    """The usual spelling of `adr-7` or `ADR-0007`."""
    match = CITATION.fullmatch(name.strip().upper()) if isinstance(name, str) else None
    return format_number(match[1], int(match[2])) if match else None


def find_citations(source: str) -> Iterator[tuple[str, int]]:
    """Each with its offset."""
    return ((format_number(match[1], int(match[2])), match.start()) for match in CITATION.finditer(source))


def number_use(path: BundlePath, own_keys: Mapping[str, Any], deprecated: bool) -> NumberUse | None:
    """A file without `x-okf-id` goes by the number that starts its name."""
    if number := parse_number(own_keys.get("x-okf-id")):
        return NumberUse(number, path, deprecated, True)
    if number := parse_number(own_keys.get("x-okf-reserves")):
        return NumberUse(number, path, True, False)
    name = path.rpartition("/")[2]
    match = CITATION.match(name) if name.startswith(("ADR-", "PF-")) else None
    return NumberUse(format_number(match[1], int(match[2])), path, deprecated, not deprecated) if match else None


def by_number(claims: Iterable[NumberUse | None]) -> dict[str, list[NumberUse]]:
    """What stands in for a number counts only where no concept has it as its own."""
    found: dict[str, list[NumberUse]] = {}
    for entry in sorted(filter(None, claims), key=lambda entry: (not entry.is_own, entry.path)):
        if entry.is_own or entry.number not in found:
            found.setdefault(entry.number, []).append(entry)
    return found


def highest(prefix: str, texts: Iterable[str]) -> int:
    return max(
        (int(match[2]) for source in texts for match in CITATION.finditer(source) if match[1] == prefix), default=0
    )
