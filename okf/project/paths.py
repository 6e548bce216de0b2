"""TODO"""

import os
from pathlib import Path

from okf.errors import OkfError
from okf.git import staging
from okf.project.model import Project
from okf.util import text


def in_project(project: Project, typed: str) -> str:
    """Relative to the project, and empty for the project itself. The file need not exist any more."""
    place = Path(os.path.normpath(Path.cwd() / typed))
    if not place.is_relative_to(project.root) and place.is_absolute():
        place = Path(os.path.realpath(place.parent)) / place.name  # The way to the project may be through a symlink.
    if "\0" in typed or not place.is_relative_to(project.root):
        raise OkfError(f"{text.one_line(typed, 200)} is outside the project", "Name a file or folder in it.")
    return "" if place == project.root else text.nfc(text.escape_surrogates(place.relative_to(project.root).as_posix()))


def known_files(project: Project) -> list[str]:
    return staging.list_files(project.git, project.prefix) if project.repository else []
