"""Define the undo log, in which a transaction notes its steps before it makes them, and its form on disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from okf.path_types import ProjectPath
from okf.util import files


class Rename(NamedTuple):
    """A new name for a file or an empty folder. Nothing is read or copied, so its size does not matter."""

    old: ProjectPath
    new: ProjectPath


class LoggedWrite(NamedTuple):
    """A write as the undo log stores it. It is saved as a JSON list, so the order of the fields must stay."""

    path: ProjectPath
    # The old content, in base64.
    before: str | None
    after_digest: str | None


class UndoLog(NamedTuple):
    """What it takes to finish a transaction or to undo it."""

    steps: Sequence[LoggedWrite | Rename]
    to_stage: Sequence[ProjectPath]
    # The permission bits that the changed files had, and those of the folders that they were in.
    file_modes: Mapping[ProjectPath, int]
    folder_modes: Mapping[ProjectPath, int]
    # The text of the state files to save once the last step is made, by their paths below the project's local state.
    state: Mapping[str, str]


def serialize(log: UndoLog) -> bytes:
    """Return the log as JSON. Every release reads `writes` and `stage`, so the other keys are optional."""
    return files.to_json(
        {
            "writes": [step for step in log.steps if not isinstance(step, Rename)],
            "stage": log.to_stage,
            "renames": [[position, *step] for position, step in enumerate(log.steps) if isinstance(step, Rename)],
            "file_modes": log.file_modes,
            "folder_modes": log.folder_modes,
            "state": log.state,
        }
    )


def load(file: Path) -> UndoLog:
    """Return the saved log. One that is missing or damaged has no steps."""
    stored = files.read_state(file)
    try:
        steps: list[LoggedWrite | Rename] = [LoggedWrite(*entry) for entry in stored["writes"]]
        for position, old, new in stored.get("renames", ()):
            steps.insert(position, Rename(old, new))
        optional = (dict(stored.get(key, {})) for key in ("file_modes", "folder_modes", "state"))
        return UndoLog(steps, list(stored["stage"]), *optional)
    except (KeyError, TypeError, ValueError):
        return UndoLog((), (), {}, {}, {})
