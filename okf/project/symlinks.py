"""Recognise a symlink, also where Git has checked it out as a plain file that holds the name of its target.

Text that is added to such a file becomes part of that name, and breaks the link in every other clone.
"""

import os
from pathlib import Path

from okf.errors import Refusal
from okf.git.symlinks import is_staged_as_symlink
from okf.path_types import ProjectPath
from okf.project.model import Project

_LONGEST_TARGET_BYTES = 4096
_LONGEST_CHAIN = 8


def is_link(project: Project, path: ProjectPath) -> bool:
    return _read_link(project, path) is not None


def follow(project: Project, path: ProjectPath) -> ProjectPath | None:
    """Return the path that `path` leads to in the end, or None if that is outside the project or there is no end."""
    for _ in range(_LONGEST_CHAIN):
        target = _read_link(project, path)
        if target is None:
            return path
        place = Path(os.path.realpath((project.root / path).parent / target))
        if not place.is_relative_to(project.root):
            break
        path = ProjectPath(place.relative_to(project.root).as_posix())
    return None


def require_no_link(project: Project, path: ProjectPath) -> None:
    """Refuse a path that is a symlink, or is below one."""
    for part in (path, *(ProjectPath(folder.as_posix()) for folder in Path(path).parents[:-1])):
        if is_link(project, part):
            message = f"{project.display_project_path(part)} is a symlink, which okf does not write through"
            fix = "Remove it with `git rm`, put a real file or folder in its place, and run the command again."
            raise Refusal(message, fix)


def _read_link(project: Project, path: ProjectPath) -> str | None:
    file = project.root / path
    if file.is_symlink():
        return os.readlink(file)
    if project.repository is None or not file.is_file() or not 0 < file.stat().st_size <= _LONGEST_TARGET_BYTES:
        return None
    content = file.read_bytes()
    # Ordinary text files have a line break, which spares the call to Git.
    if b"\n" in content or b"\0" in content or not is_staged_as_symlink(project.git, project.paths.to_repo(path)):
        return None
    return os.fsdecode(content)
