"""Each branch's current journal, which is what keeps parallel branches writing different files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from okf.errors import OkfError
from okf.git import branches, diff
from okf.git.diff import Comparison
from okf.git.tree import GitTree
from okf.path_types import BundlePath, RepoPath
from okf.project import layout
from okf.project.model import Project
from okf.records import store
from okf.records.fold import State
from okf.records.record import Record
from okf.trees import Tree
from okf.util import files, text


def find_current(
    project: Project, tree: Tree, state: State, tenant: str, working: Callable[[], Comparison] | None = None
) -> BundlePath | None:
    """The one chosen on this branch, else this tenant's open one among the records that the branch added.

    `working` gives the uncommitted changes, for a caller that needs them anyway.
    """
    choices = _choices(project)
    chosen = choices.get(project.git.branch)
    if chosen and tree.has(chosen):
        return chosen
    # Started, and then the branch was made: `okf journal new`, `git switch -c`.
    for branch, path in reversed(choices.items()):
        if path not in state.streams and tree.has(path) and branches.grew_from(project.git, branch):
            return path
    comparison = working() if working else diff.compare_working_tree(project.git, project.paths.project_in_repo)
    added = [path for path, delta in comparison.introduced.items() if delta.old is None]
    streams = state.streams
    for record in added_on_branch(project, tree, added):
        stream = streams.get(record.journal)
        if stream and stream.is_open and layout.journal_parts(record.journal)[2] == tenant:
            return record.journal
    return None


def added_on_branch(project: Project, tree: Tree, uncommitted: Sequence[RepoPath] = ()) -> list[Record]:
    """The records that the branch added, and any among the `uncommitted` paths, newest first."""
    committed = branches.added_on_branch(project.git, project.config.base, project.paths.bundle_to_repo(layout.UPDATES))
    inner = filter(None, map(project.paths.repo_to_bundle, (*uncommitted, *committed)))
    return store.read_valid(tree, [path for path in inner if layout.is_record(path) and tree.has(path)])[::-1]


def records_not_in(project: Project, tree: Tree, commits: list[str]) -> list[BundlePath]:
    known = [GitTree(project.git, commit, project.paths.bundle_in_repo) for commit in commits]
    return [path for path in store.record_paths(tree) if not any(other.has(path) for other in known)]


def set_current(project: Project, journal: BundlePath) -> None:
    """Make `journal` the current journal of this branch, and of no other branch."""
    branch = project.git.branch
    others = {name: path for name, path in _choices(project).items() if path != journal and name != branch}
    _save_choices(project, {**others, branch: journal})


def clear_current(project: Project, journal: BundlePath) -> None:
    """Stop using `journal` as the current journal of any branch."""
    _save_choices(project, {name: path for name, path in _choices(project).items() if path != journal})


def _save_choices(project: Project, choices: dict[str, BundlePath]) -> None:
    content = files.to_json(choices)
    if content != files.read(_file(project)):
        files.write(_file(project), content, project.scratch_dir)


def find_journal(project: Project, tree: Tree, name: str, tenant: str) -> BundlePath:
    """The journal meant by a path, the start of a stream id, or a topic."""
    journals = sorted(path for path in tree.paths("journals/") if layout.is_journal(path))
    places = {(folder / name).resolve() for folder in (Path.cwd(), project.root, project.bundle_dir)}
    parts = {path: layout.journal_parts(path) for path in journals}
    on_topic = [path for path in journals if parts[path][0] == text.slug(name)]
    matches = (
        [path for path in journals if name.endswith(".md") and project.bundle_dir / path in places]
        or [path for path in on_topic if parts[path][2] == tenant]
        or on_topic
        or [path for path in journals if name and parts[path][1].startswith(name)]
    )
    if len(matches) > 1:
        streams = text.join_some([parts[path][1][:8] for path in matches], 8)
        raise OkfError(f"{name} could mean the journals {streams}", "Name one of those; `okf journal list` shows them.")
    if not matches:
        fix = "`okf journal list` shows the journals, and `okf sync` restores a deleted one."
        raise OkfError(f"no journal has the path, stream or topic {name}", fix)
    return matches[0]


def _choices(project: Project) -> dict[str, BundlePath]:
    stored = files.read_state(_file(project))
    return {
        branch: BundlePath(path) for branch, path in stored.items() if isinstance(path, str) and layout.is_journal(path)
    }


def _file(project: Project) -> Path:
    return project.state_dir / "journals.json"
