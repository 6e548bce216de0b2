"""Runs the commands given with `--run`. Their output is shown, never stored."""

import subprocess
import time

from okf.ledger.drafts import Run
from okf.project import Project

_STANDARD_ERROR = 2


def run(project: Project, name: str, command: str) -> Run:
    started = time.monotonic()
    # To standard error, because standard output is for the record's path alone.
    status = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=_STANDARD_ERROR).returncode
    return Run(name, command, status, round(time.monotonic() - started, 2), project.git.commit("HEAD"))
