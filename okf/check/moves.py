"""Compare a change with commits that keep the bundle in another folder, as those from before a move do."""

from collections.abc import Mapping
from dataclasses import replace

from okf.check.revisions import Revisions
from okf.git import branches
from okf.git.diff import Base, Comparison, Delta
from okf.path_types import ProjectPath, RepoPath
from okf.project import layout
from okf.project.config import FILE_NAME
from okf.project.model import Project
from okf.records import stranded


def other_folders(project: Project, revisions: Revisions, comparison: Comparison) -> dict[str, RepoPath]:
    """Return the bundle's folder in each of the earlier commits that has it somewhere else.

    Return none if the change itself makes a move that `record-immutable` allows, since that starts afresh.
    """
    paths = project.paths
    settings = paths.to_repo(ProjectPath(FILE_NAME))
    folders = {}
    for base in (*comparison.bases, *filter(None, [comparison.target])):
        folder = stranded.folder_in_commit(project, base.commit) if settings in base.deltas else None
        if folder is not None and folder != paths.bundle_in_project:
            folders[base.commit] = paths.to_repo(folder)
    is_own_move = all(base.commit in folders for base in comparison.bases)
    if is_own_move and not is_on_base_branch(project, revisions):
        return {}
    return folders


def is_on_base_branch(project: Project, revisions: Revisions) -> bool:
    """Tell whether the base branch keeps the bundle where `project` does, so that a change only takes that over."""
    tip = branches.base_commit(project.git, project.config.base)
    if tip is None or tip == revisions.head:
        return False
    return stranded.folder_in_commit(project, tip) == project.paths.bundle_in_project


def as_if_unmoved(comparison: Comparison, folders: Mapping[str, RepoPath], bundle: RepoPath) -> Comparison:
    """Return the comparison that there would be if the commits in `folders` had their bundle at `bundle`."""
    if not folders:
        return comparison

    def follow(base: Base) -> Base:
        return Base(base.commit, _follow(base.deltas, folders[base.commit], bundle)) if base.commit in folders else base

    target = follow(comparison.target) if comparison.target else None
    return replace(comparison, bases=tuple(map(follow, comparison.bases)), target=target)


def _follow(deltas: Mapping[RepoPath, Delta], old: RepoPath, new: RepoPath) -> dict[RepoPath, Delta]:
    """Pair each file that has gone from the folder `old` with the file in the same place below `new`."""
    followed = dict(deltas)
    for path, delta in deltas.items():
        if not path.startswith(old) or delta.new is not None:
            continue
        place = path[len(old) :]
        destination = RepoPath(new + place)
        arrival = deltas.get(destination)
        if arrival is None and not place.startswith((*layout.IMMUTABLE, "journals/")):
            continue
        del followed[path]
        followed[destination] = Delta(delta.old, arrival.new if arrival else None)
        if arrival and arrival.new == delta.old:
            del followed[destination]
    return followed
