"""TODO"""

from pathlib import Path

from okf.concepts import kinds, numbers
from okf.concepts.kinds import Kind
from okf.errors import OkfError, Refusal
from okf.path_types import ProjectPath
from okf.project.model import Project
from okf.search import database, indexing
from okf.search.pages import IndexEntry
from okf.util import text


def list_concepts(project: Project, kind: Kind) -> list[IndexEntry]:
    """In order of number or name. A reservation is no member, and neither is the stub that a move left."""
    found = indexing.named_concepts(project)
    if not kind.prefix:
        return sorted((page for page in found if page.type == kind.type), key=lambda page: page.id)
    own = [page for page in found if page.id.startswith(f"{kind.prefix}-") and page.type != kinds.RESERVATION]
    held = {page.id for page in own if not page.is_placeholder}
    return sorted(
        (p for p in own if not (p.is_placeholder and p.id in held)), key=lambda page: (len(page.id), page.id, page.path)
    )


def get_concept(project: Project, kind: Kind, name: str) -> IndexEntry:
    """By its number, its name or its path."""
    wanted = (numbers.parse_number(name) or numbers.parse_number(f"{kind.prefix}-{name}")) if kind.prefix else name
    paths = {path + ending for path in project.paths.resolve(name, Path.cwd()) for ending in ("", ".md")}
    found = [page for page in list_concepts(project, kind) if page.id == wanted or page.path in paths]
    if not found:
        raise OkfError(
            f"there is no {kind.noun} {text.one_line(name, 100)}", f"`okf {kind.name} list --all` shows them."
        )
    if len(found) > 1:
        places = text.join_some([project.display_project_path(page.path) for page in found])
        raise Refusal(f"{name} could mean {places}", "Name it by its path.")
    return found[0]


def path_by_name(project: Project, what: str) -> ProjectPath | None:
    """The path of the concept that has this number, or this name."""
    name = text.escape_surrogates(numbers.parse_number(what) or what)
    condition = "kind = 'concept' AND id != '' AND id = ?"
    found = indexing.with_index(project, lambda index: database.entries_where(index, condition, name.casefold()))
    paths = [page.path for page in found if not page.is_placeholder] or [page.path for page in found][:1]
    if len(paths) > 1:
        raise Refusal(f"{name} could mean {text.join_some(paths)}", "Name it by its path.")
    return next(iter(paths), None)
