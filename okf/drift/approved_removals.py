"""Remember the lines that someone agreed to remove in a plan, so that the lost-fact check lets them go.

A removal is a file's path and the stripped text of one line. An empty text stands for the whole file.
"""

from collections.abc import Mapping
from pathlib import Path

from okf.path_types import BundlePath
from okf.project.local_state import plan_folder
from okf.project.model import Project
from okf.util import files

Removal = tuple[BundlePath, str]

_REMEMBERED_LINES = 20_000


def load(project: Project) -> set[Removal]:
    return set(_read(project))


def add(project: Project, lines: list[Removal]) -> None:
    """Remember more removals. Past the limit, the oldest are forgotten."""
    removals = list(dict.fromkeys([*_read(project), *lines]))
    _write(project, removals[-_REMEMBERED_LINES:])


def forget_undone(project: Project, texts: Mapping[BundlePath, str]) -> None:
    """Forget each removal whose line or file is back. `texts` holds the files' present text."""
    removals = _read(project)
    paths = {path for path, _ in removals} & texts.keys()
    present = {path: {"", *map(str.strip, texts[path].split("\n"))} for path in paths}
    _write(project, [(path, line) for path, line in removals if line not in present.get(path, ())])


def _read(project: Project) -> list[Removal]:
    stored = files.read_state(_file(project)).get("lines")
    if not isinstance(stored, list):
        return []
    pairs = (entry for entry in stored if isinstance(entry, list) and len(entry) == 2)
    return [(BundlePath(str(path)), str(line)) for path, line in pairs]


def _write(project: Project, removals: list[Removal]) -> None:
    files.write(_file(project), files.to_json({"lines": removals}))


def _file(project: Project) -> Path:
    return plan_folder(project) / "removed.json"
