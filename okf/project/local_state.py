"""The last failure of each agent hook. A hook must stay silent, so this is how `doctor` learns of one."""

from collections.abc import Iterator
from pathlib import Path

from okf.errors import Notice
from okf.git.repository import Repository
from okf.project.model import Project
from okf.util import clock, files, secrets, text


def record_hook_failure(repository: Repository, event: str, failure: str | None) -> None:
    """None says that the hook has worked."""
    file = _hook_failure_folder(repository) / f"{event}.json"
    if failure is None:
        file.unlink(missing_ok=True)
    else:
        stored = {"at": clock.format_utc(clock.now()), "cause": text.one_line(secrets.mask(failure), 500)}
        files.write(file, files.to_json(stored), flush=False)


def hook_failure_notices(repository: Repository) -> Iterator[Notice]:
    for file in sorted(_hook_failure_folder(repository).glob("*.json")):
        stored = files.read_state(file)
        what = "learning in the background" if file.stem == "learning" else f"the agent's {file.stem} hook"
        fix = "Deal with the cause, or upgrade okf. This clears when it next works, or with `okf init`."
        yield Notice(f"{what} failed at {stored.get('at')}: {stored.get('cause')}", fix)


def clear_hook_failures(repository: Repository) -> None:
    for file in _hook_failure_folder(repository).glob("*.json"):
        file.unlink(missing_ok=True)


def _hook_failure_folder(repository: Repository) -> Path:
    return repository.common_dir / "okf" / "state" / "hook-failures"


def plan_folder(project: Project) -> Path:
    return project.state_dir / "plan" if project.repository else files.safe_join(project.root, ".okf-plan")


def plan_waiting_since(project: Project) -> str | None:
    """When the plan was made, if there is one that has not been answered."""
    stored = files.read_state(plan_folder(project) / "plan.json")
    return str(stored.get("at")) if stored.get("status") == "pending" else None
