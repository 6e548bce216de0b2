"""What a record says in order to confirm feature notes: the content id of every file that each one watches."""

from collections.abc import Iterator, Sequence
from typing import Any

from okf import limits, text
from okf.errors import Notice, OkfError, Refusal
from okf.git import index
from okf.git.changes import Comparison
from okf.git.trees import Tree
from okf.knowledge import features
from okf.knowledge.features import Note
from okf.ledger.fold import State
from okf.project import Project

_NARROW = "Watch the files that the note is really about."


def entries(project: Project, state: State, notes: Sequence[Note], working: Comparison) -> list[dict[str, Any]]:
    ids = features.watched_on_disk(project, notes, working) if notes else {}
    found = [
        {
            "concept": project.config.bundle_prefix + note.path,
            "id": note.name,
            "files": {
                text.printable(path): ids[path] for path in sorted(filter(features.watcher(project, note.watches), ids))
            },
            "supersedes": [entry.record for entry in features.standing(state, note)],
        }
        for note in notes
    ]
    if (total := sum(len(entry["files"]) for entry in found)) > limits.WATCHED_FILES:
        message = (
            f"{text.some([note.name for note in notes])} watch {total:,} files, and a record can confirm "
            f"{limits.WATCHED_FILES:,}"
        )
        raise Refusal(message, f"Confirm one at a time with `okf feature confirm NAME`. {_NARROW}")
    return found


def of_new_notes(
    project: Project, tree: Tree, state: State, working: Comparison, notices: list[Notice]
) -> list[dict[str, Any]]:
    """A note that was never confirmed starts from the code as it is when it is first published."""
    seen = {entry.name for entry in state.confirmations}
    try:
        return entries(project, state, [note for note in features.notes_in(tree) if note.name not in seen], working)
    except Refusal as error:
        notices.append(Notice(error.message, error.fix))
        return []


def checked_watches(project: Project, patterns: Sequence[str], *, is_feature: bool) -> Iterator[Notice]:
    files = index.files(project.git, project.prefix) if project.repository and patterns else []
    if is_feature and (total := sum(map(features.watcher(project, patterns), files))) > limits.WATCHED_FILES:
        raise OkfError(f"that is {total:,} files, and a feature note can watch {limits.WATCHED_FILES:,}", _NARROW)
    for pattern in patterns if project.repository else ():
        if not any(map(features.watcher(project, [pattern.removeprefix("./")]), files)):
            yield Notice(
                f"no file matches {text.one_line(pattern, 100)} yet", "A pattern starts at the project's root."
            )
