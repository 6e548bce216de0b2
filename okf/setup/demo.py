"""Run `okf demo`: go through a day's work in a new repository, with the real commands and the real hooks."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from okf.errors import OkfError
from okf.git import porcelain
from okf.git.repository import environment_outside_hook
from okf.project import installation

_DOCS_CHECK = "git grep -q OIDC -- docs"


class Step(NamedTuple):
    """A step for the caller to print: a command with its output, or a heading, whose `output` is None."""

    text: str
    output: str | None = None


def run(folder: Path) -> Iterator[Step]:
    """Create a repository in `folder`, which must be new or empty, and yield each step as it is done."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OkfError(f"{folder} is not an empty folder", "Name a new one, or none for a temporary one.")
    folder.mkdir(parents=True, exist_ok=True)
    # The user's okf_script Git settings must neither sign these commits nor send them to other hooks.
    hooks = (folder.resolve() / ".git" / "hooks").as_posix()
    settings = {
        "user.name": "Demo",
        "user.email": "demo@example.com",
        "commit.gpgSign": "false",
        "core.hooksPath": hooks,
    }
    porcelain.create_repository(folder, settings)

    yield Step("Set up a project")
    yield from _run_commands(folder, "okf init", "git add -A", "git commit -q -m 'Add knowledge bundle'")

    yield Step("Change the docs without saying why: the hook refuses the commit")
    yield from _run_commands(folder, "git switch -q -c login")
    yield _write_line(folder, "docs/login.md", "Staff sign in through OIDC.")
    yield from _run_commands(folder, "git add -A")
    yield _run_command(folder, "git commit -q -m 'Describe signing in'", refused=True)

    yield Step("Publish an update, and the same commit goes through")
    yield from _run_commands(
        folder,
        "okf journal new login --title 'Single sign-on'",
        "okf journal note 'OIDC over SAML: the company directory already speaks it.'",
        "okf decision add --title 'Use OIDC' --decision 'Staff sign in through OIDC.'"
        " --rationale 'The company directory already speaks it.' --watch docs/login.md",
        "okf publish -m 'Chose OIDC' --set 'goals:sso=Staff sign in with the company account'"
        f" --run 'docs={_DOCS_CHECK}' --next 'Add logout'",
        "git add -A",
        "git commit -q -m 'Describe signing in'",
        "okf validate --base main",
    )

    yield Step("Meanwhile, a second branch publishes too")
    yield from _run_commands(folder, "git switch -q -c audit main")
    yield _write_line(folder, "docs/audit.md", "Every sign-in is logged.")
    yield from _run_commands(
        folder,
        "okf journal new audit --title 'Audit trail'",
        "okf publish -m 'Log every sign-in' --set 'constraints:retention=Audit logs are kept for 400 days' --close",
        "git add -A",
        "git commit -q -m 'Describe the audit trail'",
    )

    yield Step("Both merge with no conflict, and the ledgers hold the work of both")
    yield from _run_commands(
        folder,
        "git switch -q main",
        "git merge -q --no-ff --no-edit login",
        "git merge -q --no-ff --no-edit audit",
        "okf show goals",
        "okf log",
        "okf validate",
    )

    yield Step("Whoever comes next starts from what is known")
    yield from _run_commands(folder, "okf context", "okf search 'why OIDC?' --limit 2", "okf why docs/login.md")


def _write_line(folder: Path, path: str, line: str) -> Step:
    (folder / path).parent.mkdir(exist_ok=True)
    (folder / path).write_text(f"{line}\n", encoding="utf-8")
    return Step(f"echo {shlex.quote(line)} > {path}", "")


def _run_commands(folder: Path, *lines: str) -> Iterator[Step]:
    return (_run_command(folder, line) for line in lines)


def _run_command(folder: Path, line: str, *, refused: bool = False) -> Step:
    """Run a command line with this installation of okf. It must succeed, or with `refused` it must fail."""
    program, *arguments = shlex.split(line)
    okf_script = installation.program_path()
    environment = {name: value for name, value in environment_outside_hook().items() if name != "OKF_EXEMPT"}
    environment["PATH"] = f"{okf_script.parent}{os.pathsep}{environment.get('PATH', '')}"
    command = [str(okf_script) if program == "okf" else program, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = done.stdout.decode(errors="replace").rstrip()
    if bool(done.returncode) != refused:
        raise OkfError(f"the demo did not go as it should at: {line}\n{output}", f"The repository is in {folder}.")
    return Step(line, output)
