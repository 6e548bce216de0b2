"""Read and write the small state files that belong to one clone and are never committed.

They are JSON files under the Git directory. This module has the general loader, and the two kinds of state that several
packages look at: the pending plan, and the last failure of each agent hook.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from okf.errors import Notice, OkfError
from okf.git.repository import Repository
from okf.project.model import Project
from okf.util import clock, files, secrets, text

T = TypeVar("T")


def load_versioned(file: Path, known_format: int, build: Callable[[dict[str, Any]], T], fix: str) -> T | None:
    """Read a JSON state file that has a `format` number, or return None if there is no such file.

    `build` gets the other keys. If it fails on them, the file is reported as damaged, with `fix` as the way on.
    """
    data = files.read(file)
    if data is None:
        return None
    try:
        stored = json.loads(data)
        if stored.pop("format") > known_format:
            raise OkfError(f"a later okf wrote {files.relative_to_cwd(file)}", "Upgrade okf.")
        return build(stored)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise OkfError(f"{files.relative_to_cwd(file)} is damaged", fix) from None


def plan_folder(project: Project) -> Path:
    """Return the folder for the current plan's files. Outside Git it is a dot-folder in the project."""
    return project.state_dir / "plan" if project.repository else files.safe_join(project.root, ".okf-plan")


def plan_waiting_since(project: Project) -> str | None:
    """Return the time at which the pending plan was made, or None if no plan waits for an answer."""
    stored = files.read_state(plan_folder(project) / "plan.json")
    return str(stored.get("at")) if stored.get("status") == "pending" else None


def record_hook_failure(repository: Repository, event: str, failure: str | None) -> None:
    """Save the cause of an agent hook's failure. None says that the hook worked, and clears the saved cause.

    An agent hook must stay silent, so this is the only way for `okf doctor` to learn of a failure.
    """
    file = _hook_failure_folder(repository) / f"{event}.json"
    if failure is None:
        file.unlink(missing_ok=True)
    else:
        stored = {"at": clock.format_utc(clock.now()), "cause": text.one_line(secrets.mask(failure), 500)}
        files.write(file, files.to_json(stored), flush=False)


def hook_failure_notices(repository: Repository) -> Iterator[Notice]:
    """Yield a notice for each agent hook whose last run failed."""
    for file in sorted(_hook_failure_folder(repository).glob("*.json")):
        stored = files.read_state(file)
        job = "learning in the background" if file.stem == "learning" else f"the agent's {file.stem} hook"
        fix = "Deal with the cause, or upgrade okf. This clears when it next works, or with `okf init`."
        yield Notice(f"{job} failed at {stored.get('at')}: {stored.get('cause')}", fix)


def clear_hook_failures(repository: Repository) -> None:
    for file in _hook_failure_folder(repository).glob("*.json"):
        file.unlink(missing_ok=True)


def _hook_failure_folder(repository: Repository) -> Path:
    return repository.common_dir / "okf" / "state" / "hook-failures"
