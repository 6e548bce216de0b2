"""The one plan that a working tree has, the bundle as it was when that was made, and what was ever rejected."""

import gzip
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from okf.errors import OkfError
from okf.path_types import BundlePath
from okf.plans.items import Item
from okf.project import local_state
from okf.project.model import Project
from okf.util import files
from okf.util.files import relative_to_cwd

FORMAT = 1
PENDING, APPLIED = "pending", "applied"


@dataclass(frozen=True)
class Plan:
    title: str
    # When it was made, or else answered.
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
    file = local_state.plan_folder(project) / "plan.json"
    data = files.read(file)
    if data is None:
        return None
    try:
        stored = json.loads(data)
        if stored.pop("format") > FORMAT:
            raise OkfError("a later okf made this plan", "Upgrade okf, or drop the plan with `okf plan discard`.")
        return Plan(**{**stored, "items": [Item(**item) for item in stored["items"]]})
    except (ValueError, TypeError, KeyError, AttributeError):
        raise OkfError(f"{relative_to_cwd(file)} is damaged", "Drop it with `okf plan discard`.") from None


def save(project: Project, plan: Plan) -> None:
    files.write(local_state.plan_folder(project) / "plan.json", files.to_json({"format": FORMAT, **asdict(plan)}))


def drop(project: Project) -> bool:
    """`plan.md` stays under another name, since it may be the only copy of what someone proposed."""
    folder = local_state.plan_folder(project)
    existed = (folder / "plan.json").exists()
    if markdown_file(project).exists():
        markdown_file(project).replace(folder / "previous.md")
    for name in ("plan.json", "baseline.json.gz"):
        (folder / name).unlink(missing_ok=True)
    return existed


def save_baseline(project: Project, texts: Mapping[BundlePath, str]) -> None:
    files.write(
        local_state.plan_folder(project) / "baseline.json.gz",
        gzip.compress(json.dumps(texts).encode(), compresslevel=1),
    )


def load_baseline(project: Project) -> dict[BundlePath, str]:
    file = local_state.plan_folder(project) / "baseline.json.gz"
    try:
        return dict(json.loads(gzip.decompress(file.read_bytes())))
    except (OSError, ValueError, EOFError, TypeError, zlib.error):
        fix = "`okf validate --staged` compares with the last commit instead."
        raise OkfError(f"{relative_to_cwd(file)}, the bundle as it was, is missing or damaged", fix) from None


def rejected_keys(project: Project) -> set[str]:
    """The fingerprints of the items that were turned down in this clone."""
    return {key for key, answer in files.read_state(_answers_file(project)).items() if answer == "rejected"}


def answered_keys(project: Project) -> set[str]:
    return set(files.read_state(_answers_file(project)))


def save_answers(project: Project, approved: Iterable[Item], refused: Iterable[Item]) -> None:
    file = _answers_file(project)
    answers = {
        item.fingerprint: answer for answer, items in (("approved", approved), ("rejected", refused)) for item in items
    }
    with files.lock(file.with_suffix(".lock")):
        files.write(file, files.to_json(files.read_state(file) | answers))


def _answers_file(project: Project) -> Path:
    return (project.clone_state_dir if project.repository else local_state.plan_folder(project)) / "answers.json"
