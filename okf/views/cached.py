"""The state and the views of the records on disk, kept whole for as long as no record changes."""

from collections.abc import Iterable

from okf.path_types import BundlePath
from okf.project.model import Project
from okf.records import checkpoint, store
from okf.records.fold import State
from okf.trees import Tree, fingerprint
from okf.views import render

_NAME = "latest.json"


def load(project: Project, tree: Tree) -> tuple[State, dict[BundlePath, str]]:
    """The state has been through `store.described`."""
    config, files = project.config, tree.ids(store.record_paths(tree))
    settings = [fingerprint(files), config.entries, config.events, config.log_entries]
    if stored := project.cache.load(_NAME, settings):
        others, state, rendered = stored
        if _ids(tree, others) == others:
            return checkpoint.decode_state(state), rendered
    folded = store.fold_records(project, tree, files=files)
    # Views also depend on which flat journals exist, and on the snapshots that give ClineFlow's streams their titles.
    untitled = (stream.snapshot for stream in folded.streams.values() if stream.title is None or stream.status is None)
    others = _ids(tree, [*folded.listed, *filter(None, untitled)])
    state = store.fill_journal_titles(folded, tree)
    rendered = render.render_views(state, tree, config)
    project.cache.save(_NAME, settings, [others, checkpoint.encode_state(state), rendered])
    return state, rendered


def _ids(tree: Tree, paths: Iterable[str]) -> dict[str, str | None]:
    absent: dict[str, str | None] = dict.fromkeys(paths)
    return absent | tree.ids([path for path in absent if tree.has(path)])
