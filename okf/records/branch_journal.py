"""Each branch's current journal, which is what keeps parallel branches writing different files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from okf.errors import OkfError
from okf.git import branches, diff
from okf.git.diff import Comparison
from okf.git.tree import GitTree
from okf.project import layout
from okf.project.model import Project
from okf.records import store
from okf.records.fold import State
from okf.records.record import Record
from okf.trees import Tree
from okf.util import files, text


def find_current(
    project: Project, tree: Tree, state: State, tenant: str, working: Callable[[], Comparison] | None = None
) -> str | None:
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
    comparison = working() if working else diff.compare_working_tree(project.git, project.prefix)
    added = [path for path, delta in comparison.introduced.items() if delta.old is None]
    streams = store.fill_journal_titles(state, tree).streams
    for record in added_on_branch(project, tree, added):
        stream = streams.get(record.journal)
        if stream and stream.is_open and layout.journal_parts(record.journal)[2] == tenant:
            return record.journal
    return None


def added_on_branch(project: Project, tree: Tree, uncommitted: Sequence[str] = ()) -> list[Record]:
    """The records that the branch added, and any among the `uncommitted` paths, newest first."""
    committed = branches.added_on_branch(project.git, project.config.base, project.bundle_prefix + layout.UPDATES)
    inner = (path.removeprefix(project.bundle_prefix) for path in (*uncommitted, *committed))
    return store.read_valid(tree, [path for path in inner if layout.is_record(path) and tree.has(path)])[::-1]


def records_not_in(project: Project, tree: Tree, commits: list[str]) -> list[str]:
    known = [GitTree(project.git, commit, project.bundle_prefix) for commit in commits]
    return [path for path in store.record_paths(tree) if not any(other.has(path) for other in known)]


def remember(project: Project, path: str, *, chosen: bool = True) -> None:
    """Makes `path` this branch's journal and no other's; or, once it is closed, nobody's."""
    choices = {branch: other for branch, other in _choices(project).items() if other != path}
    if chosen:
        choices.pop(project.git.branch, None)
        choices[project.git.branch] = path
    content = files.to_json(choices)
    if content != files.read(_file(project)):
        files.write(_file(project), content, project.scratch_dir)


def find_journal(project: Project, tree: Tree, name: str, tenant: str) -> str:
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


def _choices(project: Project) -> dict[str, str]:
    stored = files.read_state(_file(project))
    return {branch: path for branch, path in stored.items() if isinstance(path, str) and layout.is_journal(path)}


def _file(project: Project) -> Path:
    return project.state_dir / "journals.json"
