"""Feature notes, and whether the code that they watch is still what someone confirmed them against."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from okf import limits
from okf.bundle import frontmatter
from okf.bundle.links import is_document
from okf.concepts import keys, kinds
from okf.errors import Notice, OkfError
from okf.git import diff, queries, staging
from okf.git.diff import Comparison
from okf.project import layout
from okf.project.model import Project
from okf.records import record, store
from okf.records.fold import Confirmation, State
from okf.trees import Tree
from okf.util import globs, text

_NARROW = "Watch the files that the note is really about."


class Note(NamedTuple):
    """`path` is relative to the bundle, and the paths that it watches to the project."""

    name: str
    path: str
    title: str
    watches: tuple[str, ...]


def notes_in(tree: Tree, folder: str = kinds.FEATURE.folder) -> list[Note]:
    """Only `features/` is looked at, so that a commit of code need not read the rest of the bundle.

    `folder` is where that is in `tree`.
    """
    found = []
    for path in sorted(filter(is_document, tree.paths(folder))):
        data = tree.read(path) or b""
        fields = frontmatter.read_if_readable(data) if b"x-okf-watches" in data else None
        if fields and fields.get("status") != "deprecated" and (watches := keys.read_keys(fields.data).watches):
            name = fields.text("x-okf-id") or path.rpartition("/")[2].removesuffix(".md")
            found.append(
                Note(name, kinds.FEATURE.folder + path[len(folder) :], fields.text("title") or name, tuple(watches))
            )
    return found


def watcher(project: Project, watches: Sequence[str]) -> Callable[[str], bool]:
    """Never what a confirmation itself would change."""
    matches, prefix = globs.matcher(tuple(watches)), project.config.bundle_prefix

    def is_bookkeeping(inner: str) -> bool:
        return not layout.is_source(inner) or inner.startswith(("journals/", kinds.FEATURE.folder))

    return lambda path: matches(path) and not (path.startswith(prefix) and is_bookkeeping(path[len(prefix) :]))


def watched_on_disk(project: Project, notes: Iterable[Note], working: Comparison | None = None) -> dict[str, str]:
    """The blob id of every file that one of the notes watches."""
    watchers = [watcher(project, note.watches) for note in notes]
    ids = queries.ids_on_disk(project.git, working or diff.working(project.git, project.prefix), project.prefix)
    wanted = {path: blob for path, blob in ids.items() if any(watches(path) for watches in watchers)}
    return queries.hashed(project.git, wanted, project.prefix)


def standing(state: State, note: Note) -> list[Confirmation]:
    """Oldest first. Parallel branches can each have one, and after the merge both stand."""
    replaced: set[str] = set()
    own = [entry for entry in state.confirmations if entry.name == note.name]
    for entry in reversed(own):
        if entry.record not in state.retracted or entry.record in replaced:
            replaced.update(entry.supersedes)
    return [entry for entry in own if entry.record not in replaced and entry.record not in state.retracted]


def confirmed_ids(tree: Tree, confirmations: Sequence[Confirmation]) -> list[Mapping[str, str]]:
    return [
        stored["files"]
        for entry in confirmations
        for stored in record.load_record(tree.read(entry.path) or b"")["okf"]["confirms"]
        if record.confirmed_name(stored) == entry.name
    ]


def differing(
    project: Project,
    note: Note,
    confirmed: Sequence[Mapping[str, str]],
    now: Mapping[str, str | None],
    *,
    is_whole: bool,
) -> list[str]:
    """The watched paths whose content no confirmation saw. With `is_whole`, a path that `now` lacks is gone."""
    watches, present = watcher(project, note.watches), {text.printable(path): blob for path, blob in now.items()}
    paths = {*present, *(path for ids in confirmed for path in ids if is_whole)}
    return sorted(
        path for path in paths if watches(path) and all(ids.get(path) != present.get(path) for ids in confirmed)
    )


class Standing(NamedTuple):
    note: Note
    # When it was last confirmed, if ever.
    at: str | None
    changed: Sequence[str]


def survey(project: Project) -> list[Standing]:
    """Every note, against the working tree."""
    tree = project.disk()
    notes = notes_in(tree)
    if not (notes and project.config.contract and project.repository):
        return [Standing(note, None, []) for note in notes]
    state, now = store.state_of(project, tree), watched_on_disk(project, notes)
    return [
        Standing(note, entries[-1].at, differing(project, note, confirmed_ids(tree, entries), now, is_whole=True))
        if (entries := standing(state, note))
        else Standing(note, None, [])
        for note in notes
    ]


def checked_watches(project: Project, patterns: Sequence[str], *, is_feature: bool) -> Iterator[Notice]:
    files = staging.list_files(project.git, project.prefix) if project.repository and patterns else []
    if is_feature and (total := sum(map(watcher(project, patterns), files))) > limits.WATCHED_FILES:
        raise OkfError(f"that is {total:,} files, and a feature note can watch {limits.WATCHED_FILES:,}", _NARROW)
    for pattern in patterns if project.repository else ():
        if not any(map(watcher(project, [pattern.removeprefix("./")]), files)):
            yield Notice(
                f"no file matches {text.one_line(pattern, 100)} yet", "A pattern starts at the project's root."
            )
