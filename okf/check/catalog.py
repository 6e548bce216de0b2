"""Every rule. A module added to `rules/` is found without being listed anywhere."""

import os
from functools import cache
from importlib import import_module

from okf.check import rules
from okf.check.findings import Rule


@cache
def load() -> dict[str, Rule]:
    """By name. Importing the modules is also what registers their checks."""
    names = sorted(name[:-3] for name in os.listdir(rules.__path__[0]) if name.endswith(".py") and name[0] != "_")
    modules = [import_module(f"{rules.__name__}.{name}") for name in names]
    found = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return dict(sorted(found.items()))
