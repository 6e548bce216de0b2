"""Read okf's own frontmatter keys, which start with `x-okf-`.

A value of the wrong form counts as absent here. The rule `okf-key-invalid` reports it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from okf.project.config import Config
from okf.util import globs

PREFIX = "x-okf-"
DEFAULT_PRIORITY = 3


class OkfKeys(NamedTuple):
    """The keys that say when an agent should be shown a concept."""

    always: bool = False
    priority: int = DEFAULT_PRIORITY
    # Patterns as in .gitignore, from the project's root.
    watches: Sequence[str] = ()


def own_keys(fields: Mapping[Any, Any]) -> dict[str, Any]:
    """Return the `x-okf-` fields of a frontmatter, unchecked."""
    return {key: value for key, value in fields.items() if isinstance(key, str) and key.startswith(PREFIX)}


def read_keys(fields: Mapping[Any, Any]) -> OkfKeys:
    priority = fields.get("x-okf-priority")
    return OkfKeys(
        always=fields.get("x-okf-load") == "always",
        priority=priority if type(priority) is int and 1 <= priority <= 5 else DEFAULT_PRIORITY,
        watches=[pattern for pattern in _as_strings(fields.get("x-okf-watches")) if globs.is_valid(pattern)],
    )


def loads_always(config: Config, path: str, asks: bool) -> bool:
    """Tell whether a concept is always loaded, by its own request or because okf.toml lists its path.

    `path` is relative to the project, and `asks` says whether the concept has `x-okf-load: always`.
    """
    return asks or (bool(config.always) and globs.matcher(config.always)(path))


def _as_strings(value: object) -> list[str]:
    """Return the non-empty strings in a field that holds one string or a list."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]
