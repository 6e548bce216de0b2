"""`okf.toml`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from okf.errors import OkfError, ParseError
from okf.path_types import ProjectPath
from okf.util import files, globs, schema, text
from okf.util.cache import Cache
from okf.version import VERSION

FILE_NAME = ProjectPath("okf.toml")
DEFAULT_BUNDLE = "knowledge"
_PROMOTION = {"decision": (1, 0.65), "pitfall": (1, 0.65), "workflow": (3, 0.6), "procedure": (4, 0.7)}


@dataclass(frozen=True)
class Config:
    """A project's settings. `bundle` is relative to the project root, and empty when it is that folder itself."""

    bundle: str = DEFAULT_BUNDLE
    views: str = "local"
    exclude: tuple[str, ...] = ()
    max_severity: str = "error"
    contract: bool = True
    base: str | None = None
    require: tuple[str, ...] | None = None
    exempt: tuple[str, ...] = ()
    rules: Mapping[str, str] = field(default_factory=dict)
    ignore: Mapping[str, Sequence[str]] = field(default_factory=dict)
    types: Mapping[str, str] = field(default_factory=dict)
    entries: int = 25
    events: int = 50
    log_entries: int = 200
    budget: int = 2000
    always: tuple[str, ...] = ()
    always_budget: int = 1000
    usage: bool = True
    # For each kind of lesson: on how many days it must be seen, and with what confidence.
    promotion: Mapping[str, tuple[int, float]] = field(default_factory=lambda: _PROMOTION)

    @property
    def bundle_prefix(self) -> str:
        return f"{self.bundle}/" if self.bundle else ""

    def requires_update(self, path: str) -> bool:
        default = (f"{globs.escape(self.bundle_prefix)}**", "docs/**")
        required = globs.matcher(default if self.require is None else self.require)
        return required(path) and not globs.matcher(self.exempt)(path)


def parse(data: bytes, name: str, cache: Cache | None = None) -> Config:
    """`name` is how errors refer to the file."""
    settings = cache.load("settings.json", text.digest(data)) if cache else None
    if settings is None:
        settings = _checked(data, name)
        if cache:
            cache.save("settings.json", text.digest(data), settings)
    contract, caps, context, learn = (settings.get(table, {}) for table in ("contract", "caps", "context", "learn"))
    return Config(
        bundle=parse_bundle_folder(settings.get("bundle", DEFAULT_BUNDLE), f"{name}: bundle"),
        views=settings.get("views", Config.views),
        exclude=tuple(settings.get("exclude", ())),
        max_severity=settings.get("max_severity", Config.max_severity),
        contract=contract.get("enabled", True),
        base=contract.get("base"),
        require=tuple(contract["require"]) if "require" in contract else None,
        exempt=tuple(contract.get("exempt", ())),
        rules=settings.get("rules", {}),
        ignore=settings.get("ignore", {}),
        types={key: _inside(path, f"{name}: types.{key}") for key, path in settings.get("types", {}).items()},
        entries=int(caps.get("entries", Config.entries)),
        events=int(caps.get("events", Config.events)),
        log_entries=int(caps.get("log", Config.log_entries)),
        budget=int(context.get("budget", Config.budget)),
        always=tuple(context.get("always", ())),
        always_budget=int(context.get("always_budget", Config.always_budget)),
        usage=settings.get("usage", {}).get("enabled", True),
        promotion={
            kind: (
                int(learn.get(kind, {}).get("observations", days)),
                learn.get(kind, {}).get("confidence", confidence),
            )
            for kind, (days, confidence) in _PROMOTION.items()
        },
    )


def parse_bundle_folder(value: str, source: str) -> str:
    return "" if value in (".", "./") else _inside(value, source)


def _inside(value: str, source: str) -> str:
    path = value.replace("\\", "/").removeprefix("./").rstrip("/")
    if not files.is_safe_relative(path):
        raise OkfError(f"{source} must be inside the project, not {value!r}", "Give a path relative to okf.toml.")
    return path


def read_toml(data: bytes, name: str, schema_name: str) -> dict[str, Any]:
    import tomllib

    try:
        source = text.decode(data)
        settings = tomllib.loads(source)
    except ParseError as error:
        raise OkfError(error.describe(name), error.fix) from None
    except (ValueError, RecursionError) as error:
        cause = "it holds Git conflict markers" if text.CONFLICT_MARKER.search(source) else error
        raise OkfError(f"{name} is not valid TOML: {cause}", "Correct the file.") from None
    # First, because a newer okf may know keys that this one does not.
    _require_version(settings.get("min_version"), name)
    for violation in schema.violations(schema_name, settings):
        line = _line_of(source, violation.keys)
        raise OkfError(f"{name}{line}: {violation.message}", "Correct or remove that setting.")
    return settings


def _checked(data: bytes, name: str) -> dict[str, Any]:
    settings = read_toml(data, name, "config")
    contract = settings.get("contract", {})
    for patterns in (
        settings.get("exclude", ()),
        settings.get("ignore", ()),
        contract.get("require", ()),
        contract.get("exempt", ()),
        settings.get("context", {}).get("always", ()),
    ):
        try:
            globs.matcher(tuple(patterns))
        except (ValueError, re.error) as error:
            raise OkfError(f"{name}: {error}", "Write path patterns as in .gitignore.") from None
    return settings


def _require_version(wanted: object, name: str) -> None:
    def numbers(version: str) -> list[int]:
        return [int(part) for part in f"{version}.0.0".split(".")[:3]]

    if (
        isinstance(wanted, str)
        and re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){0,2}", wanted)
        and numbers(wanted) > numbers(VERSION)
    ):
        raise OkfError(f"{name} needs okf {wanted} or later, and this is {VERSION}", "To go on, upgrade okf.")


def _line_of(source: str, keys: schema.KeyPath) -> str:
    """`:line` of the setting, found by name because tomllib keeps no positions."""
    match = None
    for key in keys:
        if isinstance(key, str):
            named = re.compile(rf"^[^#=\n]*?(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]", re.MULTILINE)
            match = named.search(source, match.start() if match else 0) or match
    return f":{text.position_at(source, match.start()).line}" if match else ""
