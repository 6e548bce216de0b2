"""Git commands that are never on the commit hook's usual path, run through GitPython."""

import os
from pathlib import Path
from typing import Any

from okf.git.repository import GitError, foreign_environment


def git(folder: Path, *arguments: str) -> tuple[int, str]:
    """Runs Git in `folder`, whatever repository okf was started in. Returns the status and what it printed."""
    from git.cmd import Git

    # GitPython can add to this process's environment but not take from it.
    dropped = {name: os.environ.pop(name) for name in os.environ.keys() - foreign_environment().keys()}
    runner: Any = Git(folder)
    try:
        status, output, errors = runner.execute(["git", *arguments], with_extended_output=True, with_exceptions=False)
    finally:
        os.environ.update(dropped)
    return status, output if status == 0 else f"{output}\n{errors}".strip()


def ask(folder: Path, *arguments: str) -> str:
    status, output = git(folder, *arguments)
    if status:
        raise GitError(f"git {arguments[0]} failed: {output}", "Deal with what Git reports, then run this again.")
    return output


def author_names(top: Path) -> dict[str, str]:
    """The name that goes with each author's email address, the most recent one winning."""
    lines = ask(top, "log", "--all", "--max-count=20000", "--no-show-signature", "--format=%ae%x00%aN").split("\n")
    return {email: name for email, _, name in (line.partition("\0") for line in reversed(lines)) if name}
