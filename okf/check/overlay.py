"""A tree with some files replaced in memory, so that edits can be checked before any is written."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from okf.git.trees import Tree, object_id


class Overlay:
    """In `replaced`, None stands for a file that is gone."""

    def __init__(self, tree: Tree, replaced: Mapping[str, bytes | None]) -> None:
        self._tree, self._replaced, self.kind = tree, replaced, tree.kind

    def paths(self, folder: str = "", depth: int | None = None) -> Collection[str]:
        new = (
            path for path in self._replaced if path.startswith(folder) and (depth is None or path.count("/") <= depth)
        )
        return [path for path in dict.fromkeys((*self._tree.paths(folder, depth), *new)) if self.has(path)]

    def has(self, path: str) -> bool:
        return self._replaced[path] is not None if path in self._replaced else self._tree.has(path)

    def ids(self, paths: Collection[str]) -> dict[str, str]:
        own = {path: object_id("sha1", self._replaced[path] or b"") for path in paths if path in self._replaced}
        return self._tree.ids([path for path in paths if path not in own]) | own

    def read(self, path: str) -> bytes | None:
        return self._replaced[path] if path in self._replaced else self._tree.read(path)

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes]:
        return (self.read(path) or b"" for path in paths)

    def exists(self, path: str) -> bool | None:
        if path in self._replaced:
            return self.has(path)
        is_new_folder = any(data is not None and name.startswith(f"{path}/") for name, data in self._replaced.items())
        return is_new_folder or self._tree.exists(path)
