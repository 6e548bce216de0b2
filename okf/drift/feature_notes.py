"""Tell whether the code that a feature note describes has changed since the note was last confirmed.

A note lists patterns of files under `x-okf-watches`. Confirming the note publishes a record with the Git blob id of
every file that matches. The note is out of date once a watched file has content that no live confirmation saw.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from okf import limits
from okf.bundle import frontmatter
from okf.bundle.links import is_document
from okf.concepts import keys, kinds
from okf.errors import Notice, OkfError
from okf.git import diff, queries
from okf.git.diff import Comparison
from okf.path_types import BundlePath, ProjectPath
from okf.project.model import Project
from okf.project.paths import SOURCES
from okf.records import record, store
from okf.records.fold import Confirmation, State
from okf.trees import Tree
from okf.util import globs, text

# The advice for a note that watches too many files.
WATCH_FEWER_FILES = "Watch the files that the note is really about."


class FeatureNote(NamedTuple):
    # Its `x-okf-id`, or else the name of its file.
    name: str
    path: BundlePath
    title: str
    # Patterns as in .gitignore, from the project's root.
    watches: tuple[str, ...]


class NoteStatus(NamedTuple):
    note: FeatureNote
    # When it was last confirmed, if ever.
    at: str | None
    # The watched files that have changed since.
    changed: Sequence[str]


def notes_in(tree: Tree, folder: str = kinds.FEATURE.folder) -> list[FeatureNote]:
    """Return the feature notes that watch files and are not deprecated.

    Only `features/` is read, so that a commit of code need not read the rest of the bundle. `folder` is the path of
    `features/` in `tree`.
    """
    notes = []
    for path in sorted(filter(is_document, tree.paths(folder))):
        data = tree.read(path) or b""
        fields = frontmatter.read_if_readable(data) if b"x-okf-watches" in data else None
        if fields and fields.get("status") != "deprecated" and (watches := keys.read_keys(fields.data).watches):
            name = fields.text("x-okf-id") or path.rpartition("/")[2].removesuffix(".md")
            in_bundle = BundlePath(kinds.FEATURE.folder + path.removeprefix(folder))
            notes.append(FeatureNote(name, in_bundle, fields.text("title") or name, tuple(watches)))
    return notes


def watch_matcher(project: Project, watches: Sequence[str]) -> Callable[[str], bool]:
    """Return a test of whether the patterns watch a project path.

    They never watch generated files, journals or feature notes. A confirmation changes those itself, and would
    otherwise be out of date as soon as it was published.
    """
    matches = globs.matcher(tuple(watches))
    paths = project.paths

    def is_bookkeeping(path: ProjectPath) -> bool:
        inside = paths.to_bundle(path)
        if inside is None:
            return False
        return paths.bundle_role(inside) not in SOURCES or inside.startswith(("journals/", kinds.FEATURE.folder))

    return lambda path: matches(path) and not is_bookkeeping(ProjectPath(path))


def watched_on_disk(
    project: Project, notes: Iterable[FeatureNote], working: Comparison | None = None
) -> dict[str, str]:
    """Return the blob id of every file that one of the notes watches."""
    watchers = [watch_matcher(project, note.watches) for note in notes]
    folder = project.paths.project_in_repo
    ids = queries.ids_on_disk(project.git, working or diff.compare_working_tree(project.git, folder), folder)
    wanted = {path: blob for path, blob in ids.items() if any(watches(path) for watches in watchers)}
    return queries.hash_unstaged(project.git, wanted, folder)


def live_confirmations(state: State, note: FeatureNote) -> list[Confirmation]:
    """Return a note's confirmations that are neither replaced nor retracted, oldest first.

    Parallel branches can each confirm the note, and after the merge both confirmations are live.
    """
    replaced: set[str] = set()
    own = [entry for entry in state.confirmations if entry.name == note.name]
    for entry in reversed(own):
        # As with items, a chain of replacements passes through retracted records.
        if entry.record not in state.retracted or entry.record in replaced:
            replaced.update(entry.supersedes)
    return [entry for entry in own if entry.record not in replaced and entry.record not in state.retracted]


def confirmed_ids(tree: Tree, confirmations: Sequence[Confirmation]) -> list[Mapping[str, str]]:
    """Return, for each confirmation, the blob id of every file that it saw, by project path."""
    return [
        stored["files"]
        for entry in confirmations
        for stored in record.load_record(tree.read(entry.path) or b"")["okf"]["confirms"]
        if record.confirmed_name(stored) == entry.name
    ]


def changed_paths(
    project: Project,
    note: FeatureNote,
    confirmed: Sequence[Mapping[str, str]],
    now: Mapping[str, str | None],
    *,
    is_whole: bool,
) -> list[str]:
    """Return the watched paths whose content no confirmation saw.

    `confirmed` is from `confirmed_ids`, and `now` holds the present blob ids. `is_whole` says that `now` covers the
    whole project, so that a path missing from it has been deleted.
    """
    watches = watch_matcher(project, note.watches)
    present = {text.escape_controls(path): blob for path, blob in now.items()}
    paths = set(present)
    if is_whole:
        paths.update(*confirmed)
    return sorted(
        path for path in paths if watches(path) and all(ids.get(path) != present.get(path) for ids in confirmed)
    )


def check_all(project: Project) -> list[NoteStatus]:
    """Compare every feature note with the working tree."""
    tree = project.disk()
    notes = notes_in(tree)
    if not (notes and project.config.contract and project.repository):
        return [NoteStatus(note, None, []) for note in notes]
    state = store.load_state(project, tree)
    now = watched_on_disk(project, notes)

    def check(note: FeatureNote) -> NoteStatus:
        confirmations = live_confirmations(state, note)
        if not confirmations:
            return NoteStatus(note, None, [])
        changed = changed_paths(project, note, confirmed_ids(tree, confirmations), now, is_whole=True)
        return NoteStatus(note, confirmations[-1].at, changed)

    return [check(note) for note in notes]


def check_watches(project: Project, patterns: Sequence[str], *, is_feature: bool) -> Iterator[Notice]:
    """Yield a notice for each pattern that matches no file. Refuse a feature note that would watch too many."""
    if not patterns:
        return
    files = project.known_files()
    if is_feature and (total := sum(map(watch_matcher(project, patterns), files))) > limits.WATCHED_FILES:
        message = f"that is {total:,} files, and a feature note can watch {limits.WATCHED_FILES:,}"
        raise OkfError(message, WATCH_FEWER_FILES)
    if project.repository is None:
        return
    for pattern in patterns:
        if not any(map(watch_matcher(project, [pattern.removeprefix("./")]), files)):
            message = f"no file matches {text.one_line(pattern, 100)} yet"
            yield Notice(message, "A pattern starts at the project's root.")
