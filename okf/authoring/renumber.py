"""`renumber`: gives a decision or pitfall a free number, and corrects the citations that can only have meant it."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from okf.authoring import allocate, review
from okf.bundle import edits, frontmatter
from okf.concepts import numbers
from okf.concepts.kinds import Kind
from okf.editing.changeset import ChangeSet
from okf.editing.pages import stop_if_unreadable
from okf.errors import Notice
from okf.git import branches, diff
from okf.git.tree import GitTree
from okf.path_types import ProjectPath
from okf.project.model import Project
from okf.project.paths import Role
from okf.project.transaction import Write
from okf.records import store
from okf.search import lookup
from okf.search.pages import IndexEntry
from okf.util import text


def renumber(
    project: Project, kind: Kind, name: str | None, base: str | None, *, dry_run: bool = False
) -> tuple[dict[str, str], ChangeSet]:
    """Each old number with its new one. Without `name`, all that this branch added and the base has taken too."""
    git = project.git
    target = diff.commit_or_error(git, base) if base else branches.base_commit(git, project.config.base)
    fork = branches.merge_base(git, target, git.parents()) if target else ""
    members = lookup.list_concepts(project, kind)
    with allocate.lock(project, dry_run=dry_run):
        theirs = _numbers_in(project, target, kind) if target else {}
        chosen = [_named(project, kind, members, fork, name)] if name else _clashing(project, members, fork, theirs)
        free = allocate.next_numbers(project, kind, len(chosen), also_taken=theirs.values())
        names = {posixpath.basename(path) for path in (*theirs, *(page.path for page in members))}
        changes = ChangeSet(project)
        # All the citations first, since one of these may cite another.
        for page, number in zip(chosen, free, strict=True):
            _correct_citations(changes, page, number, fork, names)
        for page, number in zip(chosen, free, strict=True):
            _rename(changes, page, number)
        changes.notices += _consequences(project, changes.writes, chosen, members)
        if changes.writes and not dry_run:
            changes.commit()
            allocate.mark_taken(project, free)
    return {page.id: number for page, number in zip(chosen, free, strict=True)}, changes


def _is_in(project: Project, commit: str, path: str) -> bool:
    return bool(commit and project.git.objects.id_of(f"{commit}:{project.paths.project_in_repo}{path}"))


def _named(project: Project, kind: Kind, members: list[IndexEntry], fork: str, name: str) -> IndexEntry:
    """Of two with one number, the one that this branch added."""
    added = [page for page in members if page.id == numbers.parse_number(name) and not _is_in(project, fork, page.path)]
    return added[0] if len(added) == 1 else lookup.get_concept(project, kind, name)


def _clashing(
    project: Project, members: list[IndexEntry], fork: str, theirs: Mapping[ProjectPath, str]
) -> list[IndexEntry]:
    # One that was there at the fork, and is not here, is only this branch's own under its former name.
    taken = {path: number for path, number in theirs.items() if not _is_in(project, fork, path)}
    taken |= {page.path: page.id for page in members}
    added = (page for page in members if not _is_in(project, fork, page.path) and page.path not in theirs)
    clashing = (p for p in added if any(number == p.id and path != p.path for path, number in taken.items()))
    return list({page.id: page for page in clashing}.values())


def _numbers_in(project: Project, commit: str, kind: Kind) -> dict[ProjectPath, str]:
    """By path in the project."""
    tree = GitTree(project.git, commit, project.paths.bundle_in_repo)
    paths = [path for path in tree.paths() if project.paths.bundle_role(path) is Role.CONCEPT]
    found = {}
    for path, data in zip(paths, list(tree.read_each(paths)), strict=True):
        fields = frontmatter.read_if_readable(data) if b"x-okf-" in data or f"{kind.prefix}-" in path else None
        claim = numbers.number_use(path, fields.data, fields.get("status") == "deprecated") if fields else None
        if claim and claim.number.startswith(f"{kind.prefix}-"):
            found[project.paths.to_project(path)] = claim.number
    return found


def _spellings(number: str) -> re.Pattern[str]:
    prefix, _, digits = number.partition("-")
    return re.compile(rf"(?<![A-Za-z0-9]){prefix}-0*{int(digits)}(?![A-Za-z0-9]|\.[0-9])")


def _correct_citations(changes: ChangeSet, page: IndexEntry, number: str, fork: str, names: Collection[str]) -> None:
    project = changes.project
    prefix, own_name, old = number.partition("-")[0], posixpath.basename(page.path), _spellings(page.id)
    others = [name for name in names if name != own_name and old.match(name)]
    is_branchs_own = bool(fork) and not _is_in(project, fork, page.path)
    for path in {
        page.path,
        *(ProjectPath(path) for path, _, line in review.find_lines(project, f"{prefix}-") if old.search(line)),
    }:
        if project.paths.role(path) is Role.LEGACY_JOURNAL:
            continue
        at_fork = project.git.objects.data_of(f"{fork}:{project.paths.project_in_repo}{path}") if fork else None
        older = Counter(line.strip() for line in (at_fork or b"").split(b"\n"))
        lines = []
        # As bytes, so that a source file in any encoding keeps every other byte.
        for line in (changes.read(path) or b"").split(b"\n"):
            older[line.strip()] -= 1
            source = line.decode("latin-1")
            is_ours = (path == page.path or (is_branchs_own and older[line.strip()] < 0)) and not any(
                name in source for name in others
            )
            lines.append(_corrected(source, old, number, None if is_ours else own_name).encode("latin-1"))
        changes.write(path, b"\n".join(lines))


def _rename(changes: ChangeSet, page: IndexEntry, number: str) -> None:
    project = changes.project
    with stop_if_unreadable(project, project.paths.as_seen_from_bundle(page.path)):
        data = edits.set_field(changes.read(page.path) or b"", ("x-okf-id",), number)
        fields = frontmatter.read_if_readable(data)
        former = fields.get("x-okf-former-ids") if fields else None
        data = edits.set_field(data, ("x-okf-former-ids",), [*(former if isinstance(former, list) else []), page.id])
    folder, name = posixpath.split(page.path)
    new_path = ProjectPath(posixpath.join(folder, _spellings(page.id).sub(number, name)))
    if new_path != page.path:
        changes.move(page.path, new_path)
    note = f"\nFormerly {page.id}. Updates from before it was renumbered may cite it by that number.\n"
    changes.write(new_path, edits.append(data, note))


def _corrected(line: str, old: re.Pattern[str], number: str, only_for: str | None) -> str:
    """With `only_for`, only in that file's name and in the text of a link to it."""
    where = rf"(?={re.escape(only_for)}|[^\]\[]*\]\([^)]*{re.escape(only_for)})" if only_for else ""
    return re.sub(where + old.pattern, number, line)


def _consequences(
    project: Project, writes: list[Write], chosen: list[IndexEntry], members: list[IndexEntry]
) -> Iterator[Notice]:
    if any(page.id == other.id and page.path != other.path for page in chosen for other in members):
        yield Notice(
            "both were in this tree, so a citation on a new line may have meant the other", "Check with `git diff`."
        )
    if writes and project.config.contract:
        yield Notice(
            "published records keep the old number", "Run `okf publish -m Renumbered`, then add and commit everything."
        )
        state, old = store.fold_records(project, project.disk()), {page.id for page in chosen}
        statements = ((item, version.statement) for item in state.items if (version := state.current(item)))
        if citing := [
            item for item, statement in statements if old & {n for n, _ in numbers.find_citations(statement)}
        ]:
            yield Notice(
                f"the old number is also in {text.join_some(citing)}", "If it meant this one, correct it with --set."
            )
