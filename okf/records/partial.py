"""Fold only the records that bear on a change, so that a pull request with one record need not parse 10,000.

The result is a `State` that is exact for the items of the given records, for the given journals, and for retractions,
redactions, allowed secrets and confirmations. Its other items, journals, events and counts are incomplete.
"""

import posixpath
from collections.abc import Collection, Sequence

from okf.path_types import BundlePath
from okf.project import layout
from okf.records import fold, liveness, record, store
from okf.records.fold import State
from okf.records.record import Record, UnreadableRecord
from okf.trees import Tree
from okf.util.regex import lazy_compile

# Only a file laid out as okf and ClineFlow write one is passed over. In any other, a search could miss something.
_USUAL_START = b'{\n  "schema": 3,\n'
_RETRACTS_NOTHING = b'\n  "retracts": [],\n'
_AFFECTS_EVERYTHING = (b'"redactions"', b'"allowed"', b'"disallowed"', b'"confirms"')
_ID_OR_FILE_NAME = lazy_compile(rb'"(?:id": "|path": "(?:[^"/]*+/)*+)([^"]*+)"')


def fold_around(
    tree: Tree,
    paths: Collection[BundlePath],
    journals: Collection[BundlePath],
    also: Sequence[Record | UnreadableRecord] = (),
) -> State:
    """Fold the record files at `paths` and the others that bear on them or on `journals`. `also` adds others."""
    present = store.record_paths(tree)
    own_ids = set(map(layout.record_id, paths))
    # A second file with the same id makes one of the two unreadable.
    found = [*store.read(tree, [path for path in present if layout.record_id(path) in own_ids]), *also]
    wanted = {posixpath.basename(journal).encode() for journal in journals}
    wanted.update(change.id.encode() for entry in found if isinstance(entry, Record) for change in entry.changes)

    others = [path for path in present if layout.record_id(path) not in own_ids]
    contents = zip(others, tree.read_each(others), strict=True)
    relevant = {path: data for path, data in contents if _may_matter(data, wanted)}
    found += (record.read_record(path, data) for path, data in relevant.items())

    # A version says which of the records that it replaces are absent, so those that are here must be in the fold.
    # So must any other file with the id of one that is.
    named = {layout.record_id(entry.path) for entry in found}
    for entry in found:
        if isinstance(entry, Record):
            named.update(name for change in entry.changes for name in liveness.replaced_ids(entry, change))
    found += store.read(tree, [path for path in others if path not in relevant and layout.record_id(path) in named])
    return fold.fold(found, keep_events=1)


def _may_matter(data: bytes, wanted: set[bytes]) -> bool:
    """Tell, without parsing it, whether a record file may name one of the `wanted` item ids or journal file names."""
    if (
        not data.startswith(_USUAL_START)
        or _RETRACTS_NOTHING not in data
        or any(map(data.__contains__, _AFFECTS_EVERYTHING))
    ):
        return True
    # An escape could spell any id, and so could a key that is spaced in another way.
    if (
        b"\\u" in data
        or b"\\/" in data
        or data.count(b'"id"') + data.count(b'"path"') != len(names := _ID_OR_FILE_NAME.findall(data))
    ):
        return True
    return not wanted.isdisjoint(names)
