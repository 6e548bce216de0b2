"""Carry what a merge, rebase or pull left in the bundle's old folder over to the bundle, for `okf sync`."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from okf.errors import Notice
from okf.git import branches, merges, staging
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout
from okf.project.config import FILE_NAME
from okf.project.model import Project
from okf.project.transaction import Write
from okf.records import stranded
from okf.records.stranded import Stranded
from okf.trees import DiskTree, Tree
from okf.util import files, shell, text
from okf.views import compare, last_written
from okf.views.compare import ViewFile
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
    """Return a notice if records, journals or edits to a ledger are still in an old folder."""
    edited = (file for file, view in _views_left_behind(project) if view.origin is ViewOrigin.EDITED)
    found = [*_find_stranded(project), *edited]
    if not found:
        return []
    folder = project.display_project_path(found[0].folder)
    message = f"the bundle has moved, and what is still in {folder} is not read"
    return [Notice(message, "Run `okf sync`, which carries it over, and commit that.")]


def edits_left_behind(project: Project) -> list[BundlePath]:
    """Return the views that hold an unpublished edit in the folder where this clone had the bundle before."""
    return [file.place for file, view in _views_left_behind(project) if view.origin is ViewOrigin.EDITED]


def _views_left_behind(project: Project) -> Iterator[tuple[Stranded, ViewFile]]:
    for folder in _recent_folders(project) if project.repository else ():
        tree: Tree = DiskTree(project.top, project.paths.to_repo(folder))
        if folder != project.paths.bundle_in_project and not tree.has("index.md"):
            for place, view in compare.read_views(tree):
                if view.origin is not ViewOrigin.HANDWRITTEN:
                    yield Stranded(folder, place), view


def _recent_folders(project: Project) -> list[ProjectPath]:
    prefix = project.paths.project_in_repo
    folders = (ProjectPath(folder.removeprefix(prefix)) for folder in last_written.recent_bundles(project))
    return [folder for folder in folders if _is_reached_directly(project, folder)]


def _is_reached_directly(project: Project, folder: ProjectPath) -> bool:
    """Tell a folder from the symlink to the bundle that a team may leave in its place."""
    return (project.root / folder).resolve() == project.root / folder


def _find_stranded(project: Project) -> list[Stranded]:
    """Also look where this clone had the bundle before, since a pull leaves files there that Git does not track."""
    if project.repository is None:
        return []
    disk = project.whole_disk()
    earlier = [folder for folder in _recent_folders(project) if folder != project.paths.bundle_in_project]
    places = [folder + name for folder in earlier for name in (layout.UPDATES, "journals/")]
    return stranded.find_on_disk(project, [path for place in places for path in disk.paths(place)])


def _old_folders(project: Project, arrived: Collection[BundlePath]) -> set[ProjectPath]:
    tree, read = project.disk(), project.whole_disk().read
    # A hook may have built the views in the new folder already.
    suspects = {*_recent_folders(project)[:1], *(file.folder for file, _ in _views_left_behind(project))}
    suspects.update(stranded.folders_of(tree.read(path) or b"" for path in arrived if layout.is_record(path)))
    suspects.update(_folders_being_merged(project).values())
    suspects.discard(project.paths.bundle_in_project)
    real = (folder for folder in suspects if _is_reached_directly(project, folder))
    found = {folder for folder in real if stranded.is_old_folder(tree, folder, (), read)}
    return found | {file.folder for file in _find_stranded(project)}


def _plan_folder(project: Project, folder: ProjectPath, carry: Carry) -> None:
    paths, disk = project.paths, project.whole_disk()
    known = staging.start_file_list(project.git, paths.to_repo(folder)).result()
    left = [Stranded(folder, BundlePath(path)) for path in known if not layout.is_view(path)]
    left = [file for file in left if disk.has(file.path)]
    if paths.bundle_in_project.startswith(folder):
        left = [file for file in left if paths.to_bundle(file.path) is None]
    own = [file for file in left if stranded.is_named_by_okf(file.place)]
    pages = [file for file in left if not stranded.is_named_by_okf(file.place)]
    # The folder may have a new use. Its other files go along only if all of them came with the bundle's records,
    # or from a branch on which the folder is still the bundle.
    if pages and folder:
        records = [disk.read(file.path) or b"" for file in own if layout.is_record(file.place)]
        covered = set(stranded.covered_files([*records, *stranded.records_published_in(project.disk(), folder)]))
        covered.update(file.path for file in pages if _is_in_a_merged_bundle(project, file))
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


def _folders_being_merged(project: Project) -> dict[str, ProjectPath]:
    """Return the bundle's folder in each commit of a merge that is under way."""
    incoming = merges.incoming_commit(project.git)
    tips = [*project.git.parents(), incoming] if incoming else []
    return {tip: folder for tip in tips if (folder := stranded.folder_in_commit(project, tip)) is not None}


def _is_in_a_merged_bundle(project: Project, file: Stranded) -> bool:
    """Tell whether one side of a merge that is under way has the file, and has it in its bundle."""
    tips = (tip for tip, folder in _folders_being_merged(project).items() if folder == file.folder)
    return any(project.git.objects.id_of(f"{tip}:{project.paths.to_repo(file.path)}") for tip in tips)


def _was_left_on_purpose(project: Project, file: Stranded) -> bool:
    """Tell whether the commit that last changed the settings, on the side that has the move, has the file too."""
    git, paths = project.git, project.paths
    for tip in filter(None, (*git.parents(), merges.incoming_commit(git))):
        if stranded.folder_in_commit(project, tip) == paths.bundle_in_project:
            move = branches.last_commit_changing(git, tip, paths.to_repo(ProjectPath(FILE_NAME)))
            return git.objects.id_of(f"{move}:{paths.to_repo(file.path)}") is not None
    return True


def _plan_move(project: Project, file: Stranded, carry: Carry) -> None:
    source = files.safe_join(project.root, file.path)
    data, present = files.read(source), files.read(project.file(file.place))
    if present not in (None, data):
        old, new = project.display_project_path(file.path), project.display_path(file.place)
        fix = f"Copy what you need into {new}, then run `git rm -f -- {shell.quote(old)}`."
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
