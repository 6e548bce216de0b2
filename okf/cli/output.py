"""Print results to standard output, and hints and progress to standard error.

Everything that okf prints goes through this module. It escapes control characters and CI services' log commands, so
that no text from a project can act on a terminal or on a CI job.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from okf.errors import Notice
from okf.project import installation
from okf.util.text import escape_ci_commands, escape_controls, escape_inline_ci_commands

# A command that finishes sooner than this shows no progress.
_PATIENCE_SECONDS = 0.7
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def echo(text: str = "") -> None:
    """Print a line of the command's result."""
    sys.stdout.write(_as_text(text) + "\n")


def echo_coloured(lines: Iterable[str]) -> None:
    """Print lines that use `colour_severity`. The caller has escaped the control characters in the rest of them."""
    sys.stdout.write(escape_ci_commands("\n".join(lines)) + "\n")


def echo_annotations(commands: Iterable[str]) -> None:
    """Print okf's own commands for GitHub Actions, one to a line."""
    for command in commands:
        sys.stdout.write(escape_inline_ci_commands(escape_controls(command)).replace("\n", "%0A") + "\n")


def echo_json(value: object) -> None:
    # All ASCII, so that no character can act on a terminal, and no locale can garble it.
    source = json.dumps(_replace_non_finite(value), indent=2)
    sys.stdout.write(escape_inline_ci_commands(source, bracket="\\u005b") + "\n")


def emit(data: object, lines: Iterable[str], if_empty: str = "", *, as_json: bool) -> None:
    """Print a command's result: `data` with `--format json`, and otherwise `lines`, or `if_empty` if there are none.

    Give a generator as `lines` where they cost work, since JSON output never reads it.
    """
    if as_json:
        echo_json(data)
    elif content := "\n".join(lines) or if_empty:
        echo(content)


def echo_err(text: str) -> None:
    """Print a line to standard error, after any result that is still buffered."""
    sys.stdout.flush()
    sys.stderr.write(_as_text(text) + "\n")


def echo_hint(text: str, root: Path | None = None) -> None:
    """Print advice to standard error, with each `okf ...` command written the way this installation runs it."""
    echo_err(installation.qualify_commands(text, root))


def echo_notices(notices: Iterable[Notice], root: Path | None = None, prefix: str = "okf: ") -> None:
    """Print each notice to standard error, with its fix indented below it."""
    for notice in notices:
        echo_err(prefix + notice.message.replace("\n", "\n    "))
        if notice.fix:
            echo_hint("    " + notice.fix.replace("\n", "\n    "), root)


def progress_display() -> Callable[[str, int, int], None]:
    """Return a function that shows a step's progress on one line of the terminal, and wipes it when the step ends."""
    started = time.monotonic()

    def show(label: str, done: int, total: int) -> None:
        if time.monotonic() - started > _PATIENCE_SECONDS:
            line = f"{label}: {done * 100 // total}%"
            if done >= total:
                line = " " * len(line)
            sys.stderr.write(f"\r{line}\r")
            sys.stderr.flush()

    return show


def colour_severity(severity: str) -> str:
    """Return the word for a severity, in its colour if the terminal takes colours."""
    return click.style(severity, fg=_COLOURS[severity], bold=True) if uses_colour() else severity


def uses_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _as_text(text: str) -> str:
    return escape_ci_commands(escape_controls(text))


def _replace_non_finite(value: object) -> object:
    """Return `value` with infinities and NaN as text. YAML has such numbers, and JSON does not."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_replace_non_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
