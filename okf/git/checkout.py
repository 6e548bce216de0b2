"""Find the tracked paths whose content need not be in this working tree."""

from okf.git.repository import Repository, decode
from okf.path_types import RepoPath

_SUBMODULE_MODE = "160000"


def kept_elsewhere(repository: Repository) -> set[RepoPath]:
    """Return the submodules, and the files that a sparse checkout leaves out."""
    found = set()
    for entry in decode(repository.run("ls-files", "-z", "-t", "--stage")).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        tag, mode, *_ = details.split(" ")
        if tag == "S" or mode == _SUBMODULE_MODE:
            found.add(RepoPath(path))
    return found
