"""okf's own frontmatter keys. A value of the wrong form reads as absent, and `okf-key-invalid` reports it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from okf.project.config import Config
from okf.util import globs

PREFIX = "x-okf-"
DEFAULT_PRIORITY = 3


class OkfKeys(NamedTuple):
    always: bool = False
    priority: int = DEFAULT_PRIORITY
    # Patterns as in .gitignore, from the project's root.
    watches: Sequence[str] = ()


def own_keys(fields: Mapping[Any, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if isinstance(key, str) and key.startswith(PREFIX)}


def read_keys(fields: Mapping[Any, Any]) -> OkfKeys:
    priority = fields.get("x-okf-priority")
    return OkfKeys(
        always=fields.get("x-okf-load") == "always",
        priority=priority if type(priority) is int and 1 <= priority <= 5 else DEFAULT_PRIORITY,
        watches=[pattern for pattern in _texts(fields.get("x-okf-watches")) if globs.is_valid(pattern)],
    )


def loads_always(config: Config, path: str, asks: bool) -> bool:
    """`path` is relative to the project, and `asks` says whether the concept has `x-okf-load: always`."""
    return asks or (bool(config.always) and globs.matcher(config.always)(path))


def _texts(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]
