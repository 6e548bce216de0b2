"""Remember the text that okf last wrote to each editable view, and on which branch.

`hand_edits` compares an edited view with this text to find out what the edit was.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from okf.git.repository import Repository
from okf.path_types import BundlePath, RepoPath
from okf.project import layout
from okf.project.model import Project
from okf.records.fold import State
from okf.util import files

_FILE = "rendered.json"


class Rendering(NamedTuple):
    content: str
    branch: str
    # The fingerprint of the state that it was rendered from.
    records: str


def load(project: Project) -> dict[str, Rendering]:
    """Return the last rendering of each view, by its path. A damaged state file counts as empty."""
    stored = files.read_state(project.state_dir / _FILE).get("views", {}) if project.repository else {}
    try:
        return {path: Rendering(*map(str, entry)) for path, entry in stored.items()}
    except (AttributeError, TypeError):
        return {}


def save(project: Project, state: State, wanted: Mapping[BundlePath, str], left_alone: Collection[str]) -> None:
    """Remember the views in `wanted`. Those in `left_alone` were not written, and keep their earlier rendering."""
    if project.repository is None:
        return
    before = load(project)
    written = (path for path in layout.EDITABLE_VIEWS if path not in left_alone)
    after = before | {path: Rendering(wanted[path], project.git.branch, str(state.fingerprint)) for path in written}
    if after != before or recent_bundles(project)[:1] != [project.paths.bundle_in_repo]:
        _store(project, after)


def recent_bundles(project: Project) -> list[RepoPath]:
    """Return the folder in which this project's views were last written, and the one before if the bundle moved."""
    stored = files.read_state(project.state_dir / _FILE)
    folders = (stored.get("bundle"), stored.get("earlier_bundle"))
    return [
        RepoPath(folder)
        for folder in folders
        if isinstance(folder, str) and files.is_safe_relative(f"{folder}index.md")
    ]


def known_bundles(repository: Repository) -> list[RepoPath]:
    """Return the folder of every bundle whose views were ever written in this working tree."""
    state_dir = repository.git_dir / "okf" / "state"
    state_files = (state_dir / _FILE, *state_dir.glob(f"projects/*/{_FILE}"))
    folders = (files.read_state(file).get("bundle") for file in state_files)
    return [RepoPath(folder) for folder in folders if isinstance(folder, str)]


def set_branches(project: Project, branches: Mapping[str, str]) -> None:
    """Correct the branch that is remembered for some views, by their paths."""
    before = load(project)
    after = {path: entry._replace(branch=branches.get(path, entry.branch)) for path, entry in before.items()}
    if after != before:
        _store(project, after)


def _store(project: Project, views: Mapping[str, Rendering]) -> None:
    bundle = project.paths.bundle_in_repo
    stored: dict[str, object] = {"bundle": bundle, "views": views}
    if others := [folder for folder in recent_bundles(project) if folder != bundle]:
        stored["earlier_bundle"] = others[0]
    files.write(project.state_dir / _FILE, files.to_json(stored), project.scratch_dir, flush=False)
