"""A tree with some files replaced in memory, so that repairs can be checked before any is written."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from okf.git.trees import Tree, object_id


class Overlay:
    """Every path in `replaced` is a file of `tree`."""

    def __init__(self, tree: Tree, replaced: Mapping[str, bytes]) -> None:
        self._tree, self._replaced, self.kind = tree, replaced, tree.kind

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[str]:
        return self._tree.paths(folder, depth)

    def has(self, path: str) -> bool:
        return self._tree.has(path)

    def ids(self, paths: Collection[str]) -> dict[str, str]:
        return self._tree.ids(paths) | {
            path: object_id("sha1", data) for path in paths if (data := self._replaced.get(path))
        }

    def read(self, path: str) -> bytes | None:
        return self._replaced.get(path) or self._tree.read(path)

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes]:
        return (self.read(path) or b"" for path in paths)

    def exists(self, path: str) -> bool | None:
        return self._tree.exists(path)
