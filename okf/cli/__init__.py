"""The command line. Each command parses its arguments, calls one function and renders the result."""

import os
from importlib import import_module

import click

from okf.cli import base, running

# Commands in the order of the help, each with its module, which is imported only when the command runs.
# One that is not listed here is found as `NAME_command` in the module NAME, and comes last in that module's `GROUP`.
GROUPS = {
    "Daily": {
        "init": "setup",
        "status": "status",
        "journal": "journal",
        "publish": "publish",
        "sync": "sync",
        "validate": "validate",
        "log": "history",
        "show": "history",
        "resolve": "record",
    },
    "Recall": {
        "context": "recall",
        "search": "recall",
        "why": "recall",
        "gap": "recall",
        "hub": "hub",
        "mcp": "recall",
    },
    "Curate": {
        "decision": "kinds",
        "pitfall": "kinds",
        "feature": "kinds",
        "insight": "kinds",
        "plan": "plan",
        "learn": "learn",
        "reflect": "learn",
        "mv": "edit",
        "index": "edit",
        "verify": "edit",
        "import": "imports",
    },
    "Maintain": {
        "record": "record",
        "migrate": "migrate",
        "doctor": "doctor",
        "identity": "identity",
        "rules": "rules",
        "uninstall": "doctor",
        "demo": "setup",
    },
}
_MODULES = {"hook": "hook"} | {name: module for group in GROUPS.values() for name, module in group.items()}


def groups() -> dict[str, list[str]]:
    found = {title: list(names) for title, names in GROUPS.items()}
    for name in sorted(_unlisted()):
        module = import_module(f"{__name__}.{name}")
        if hasattr(module, f"{name}_command"):
            found.setdefault(module.GROUP, []).append(name)
    return found


def _unlisted() -> set[str]:
    names = (name.removesuffix(".py") for folder in __path__ for name in os.listdir(folder) if name.endswith(".py"))
    return {name for name in names if name[0] != "_"} - set(_MODULES.values())


class _Root(base.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["hook", *(name for names in groups().values() for name in names)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULES.get(cmd_name) or (cmd_name if cmd_name in _unlisted() else None)
        return getattr(import_module(f"{__name__}.{module}"), f"{cmd_name}_command", None) if module else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in groups().items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl([(name, command.get_short_help_str(70)) for name, command in commands if command])


@click.group("okf", cls=_Root, example='okf publish -m "Chose OIDC" --next "Add logout"')
def okf() -> None:
    """Keep a project's engineering knowledge in Git, and keep it true.

    You write journals and concepts. Each publish adds an update: one record, which never changes. From the records okf
    rebuilds the views: the ledgers, which hold items such as goals, and the log. An item is named by its ledger or its
    section, as in goals:sso or constraints:region.
    """


def main() -> None:
    running.main(okf, "okf")
