"""What one learner keeps in a clone: its switch, its queue, its observations and its log. None of it is committed."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from okf import limits
from okf.errors import OkfError
from okf.learning.lessons import Learner, Lesson
from okf.learning.transcripts import Exchange
from okf.project.model import Project
from okf.util import clock, files, secrets, text
from okf.util.files import relative_to_cwd

FORMAT = 1
_EXCHANGES_REMEMBERED = 50_000


class Sighting(NamedTuple):
    exchange: str
    day: str
    source: str
    quote: str
    confidence: float


@dataclass
class Observation:
    """One lesson, with every time that it came up."""

    key: str
    finding: Lesson
    sightings: list[Sighting]
    # The back end that found it.
    backend: str
    # What the assistant had said.
    context: str = ""
    # Where the bundle was found to say it already.
    known_from: str = ""


@dataclass
class LearnerState:
    """It is saved as one file, so that an exchange is always either pending or observed."""

    pending: list[Exchange] = field(default_factory=list)
    # A back end's name with an exchange's id, for what has been read.
    seen: list[str] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)
    # The batch counter: sessions taken in since the last run.
    sessions: int = 0
    # Background runs, on the last day that had one.
    runs: Mapping[str, int] = field(default_factory=dict)


def folder(project: Project, learner: Learner) -> Path:
    return project.clone_state_dir / "learn" / learner.name


def lock(project: Project, learner: Learner) -> AbstractContextManager[None]:
    return files.lock(folder(project, learner) / "lock")


def is_enabled(project: Project, learner: Learner) -> bool:
    return (folder(project, learner) / "enabled").exists()


def set_enabled(project: Project, learner: Learner, *, on: bool) -> None:
    file = folder(project, learner) / "enabled"
    files.write(file, b"") if on else file.unlink(missing_ok=True)


def enqueue(project: Project, learner: Learner, transcript: Path) -> None:
    """Each in a file of its own, so that a hook never waits for the lock."""
    files.write(
        folder(project, learner) / "queue" / f"{os.urandom(8).hex()}.json",
        files.to_json({"transcript": str(transcript)}),
        flush=False,
    )


def queued_transcripts(project: Project, learner: Learner) -> list[Path]:
    return sorted((folder(project, learner) / "queue").glob("*.json"))


def load(project: Project, learner: Learner) -> LearnerState:
    file = folder(project, learner) / "memory.json"
    try:
        stored = json.loads(files.read(file) or b'{"format": 1, "pending": [], "observations": []}')
        if stored.pop("format") > FORMAT:
            raise OkfError(f"a later okf wrote {relative_to_cwd(file)}", "Upgrade okf.")
        stored["pending"] = [Exchange(*exchange) for exchange in stored["pending"]]
        stored["observations"] = [
            Observation(
                **{
                    **entry,
                    "finding": Lesson(*entry["finding"]),
                    "sightings": [Sighting(*s) for s in entry["sightings"]],
                }
            )
            for entry in stored["observations"]
        ]
        return LearnerState(**stored)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise OkfError(f"{relative_to_cwd(file)} is damaged", "Repair it, or delete it to start afresh.") from None


def save(project: Project, learner: Learner, memory: LearnerState) -> None:
    stored = {"format": FORMAT, **asdict(memory), "seen": memory.seen[-_EXCHANGES_REMEMBERED:]}
    files.write(folder(project, learner) / "memory.json", json.dumps(stored).encode(), mode=0o600)


def add_exchanges(memory: LearnerState, exchanges: Iterable[Exchange], backend: str) -> int:
    """How many were new."""
    known = {*memory.seen, *(f"{backend} {exchange.id}" for exchange in memory.pending)}
    new: Sequence[Exchange] = list({e.id: e for e in exchanges if f"{backend} {e.id}" not in known}.values())
    memory.pending += new
    return len(new)


def log_file(project: Project, learner: Learner) -> Path:
    return folder(project, learner) / "log"


def log(project: Project, learner: Learner, message: str) -> None:
    """One older log is kept beside it."""
    file = log_file(project, learner)
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.exists() and file.stat().st_size > limits.LEARNER_LOG_BYTES:
        file.replace(file.with_suffix(".1"))
    with open(file, "a", encoding="utf-8") as handle:
        handle.write(f"{clock.format_utc(clock.now())} {text.one_line(secrets.mask(message), 1000)}\n")
