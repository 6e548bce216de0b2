"""Keep a working tree's plan on disk, outside the bundle.

The plan's folder holds `plan.json`, `plan.md` for people to read, and the baseline: the text of every page when the
plan was made. The answers to past items are shared by the clone's worktrees, so that a rejected item stays rejected.
"""

import gzip
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from okf.errors import OkfError
from okf.path_types import BundlePath
from okf.plans.items import Item
from okf.project import local_state, transaction
from okf.project.model import Project
from okf.util import files
from okf.util.files import relative_to_cwd

FORMAT = 1
PENDING = "pending"
APPLIED = "applied"


@dataclass(frozen=True)
class Plan:
    """A plan as it is stored: the field names are the keys of plan.json."""

    title: str
    # When the plan was answered, or until then when it was made.
    at: str
    branch: str
    items: Sequence[Item]
    status: str = PENDING
    # Once it is applied: where its moves took each file.
    moves: Mapping[str, str] = field(default_factory=dict)


def markdown_file(project: Project) -> Path:
    return local_state.plan_folder(project) / "plan.md"


def lock(project: Project) -> AbstractContextManager[None]:
    return files.lock(local_state.plan_folder(project) / "lock")


def load(project: Project) -> Plan | None:
    """Return the plan, pending or answered, or None if there is none."""
    # An `apply` that was killed after its last edit has answered the plan.
    transaction.recover(project)
    file = local_state.plan_folder(project) / "plan.json"
    return local_state.load_versioned(file, FORMAT, _build_plan, "Drop it with `okf plan discard`.")


def _build_plan(stored: dict[str, Any]) -> Plan:
    return Plan(**{**stored, "items": [Item(**item) for item in stored["items"]]})


def save(project: Project, plan: Plan) -> None:
    for file, data in as_state(project, plan).items():
        files.write(file, data)


def as_state(project: Project, plan: Plan) -> dict[Path, bytes]:
    """Return the file that holds a plan, with its content."""
    return {local_state.plan_folder(project) / "plan.json": files.to_json({"format": FORMAT, **asdict(plan)})}


def drop(project: Project) -> bool:
    """Remove the plan and its baseline, and return whether there was a plan.

    `plan.md` stays as `previous.md`, since it may be the only copy of what someone proposed.
    """
    transaction.recover(project)
    folder = local_state.plan_folder(project)
    existed = (folder / "plan.json").exists()
    if markdown_file(project).exists():
        markdown_file(project).replace(folder / "previous.md")
    for name in ("plan.json", "baseline.json.gz"):
        (folder / name).unlink(missing_ok=True)
    return existed


def save_baseline(project: Project, texts: Mapping[BundlePath, str]) -> None:
    data = gzip.compress(json.dumps(texts).encode(), compresslevel=1)
    files.write(local_state.plan_folder(project) / "baseline.json.gz", data)


def load_baseline(project: Project) -> dict[BundlePath, str]:
    file = local_state.plan_folder(project) / "baseline.json.gz"
    try:
        return dict(json.loads(gzip.decompress(file.read_bytes())))
    except (OSError, ValueError, EOFError, TypeError, zlib.error):
        fix = "`okf validate --staged` compares with the last commit instead."
        raise OkfError(f"{relative_to_cwd(file)}, the bundle as it was, is missing or damaged", fix) from None


def rejected_keys(project: Project) -> set[str]:
    """Return the fingerprints of the items that were rejected in this clone."""
    return {key for key, answer in files.read_state(_answers_file(project)).items() if answer == "rejected"}


def answered_keys(project: Project) -> set[str]:
    """Return the fingerprints of the items that were approved or rejected in this clone."""
    return set(files.read_state(_answers_file(project)))


def save_answers(project: Project, approved: Iterable[Item], rejected: Iterable[Item]) -> None:
    file = _answers_file(project)
    answers = {item.fingerprint: "approved" for item in approved}
    answers |= {item.fingerprint: "rejected" for item in rejected}
    with files.lock(file.with_suffix(".lock")):
        files.write(file, files.to_json(files.read_state(file) | answers))


def _answers_file(project: Project) -> Path:
    folder = project.clone_state_dir if project.repository else local_state.plan_folder(project)
    return folder / "answers.json"
