"""Every rule. A module added to `rules/` is found without being listed anywhere."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from okf.check.findings import Finding, Rule
from okf.errors import OkfError
from okf.project.config import Config
from okf.util import schema

if TYPE_CHECKING:
    from okf.bundle.documents import Document
    from okf.check.context import CheckContext, Diff

F = TypeVar("F", bound=Callable[..., Iterable[Finding]])


@cache
def load_rules() -> dict[str, Rule]:
    """By name. Importing the modules is also what registers their checks."""
    folder = os.path.join(os.path.dirname(__file__), "rules")
    names = sorted(name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0] != "_")
    modules = [import_module(f"okf.check.rules.{name}") for name in names]
    found = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return dict(sorted(found.items()))


def load_checks() -> "Checks":
    load_rules()
    return _registered


def require_known_rules(config: Config, source: str) -> Config:
    """The schema cannot tell a rule's name from a slip, so this does. `source` is how errors refer to the file."""
    ignored = [name for names in config.ignore.values() for name in names]
    for name in (*config.rules, *ignored):
        if name not in load_rules():
            message = f"{source}: unknown rule {name}{schema.did_you_mean(name, list(load_rules()))}"
            raise OkfError(message, "Correct or remove that setting. `okf rules` lists the rules.")
        if name in ignored and load_rules()[name].is_contract:
            message = f"{source}: {name} is part of the contract, so it cannot be ignored for some paths"
            raise OkfError(message, "Use contract.exempt, or give it another severity under [rules].")
    return config


class Checks(NamedTuple):
    document: list[Callable[["Document"], Iterable[Finding]]]
    bundle: list[Callable[["CheckContext"], Iterable[Finding]]]
    record: list[Callable[["CheckContext"], Iterable[Finding]]]
    contract_diff: list[Callable[["CheckContext", "Diff"], Iterable[Finding]]]
    diff: list[Callable[["CheckContext", "Diff"], Iterable[Finding]]]


# Empty until the rules are imported, and running an empty list would pass anything. Read it through `checks`.
_registered = Checks([], [], [], [], [])


def _registering(checks: list[Any]) -> Callable[[F], F]:
    def register(check: F) -> F:
        checks.append(check)
        return check

    return register


# Looks at one Markdown file, and at nothing else: not the clock, the settings or another file.
document_check = _registering(_registered.document)


# Looks across the files of any bundle.
bundle_check = _registering(_registered.bundle)


# Looks at a project's records. As with the two above, the engine drops what the base already had.
record_check = _registering(_registered.record)


# Judges a change to a project.
contract_diff_check = _registering(_registered.contract_diff)


# Judges a change to any bundle, plain ones too.
diff_check = _registering(_registered.diff)
