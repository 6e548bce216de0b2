"""Gives out the numbers of decisions and pitfalls."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext

from okf.concepts import numbers
from okf.concepts.kinds import Kind
from okf.git import queries
from okf.project.model import Project
from okf.search import indexing
from okf.util import files


def lock(project: Project, *, dry_run: bool = False) -> AbstractContextManager[None]:
    """Held from picking a number until its file is written, by all the worktrees of a clone."""
    return files.lock(project.clone_state_dir / "numbers.lock") if project.repository and not dry_run else nullcontext()


def next_numbers(project: Project, kind: Kind, count: int, also_taken: Iterable[str] = ()) -> list[str]:
    """Above every number that is here, that any branch has ever had, or that this clone has given out."""
    seen = [page.id for page in indexing.named_concepts(project)]
    seen += (path.rpartition("/")[2] for path in project.disk().paths(kind.folder))
    if project.repository:
        seen += (
            path.rpartition("/")[2]
            for path in queries.names_ever_added(project.git, project.paths.bundle_in_repo, f"*{kind.prefix}-[0-9]*.md")
        )
        seen += map(str, files.read_state(project.clone_state_dir / "numbers.json").values())
    first = numbers.highest(kind.prefix, [*seen, *also_taken]) + 1
    return [numbers.format_number(kind.prefix, number) for number in range(first, first + count)]


def mark_taken(project: Project, names: Iterable[str]) -> None:
    if project.repository and (
        newest := {name.partition("-")[0]: name for name in names if numbers.parse_number(name)}
    ):
        file = project.clone_state_dir / "numbers.json"
        files.write(file, files.to_json(files.read_state(file) | newest))
