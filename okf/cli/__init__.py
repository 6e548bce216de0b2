"""The command line. Each command parses its arguments, calls one function and renders the result."""

from importlib import import_module

import click

from okf.cli import base, running

# Each command, and the module that defines it. A module is imported only when its command runs.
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
        "dashboard": "hub",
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
        "import": "migrate",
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


class _Root(base.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"okf.cli.{_MODULES[cmd_name]}"), f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl([(name, command.get_short_help_str(70)) for name, command in commands if command])


@click.group("okf", cls=_Root, example='okf publish -m "Chose OIDC" --next "Add logout"')
def okf() -> None:
    """Keep a project's engineering knowledge in Git, and keep it true."""


def main() -> None:
    running.main(okf, "okf")
