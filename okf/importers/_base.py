"""What every importer shares: reading a source's files, and writing what was found without replacing anyone's words."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from okf import limits
from okf.authoring import add, allocate
from okf.bundle import dates, frontmatter
from okf.concepts import kinds, numbers
from okf.editing.changeset import ChangeSet
from okf.errors import ParseError
from okf.git import queries
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.search import indexing
from okf.util import text
from okf.util.files import relative_to_cwd

PRODUCER = "process:okf-import"
_ENDED = (
    "deprecated",
    "superseded",
    "superceded",
    "retired",
    "rejected",
    "obsolete",
    "withdrawn",
    "not accepted",
    "resolved",
)
_UNSETTLED = ("proposed", "draft")
_IN_FORCE = ("accepted", "active", "approved", "adopted", "implemented", "decided", "done", "amend", "supersedes")


class ImportedConcept(NamedTuple):
    """A concept to be. `name` is its number or its id, and `path` is relative to the bundle."""

    name: str
    type: str
    title: str
    path: BundlePath
    data: bytes
    # Whether it may take the place of these bytes, from an earlier import.
    outdates: Callable[[bytes], bool] = lambda _: False


class Skipped(NamedTuple):
    what: str
    reason: str


class ImportResult(NamedTuple):
    written: Sequence[ImportedConcept]
    # Those that an earlier run brought in.
    present: Sequence[ImportedConcept]
    skipped: Sequence[Skipped]
    changes: ChangeSet


def read_text(file: Path, skipped: list[Skipped]) -> str | None:
    """None for a file that is absent, or that is reported in `skipped`."""
    if file.is_symlink():
        skipped.append(Skipped(relative_to_cwd(file), "it is a symlink"))
    elif file.is_file():
        try:
            with open(file, "rb") as handle:
                return text.decode(handle.read(limits.FILE_BYTES + 1))
        except ParseError as error:
            skipped.append(Skipped(relative_to_cwd(file), f"{error.message}. {error.fix}"))
    return None


def status_for(word: str) -> str:
    """OKF has three, and one that okf does not know is a draft. The source's own word is kept in the body."""
    plain = word.strip(" *_\"'").lower()
    return (
        "deprecated"
        if plain.startswith(_ENDED)
        else "draft"
        if plain.startswith(_UNSETTLED) or not is_known_status(word)
        else "stable"
    )


def is_known_status(word: str) -> bool:
    return not word.strip() or word.strip(" *_\"'").lower().startswith((*_ENDED, *_UNSETTLED, *_IN_FORCE))


def generated_field(date: object) -> dict[str, str]:
    """With the source's own time, so that importing again gives the same bytes."""
    at = dates.to_rfc3339(date) if isinstance(date, str) else None
    return {"by": PRODUCER, **({"at": at if "T" in at else f"{at}T00:00:00Z"} if at else {})}


def write_concepts(
    project: Project, found: Iterable[ImportedConcept], skipped: Sequence[Skipped], *, dry_run: bool
) -> ImportResult:
    written: dict[str, ImportedConcept] = {}
    present, left = [], list(skipped)
    with allocate.lock(project, dry_run=dry_run):
        pages = indexing.named_concepts(project)
        changes = ChangeSet(project)
        tree = changes.tree
        ever_here = (
            queries.arrival_times(
                project.git, project.paths.bundle_in_repo, project.paths.bundle_to_repo(layout.UPDATES)
            )
            if project.repository
            else {}
        )
        holders = {_key(page.id, page.type): page for page in sorted(pages, key=lambda page: not page.is_placeholder)}
        for entry in found:
            key = _key(entry.name, entry.type)
            holder = holders.get(key)
            place = project.paths.as_seen_from_bundle(holder.path) if holder else entry.path
            if key in written:
                left.append(Skipped(f"{entry.name}: {entry.title}", "the source has that number or name twice"))
            elif (problem := _unwritable(entry)) is not None:
                left.append(Skipped(entry.name, problem))
            elif holder is None and not tree.exists(place) and project.paths.bundle_to_repo(place) in ever_here:
                left.append(Skipped(entry.name, "it was imported before, and has been deleted since"))
            elif holder is None and not tree.exists(place):
                written[key] = entry
            elif text.with_lf(tree.read(place) or b"") == entry.data:
                present.append(entry)
            elif place == entry.path and entry.outdates(tree.read(place) or b""):
                written[key] = entry
            else:
                is_same = holder and holder.title == entry.title
                cause = "has changed, there or here, since it was imported as" if is_same else "is taken by"
                left.append(Skipped(entry.name, f"it {cause} {project.display_path(place)}"))
        for entry in written.values():
            changes.write_in_bundle(entry.path, entry.data)
        add.list_in_indexes(changes)
        if not dry_run:
            changes.commit()
    return ImportResult(list(written.values()), present, left, changes)


def _key(name: str, type_: str) -> str:
    return (
        name
        if numbers.parse_number(name)
        else f"{kinds.BY_TYPE[type_].name if type_ in kinds.BY_TYPE else type_} {name}"
    )


def _unwritable(entry: ImportedConcept) -> str | None:
    try:
        frontmatter.read(text.decode(entry.data))
    except ParseError as error:
        return error.message
    return None
