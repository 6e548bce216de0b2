"""Feature notes, and whether the code that they watch is still what someone confirmed them against."""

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

_NARROW = "Watch the files that the note is really about."


class FeatureNote(NamedTuple):
    """`path` is relative to the bundle, and the paths that it watches to the project."""

    name: str
    path: BundlePath
    title: str
    watches: tuple[str, ...]


def notes_in(tree: Tree, folder: str = kinds.FEATURE.folder) -> list[FeatureNote]:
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
                FeatureNote(
                    name,
                    BundlePath(kinds.FEATURE.folder + path[len(folder) :]),
                    fields.text("title") or name,
                    tuple(watches),
                )
            )
    return found


def watch_matcher(project: Project, watches: Sequence[str]) -> Callable[[str], bool]:
    """Never what a confirmation itself would change."""
    matches, paths = globs.matcher(tuple(watches)), project.paths

    def is_bookkeeping(path: ProjectPath) -> bool:
        inside = paths.to_bundle(path)
        if inside is None:
            return False
        return paths.bundle_role(inside) not in SOURCES or inside.startswith(("journals/", kinds.FEATURE.folder))

    return lambda path: matches(path) and not is_bookkeeping(ProjectPath(path))


def watched_on_disk(
    project: Project, notes: Iterable[FeatureNote], working: Comparison | None = None
) -> dict[str, str]:
    """The blob id of every file that one of the notes watches."""
    watchers = [watch_matcher(project, note.watches) for note in notes]
    ids = queries.ids_on_disk(
        project.git,
        working or diff.compare_working_tree(project.git, project.paths.project_in_repo),
        project.paths.project_in_repo,
    )
    wanted = {path: blob for path, blob in ids.items() if any(watches(path) for watches in watchers)}
    return queries.hash_unstaged(project.git, wanted, project.paths.project_in_repo)


def live_confirmations(state: State, note: FeatureNote) -> list[Confirmation]:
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


def changed_paths(
    project: Project,
    note: FeatureNote,
    confirmed: Sequence[Mapping[str, str]],
    now: Mapping[str, str | None],
    *,
    is_whole: bool,
) -> list[str]:
    """The watched paths whose content no confirmation saw. With `is_whole`, a path that `now` lacks is gone."""
    watches, present = (
        watch_matcher(project, note.watches),
        {text.escape_controls(path): blob for path, blob in now.items()},
    )
    paths = {*present, *(path for ids in confirmed for path in ids if is_whole)}
    return sorted(
        path for path in paths if watches(path) and all(ids.get(path) != present.get(path) for ids in confirmed)
    )


class NoteStatus(NamedTuple):
    note: FeatureNote
    # When it was last confirmed, if ever.
    at: str | None
    changed: Sequence[str]


def check_all(project: Project) -> list[NoteStatus]:
    """Every note, against the working tree."""
    tree = project.disk()
    notes = notes_in(tree)
    if not (notes and project.config.contract and project.repository):
        return [NoteStatus(note, None, []) for note in notes]
    state, now = store.fold_records(project, tree), watched_on_disk(project, notes)
    return [
        NoteStatus(note, entries[-1].at, changed_paths(project, note, confirmed_ids(tree, entries), now, is_whole=True))
        if (entries := live_confirmations(state, note))
        else NoteStatus(note, None, [])
        for note in notes
    ]


def check_watches(project: Project, patterns: Sequence[str], *, is_feature: bool) -> Iterator[Notice]:
    files = project.known_files() if patterns else []
    if is_feature and (total := sum(map(watch_matcher(project, patterns), files))) > limits.WATCHED_FILES:
        raise OkfError(f"that is {total:,} files, and a feature note can watch {limits.WATCHED_FILES:,}", _NARROW)
    for pattern in patterns if project.repository else ():
        if not any(map(watch_matcher(project, [pattern.removeprefix("./")]), files)):
            yield Notice(
                f"no file matches {text.one_line(pattern, 100)} yet", "A pattern starts at the project's root."
            )
