"""What each editable view on disk was rendered as, and where, so that an edit can be measured against it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from okf.git.repository import Repository
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.records.fold import State
from okf.util import files

_FILE = "rendered.json"


class Rendering(NamedTuple):
    content: str
    branch: str
    # Stands for the set of records.
    records: str


def load(project: Project) -> dict[str, Rendering]:
    stored = files.read_state(project.state_dir / _FILE).get("views", {}) if project.repository else {}
    try:
        return {path: Rendering(*map(str, entry)) for path, entry in stored.items()}
    except (AttributeError, TypeError):
        return {}


def save(project: Project, state: State, wanted: Mapping[BundlePath, str], left_alone: Collection[str]) -> None:
    if project.repository is None:
        return
    before, records = load(project), str(state.fingerprint)
    fresh = (path for path in layout.EDITABLE_VIEWS if path not in left_alone)
    after = before | {path: Rendering(wanted[path], project.git.branch, records) for path in fresh}
    if after != before:
        content = files.to_json({"bundle": project.paths.bundle_in_repo, "views": after})
        files.write(project.state_dir / _FILE, content, project.scratch_dir, flush=False)


def bundles(repository: Repository) -> list[str]:
    """Every bundle whose views were ever written in this working tree, from the top of the repository."""
    state: Path = repository.git_dir / "okf" / "state"
    stored = (files.read_state(file).get("bundle") for file in (state / _FILE, *state.glob(f"projects/*/{_FILE}")))
    return [prefix for prefix in stored if isinstance(prefix, str)]
