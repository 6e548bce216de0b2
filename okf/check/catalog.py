"""Every rule. A module added to `rules/` is found without being listed anywhere."""

import os
from functools import cache
from importlib import import_module

from okf import schema
from okf.check import rules
from okf.check.findings import Checks, Rule, registered
from okf.config import Config
from okf.errors import OkfError


@cache
def load() -> dict[str, Rule]:
    """By name. Importing the modules is also what registers their checks."""
    names = sorted(name[:-3] for name in os.listdir(rules.__path__[0]) if name.endswith(".py") and name[0] != "_")
    modules = [import_module(f"{rules.__name__}.{name}") for name in names]
    found = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return dict(sorted(found.items()))


def checks() -> Checks:
    load()
    return registered


def with_known_rules(config: Config, source: str) -> Config:
    """The schema cannot tell a rule's name from a slip, so this does. `source` is how errors refer to the file."""
    ignored = [name for names in config.ignore.values() for name in names]
    for name in (*config.rules, *ignored):
        if name not in load():
            message = f"{source}: unknown rule {name}{schema.closest(name, list(load()))}"
            raise OkfError(message, "Correct or remove that setting. `okf rules` lists the rules.")
        if name in ignored and load()[name].is_contract:
            message = f"{source}: {name} is part of the contract, so it cannot be ignored for some paths"
            raise OkfError(message, "Use contract.exempt, or give it another severity under [rules].")
    return config
