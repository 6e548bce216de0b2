"""The last failure of each agent hook. A hook must stay silent, so this is how `doctor` learns of one."""

from collections.abc import Iterator
from pathlib import Path

from okf import clock, files, secrets, text
from okf.errors import Notice
from okf.git.repository import Repository


def note(repository: Repository, event: str, failure: str | None) -> None:
    """None says that the hook has worked."""
    file = _folder(repository) / f"{event}.json"
    if failure is None:
        file.unlink(missing_ok=True)
    else:
        stored = {"at": clock.stamp(clock.now()), "cause": text.one_line(secrets.masked(failure), 500)}
        files.write(file, files.to_json(stored), flush=False)


def notices(repository: Repository) -> Iterator[Notice]:
    for file in sorted(_folder(repository).glob("*.json")):
        stored = files.read_state(file)
        what = "learning in the background" if file.stem == "learning" else f"the agent's {file.stem} hook"
        fix = "Deal with the cause, or upgrade okf. This clears when it next works, or with `okf init`."
        yield Notice(f"{what} failed at {stored.get('at')}: {stored.get('cause')}", fix)


def clear(repository: Repository) -> None:
    for file in _folder(repository).glob("*.json"):
        file.unlink(missing_ok=True)


def _folder(repository: Repository) -> Path:
    return repository.common_dir / "okf" / "state" / "hook-failures"
