"""`okf rules`."""

import click

from okf import schema
from okf.check import catalog, explanations
from okf.cli import base, output
from okf.errors import OkfError


@base.command("rules", "okf rules link-broken")
@click.argument("name", required=False)
@base.json_option
def rules_command(name: str | None, as_json: bool) -> None:
    """List the rules, or explain one."""
    rules = catalog.load()
    if name is not None and name not in rules:
        raise OkfError(f"no rule is called {name}{schema.closest(name, list(rules))}", "`okf rules` lists them.")
    if as_json:
        output.say_json({"rules": [explanations.as_json(rule) for rule in rules.values() if name in (None, rule.name)]})
    elif name:
        output.say(explanations.explain(rules[name]))
    else:
        width = max(map(len, rules))
        output.say("\n".join(f"{rule.name:{width}}  {rule.severity:7}  {rule.summary}" for rule in rules.values()))
