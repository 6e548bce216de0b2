"""Decide which entries of an index file lead to a file that is certainly gone, so that `okf index` may drop them.

A link that finds no file may still be right: for a wiki or a site generator, for another clone, or but for a slip of
the pen. Such an entry stays, and `validate` reports it.
"""

import posixpath
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import unquote

from okf.bundle import links
from okf.bundle.index_files import folders_above
from okf.git import checkout, staging
from okf.path_types import BundlePath, RepoPath
from okf.project import layout
from okf.project.model import Project
from okf.trees import Tree
from okf.util import files, text
from okf.util.regex import lazy_compile

# The endings that mark a file. Anything else may be a page of a site (`setup`, `api/`, `faq.html`) or an address.
_FILE_ENDING = lazy_compile(
    r"(?i)\.(?:md|mdx|markdown|txt|rst|pdf|png|jpe?g|gif|svg|webp|mp4|csv|tsv|json|ya?ml|toml|sql|ipynb|xlsx|docx|zip)$"
)
# A host with no scheme before it, an email address, a home folder, or a placeholder that a site generator fills in.
_NOT_A_PATH = lazy_compile(r"^(?:[\w-]++\.)++[A-Za-z]{2,}/|[{}$<>@]|^[~:]")
# Many folders have a file of such a name, so another one says nothing of where this one went.
_COMMON_NAMES = (*links.RESERVED_NAMES, "readme.md")


def spelling_key(path: str) -> str:
    """Return a key that is the same for paths that differ only in case, Unicode form or the direction of slashes."""
    return text.nfc(path).replace("\\", "/").casefold()


def may_be_address(target: str) -> bool:
    """Tell whether a link's target, though it has no scheme, may be something other than a path."""
    return bool(_NOT_A_PATH.search(target))


class GoneFiles:
    """Answers for one bundle. It lists the bundle, and asks Git, only once a link has found no file."""

    def __init__(self, project: Project, tree: Tree) -> None:
        self._project = project
        self._tree = tree

    def select(self, index: BundlePath, targets: Mapping[int, str]) -> set[int]:
        """Return the lines whose file is gone, given the link target on each line of the file `index`, as written."""
        missing = {}
        for line, target in targets.items():
            destination = links.resolve(index, target)
            if destination and self._is_missing(destination.path) and not self._has_other_reading(index, target):
                missing[line] = self._project.paths.bundle_to_repo(BundlePath(destination.path))
        if not missing or self._project.repository is None:
            return set(missing)
        # Git refuses to say whether it ignores a path inside a submodule, so those go first.
        missing = {line: path for line, path in missing.items() if not self._is_kept_elsewhere(path)}
        # A file that Git ignores is built, or is in another clone.
        ignored = staging.matched_by_ignore_rules(self._project.git, set(missing.values())) if missing else ()
        return {line for line, path in missing.items() if path not in ignored}

    def _is_missing(self, path: str) -> bool:
        is_generated = self._project.config.contract and layout.is_generated_place(path)
        if is_generated or self._tree.has(path) or not files.is_safe_relative(path) or not _FILE_ENDING.search(path):
            return False
        # An entry that is wrong only in its case or its backslashes is for `validate --fix` to repair.
        return not self._tree.exists(path) and spelling_key(path) not in self._spellings

    def _has_other_reading(self, index: BundlePath, target: str) -> bool:
        """Tell whether a target that finds no file may mean something else that does exist."""
        if may_be_address(target):
            return True
        written = unquote(target.partition("#")[0])
        # As GitHub reads a leading `/`, and as people write paths: from the top of the repository.
        to_top = "../" * self._project.paths.bundle_in_repo.count("/")
        if "/" in written and self._tree.exists(to_top + written.lstrip("/")):
            return True
        # A `%` in the file's name that was not escaped.
        if self._tree.has(posixpath.join(posixpath.dirname(index), target)):
            return True
        # A wiki finds a file by its name alone, and a file that was moved by hand is not gone.
        name = posixpath.basename(spelling_key(written))
        return name not in _COMMON_NAMES and self._name_counts[name] == 1

    def _is_kept_elsewhere(self, path: RepoPath) -> bool:
        return path in self._elsewhere or any(folder[:-1] in self._elsewhere for folder in folders_above(path))

    @cached_property
    def _elsewhere(self) -> set[RepoPath]:
        return checkout.kept_elsewhere(self._project.git)

    @cached_property
    def _spellings(self) -> set[str]:
        return set(map(spelling_key, self._tree.paths()))

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(map(posixpath.basename, self._spellings))
