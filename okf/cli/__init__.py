"""The command line. Each command parses its arguments, calls one function and renders the result."""

from importlib import import_module

import click

from okf.cli import base, runner

# Commands in the order of the help, each with its module, which is imported only when the command runs.
GROUPS = {
    "Daily": {
        "init": "setup",
        "status": "status",
        "journal": "journal",
        "publish": "publish",
        "sync": "sync",
        "validate": "validate",
        "log": "show",
        "show": "show",
        "resolve": "record",
    },
    "Recall": {
        "context": "search",
        "search": "search",
        "why": "search",
        "gap": "search",
        "hub": "hub",
        "mcp": "search",
        "dashboard": "dashboard",
    },
    "Curate": {
        "decision": "concepts",
        "pitfall": "concepts",
        "feature": "concepts",
        "insight": "concepts",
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


class _Root(base.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["hook", *(name for names in GROUPS.values() for name in names)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULES.get(cmd_name)
        return getattr(import_module(f"{__name__}.{module}"), f"{cmd_name}_command", None) if module else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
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
    runner.main(okf, "okf")
