"""Carry what a merge, rebase or pull left in the bundle's old folder over to the bundle, for `okf sync`."""

import shlex
from collections.abc import Collection
from typing import NamedTuple

from okf.errors import Notice
from okf.git import branches, staging
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout
from okf.project.config import FILE_NAME
from okf.project.model import Project
from okf.project.transaction import Write
from okf.records import stranded
from okf.records.stranded import Stranded
from okf.trees import DiskTree
from okf.util import files, text
from okf.views import compare, last_written
from okf.views.header import ViewOrigin


class Carry(NamedTuple):
    """The writes that empty the old folders, and what to tell the user."""

    writes: list[Write]
    # The files that arrive in the bundle.
    moved: list[BundlePath]
    problems: list[Notice]
    notices: list[Notice]


def plan(project: Project, arrived: Collection[BundlePath]) -> Carry:
    """Work out the moves. `arrived` holds the files that Git has put in the bundle and wants confirmed there."""
    carry = Carry([], [], [], [])
    for folder in sorted(_old_folders(project, arrived)):
        _plan_folder(project, folder, carry)
    return carry


def warn(project: Project) -> list[Notice]:
    """Return a notice if the views lack records because those are in an old folder."""
    found = stranded.find_on_disk(project)
    if not found:
        return []
    folder = project.display_project_path(found[0].folder)
    message = f"the bundle has moved, and what is still in {folder} is not read"
    return [Notice(message, "Run `okf sync`, which carries it over, and commit that.")]


def _old_folders(project: Project, arrived: Collection[BundlePath]) -> set[ProjectPath]:
    tree, paths = project.disk(), project.paths
    # Files that Git does not track stay behind too, where this clone last saw the bundle.
    last_seen = last_written.last_bundle(project) or paths.bundle_in_repo
    suspects = {ProjectPath(last_seen.removeprefix(paths.project_in_repo))}
    suspects.update(stranded.folders_of(tree.read(path) or b"" for path in arrived if layout.is_record(path)))
    suspects.discard(paths.bundle_in_project)
    read = project.whole_disk().read
    confirmed = {folder for folder in suspects if stranded.is_old_folder(tree, folder, (), read)}
    return confirmed | {file.folder for file in stranded.find_on_disk(project)}


def _plan_folder(project: Project, folder: ProjectPath, carry: Carry) -> None:
    paths, disk = project.paths, project.whole_disk()
    known = staging.start_file_list(project.git, paths.to_repo(folder)).result()
    in_bundle = paths.bundle_in_project if paths.bundle_in_project.startswith(folder) else None
    left = [
        file
        for file in (Stranded(folder, BundlePath(path)) for path in known)
        if disk.has(file.path)
        and not layout.is_view(file.place)
        and not (in_bundle and file.path.startswith(in_bundle))
    ]
    own = [file for file in left if stranded.is_named_by_okf(file.place)]
    pages = [file for file in left if not stranded.is_named_by_okf(file.place)]
    # The folder may have a new use. Its other files go along only if all of them came with the bundle's records.
    if pages and folder:
        records = [disk.read(file.path) or b"" for file in own if layout.is_record(file.place)]
        covered = set(stranded.covered_files([*records, *stranded.records_published_in(project.disk(), folder)]))
        if all(file.path in covered and not _was_left_on_purpose(project, file) for file in pages):
            own += pages
        elif own:
            carry.notices.append(_pages_left_notice(project, pages))

    count = len(carry.moved)
    for file in own:
        _plan_move(project, file, carry)
    if len(carry.moved) > count:
        moved = text.plural(len(carry.moved) - count, "file")
        message = f"{moved} from {project.display_project_path(folder)}, the bundle's old folder, went into the bundle"
        carry.notices.append(Notice(message, "Commit the move, which is staged."))
    _plan_views(project, folder, carry)


def _was_left_on_purpose(project: Project, file: Stranded) -> bool:
    """Tell whether the commit that last changed the settings, on the side that has the move, has the file too."""
    git, paths = project.git, project.paths
    for tip in git.parents():
        if stranded.folder_in_commit(project, tip) == paths.bundle_in_project:
            move = branches.last_commit_changing(git, tip, paths.to_repo(ProjectPath(FILE_NAME)))
            return git.objects.id_of(f"{move}:{paths.to_repo(file.path)}") is not None
    return True


def _plan_move(project: Project, file: Stranded, carry: Carry) -> None:
    source = files.safe_join(project.root, file.path)
    data, present = files.read(source), files.read(project.file(file.place))
    if present not in (None, data):
        old, new = project.display_project_path(file.path), project.display_path(file.place)
        fix = f"Copy what you need into {new}, then run `git rm -f -- {shlex.quote(old)}`."
        carry.problems.append(Notice(f"{old} is in the bundle's old folder, and differs from {new}", fix))
        return
    mode = source.stat().st_mode & 0o777
    carry.writes.extend(
        (Write(project.paths.to_project(file.place), present, data, mode=mode), Write(file.path, data, None))
    )
    carry.moved.append(file.place)


def _plan_views(project: Project, folder: ProjectPath, carry: Carry) -> None:
    """Remove the old folder's views, which Git no longer ignores. One that holds an edit moves with the bundle."""
    current = dict(compare.read_views(project.disk()))
    for place, view in compare.read_views(DiskTree(project.top, project.paths.to_repo(folder))):
        path, present = Stranded(folder, place).path, current.get(place)
        if view.origin is ViewOrigin.GENERATED:
            carry.writes.append(Write(path, view.data, None))
        elif view.origin is ViewOrigin.EDITED and (present is None or present.origin is ViewOrigin.GENERATED):
            before = present.data if present else None
            arrival = Write(project.paths.to_project(place), before, view.data, staged=False)
            carry.writes.extend((arrival, Write(path, view.data, None)))


def _pages_left_notice(project: Project, pages: list[Stranded]) -> Notice:
    names = text.join_some([project.display_project_path(file.path) for file in pages])
    bundle = project.display_path(BundlePath(""))
    return Notice(f"the bundle's old folder still holds {names}", f"Move whatever belongs to the bundle into {bundle}.")
