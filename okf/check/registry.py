"""Find the rules, and collect the functions that check them.

A check is a function that yields findings. It registers itself with one of the five decorators here, according to
what it needs to look at. A module added to `rules/` is found without being listed anywhere.
"""

import os
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from okf.check.findings import Finding, Rule
from okf.errors import OkfError
from okf.project.config import Config
from okf.util import schema

if TYPE_CHECKING:
    from okf.bundle.documents import Document
    from okf.check.context import CheckContext, Diff

CheckFunction = TypeVar("CheckFunction", bound=Callable[..., Iterable[Finding]])


class Checks(NamedTuple):
    """The registered checks, in one list for each decorator."""

    document: list[Callable[["Document"], Iterable[Finding]]]
    # Each with the name of the one rule that it checks.
    optional_document: list[tuple[str, Callable[["Document"], Iterable[Finding]]]]
    bundle: list[Callable[["CheckContext"], Iterable[Finding]]]
    record: list[Callable[["CheckContext"], Iterable[Finding]]]
    contract_diff: list[Callable[["CheckContext", "Diff"], Iterable[Finding]]]
    diff: list[Callable[["CheckContext", "Diff"], Iterable[Finding]]]


# Empty until the rules are imported, and running an empty list would pass anything. Read it through `load_checks`.
_registered = Checks(document=[], optional_document=[], bundle=[], record=[], contract_diff=[], diff=[])


@cache
def load_rules() -> dict[str, Rule]:
    """Import every rule module, which registers its checks, and return the rules sorted by name."""
    folder = os.path.join(os.path.dirname(__file__), "rules")
    file_names = (name for name in os.listdir(folder) if name.endswith(".py") and not name.startswith("_"))
    module_names = sorted(name.removesuffix(".py") for name in file_names)
    modules = [import_module(f"okf.check.rules.{name}") for name in module_names]
    rules = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return dict(sorted(rules.items()))


def load_checks() -> Checks:
    load_rules()
    return _registered


def require_known_rules(config: Config, source: str) -> Config:
    """Return `config`, but raise `OkfError` if it names an unknown rule or ignores a contract rule.

    The schema of `okf.toml` does not list the rules, so it cannot catch a misspelling. `source` is the file's name
    in the error.
    """
    ignored = [name for names in config.ignore.values() for name in names]
    for name in (*config.rules, *ignored):
        if name not in load_rules():
            message = f"{source}: unknown rule {name}{schema.did_you_mean(name, list(load_rules()))}"
            raise OkfError(message, "Correct or remove that setting. `okf rules` lists the rules.")
        if name in ignored and load_rules()[name].is_contract:
            message = f"{source}: {name} is part of the contract, so it cannot be ignored for some paths"
            raise OkfError(message, "Use contract.exempt, or give it another severity under [rules].")
    return config


def document_check(check: CheckFunction) -> CheckFunction:
    """Register a check of one Markdown file.

    Its findings are cached by the file's content, so it must not look at the clock, the settings or another file.
    """
    _registered.document.append(check)
    return check


def bundle_check(check: CheckFunction) -> CheckFunction:
    """Register a check that looks across the files of any bundle."""
    _registered.bundle.append(check)
    return check


def record_check(check: CheckFunction) -> CheckFunction:
    """Register a check of a project's records.

    As with document and bundle checks, the engine drops the findings that were there before the change.
    """
    _registered.record.append(check)
    return check


def contract_diff_check(check: CheckFunction) -> CheckFunction:
    """Register a check of a change to a project that keeps records."""
    _registered.contract_diff.append(check)
    return check


def diff_check(check: CheckFunction) -> CheckFunction:
    """Register a check of a change to any bundle, plain bundles included."""
    _registered.diff.append(check)
    return check


def document_check_if_on(rule: Rule) -> Callable[[CheckFunction], CheckFunction]:
    """Like `document_check`, for a check of one rule that is usually off and is costly to run for nothing."""

    def register(check: CheckFunction) -> CheckFunction:
        _registered.optional_document.append((rule.name, check))
        return check

    return register
