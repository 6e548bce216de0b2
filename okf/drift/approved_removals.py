"""Where plans are kept, and the removals that were approved in them, which the lost-fact check lets pass."""

from collections.abc import Mapping

from okf.path_types import BundlePath
from okf.project.local_state import plan_folder
from okf.project.model import Project
from okf.util import files

_REMEMBERED_LINES = 20_000


def load(project: Project) -> set[tuple[str, str]]:
    """The path in the bundle and the text of each line."""
    return {(path, line) for path, line in _removals(project)}


def add(project: Project, lines: list[tuple[BundlePath, str]]) -> None:
    kept = list(dict.fromkeys([*_removals(project), *lines]))[-_REMEMBERED_LINES:]
    files.write(plan_folder(project) / "removed.json", files.to_json({"lines": kept}))


def forget_undone(project: Project, texts: Mapping[BundlePath, str]) -> None:
    """An approval ends once what it removed is back."""
    removals = _removals(project)
    lines = {
        path: {"", *map(str.strip, texts[path].split("\n"))} for path in {path for path, _ in removals} & texts.keys()
    }
    files.write(
        plan_folder(project) / "removed.json",
        files.to_json({"lines": [e for e in removals if e[1] not in lines.get(e[0], ())]}),
    )


def _removals(project: Project) -> list[tuple[BundlePath, str]]:
    stored = files.read_state(plan_folder(project) / "removed.json").get("lines")
    return (
        [(BundlePath(str(e[0])), str(e[1])) for e in stored if isinstance(e, list) and len(e) == 2]
        if isinstance(stored, list)
        else []
    )
