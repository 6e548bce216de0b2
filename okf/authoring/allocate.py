"""Give out the numbers of decisions and pitfalls, so that no two branches or worktrees of a clone get the same one.

Hold `lock` from `next_numbers` until the files are written and `mark_taken` has been called.
"""

import posixpath
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from okf.concepts import numbers
from okf.concepts.kinds import Kind
from okf.git import queries
from okf.project.model import Project
from okf.search import indexing
from okf.util import files


def lock(project: Project, *, dry_run: bool = False) -> AbstractContextManager[None]:
    """Return the lock on numbering, which all worktrees of a clone share. Outside Git or in a dry run there is none."""
    if dry_run or project.repository is None:
        return nullcontext()
    return files.lock(project.clone_state_dir / "numbers.lock")


def next_numbers(project: Project, kind: Kind, count: int, also_taken: Iterable[str] = ()) -> list[str]:
    """Return `count` numbers above all that the bundle has, any branch has ever had, or this clone has given out."""
    taken = [entry.id for entry in indexing.named_concepts(project)]
    taken += map(posixpath.basename, project.disk().paths(kind.folder))
    if project.repository:
        ever_added = queries.names_ever_added(project.git, project.paths.bundle_in_repo, f"*{kind.prefix}-[0-9]*.md")
        taken += map(posixpath.basename, ever_added)
        taken += map(str, files.read_state(_state_file(project)).values())
    first = numbers.highest(kind.prefix, [*taken, *also_taken]) + 1
    return [numbers.format_number(kind.prefix, number) for number in range(first, first + count)]


def mark_taken(project: Project, names: Iterable[str]) -> None:
    """Remember the last number of each kind in `names` as given out. Names that are not numbers are ignored."""
    last_by_prefix = {name.partition("-")[0]: name for name in names if numbers.parse_number(name)}
    if project.repository and last_by_prefix:
        file = _state_file(project)
        files.write(file, files.to_json(files.read_state(file) | last_by_prefix))


def _state_file(project: Project) -> Path:
    return project.clone_state_dir / "numbers.json"
