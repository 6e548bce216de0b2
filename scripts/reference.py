"""Rewrites the generated parts of the manual from the program. A test fails when they have drifted."""

import json
import re
from pathlib import Path

import click

from okf import cli
from okf.check import registry
from okf.check.output import rule_docs
from okf.util import schema

DOCS = Path(__file__).resolve().parent.parent / "docs"
_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def commands():
    root = click.Context(cli.okf, info_name="okf")
    for title, names in cli.GROUPS.items():
        yield f"## {title}\n"
        for name in names:
            yield from _command(cli.okf.get_command(root, name), name, root)


def _command(command, name, parent):
    context = click.Context(command, info_name=name, parent=parent)
    yield f"### {context.command_path}\n"
    yield "\n\n".join(" ".join(paragraph.split()) for paragraph in command.help.split("\n\n")) + "\n"
    if isinstance(command, click.Group):
        for inner, subcommand in command.commands.items():
            yield from _command(subcommand, inner, context)
        return
    yield f"Usage: `{context.command_path} {' '.join(command.collect_usage_pieces(context))}`\n"
    records = [
        option.get_help_record(context)
        for option in command.params
        if isinstance(option, click.Option) and option.expose_value
    ]
    if rows := [
        f"| `{flags}` | {text} |" for flags, text in ((a.replace("|", "\\|"), b) for a, b in filter(None, records))
    ]:
        yield "\n".join(["| Option | Meaning |", "|---|---|", *rows, ""])
    yield f"```sh\n{command.example}\n```\n"


def rules():
    found = registry.load_rules().values()
    yield "| Rule | Default | Holds when |\n|---|---|---|"
    yield "".join(f"| [{rule.name}](#{rule.name}) | {rule.severity} | {rule.summary} |\n" for rule in found)
    yield from (rule_docs.explain(rule, level=2) + "\n" for rule in found)


def settings(properties=None, table=""):
    if not table:
        yield "| Key | Default | Meaning |\n|---|---|---|"
    for key, setting in (properties or schema.load("config")["properties"]).items():
        if "properties" in setting:
            yield from settings(setting["properties"], f"{table}{key}.")
        else:
            default = f"`{json.dumps(setting['default'])}`" if "default" in setting else ""
            choices = f" One of {', '.join(f'`{choice}`' for choice in setting['enum'])}." if "enum" in setting else ""
            meaning = setting["description"].replace("*", "\\*")
            yield f"| `{table}{key}` | {default} | {meaning}{choices} |"


def user_settings():
    return settings(schema.load("user_config")["properties"])


def refreshed(page):
    parts = {"commands": commands, "rules": rules, "settings": settings, "user_settings": user_settings}
    return _GENERATED.sub(
        lambda match: match[1] + "\n" + "\n".join(parts[match[2]]()).rstrip() + "\n\n" + match[3], page
    )


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
