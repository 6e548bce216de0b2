"""Ask Git whether a path is a symlink. With `core.symlinks` off, as is usual on Windows, the disk cannot tell."""

from okf.git.repository import Repository, literal_pathspec
from okf.path_types import RepoPath


def is_staged_as_symlink(repository: Repository, path: RepoPath) -> bool:
    return repository.run("ls-files", "-z", "--stage", "--", literal_pathspec(path)).startswith(b"120000 ")
