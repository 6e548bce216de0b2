"""Replace the scripts in `.clineflow/bin/` with shims that run okf, so that agents and CI can go on calling them."""

from okf.editing.changeset import ChangeSet
from okf.path_types import ProjectPath
from okf.project import transaction
from okf.project.model import Project
from okf.util import files, resources
from okf.util.text import with_lf

FOLDER = ".clineflow/bin/"
# Each of ClineFlow's scripts, and the program of okf's that does its job.
PROGRAMS = {
    "knowledge": "okf-knowledge",
    "validate-okf": "validate-okf",
    "validate-knowledge-sync": "validate-knowledge-sync",
}


def find_outdated(project: Project) -> dict[ProjectPath, bytes]:
    """Return the scripts that are not shims yet, each with the content that it should have."""
    outdated = {}
    for script, program in PROGRAMS.items():
        path = ProjectPath(FOLDER + script)
        shim = resources.template("shim.sh", program=program).encode()
        on_disk = files.read(files.safe_join(project.root, path)) or b""
        if with_lf(on_disk) != shim:
            outdated[path] = shim
    return outdated


def install(project: Project, *, dry_run: bool = False) -> list[ProjectPath]:
    """Replace ClineFlow's scripts with shims, after saving a copy of each. Return their paths."""
    changes = ChangeSet(project)
    for path, shim in find_outdated(project).items():
        changes.write(path, shim, mode=0o755)
    if not dry_run:
        for write in changes.writes:
            if write.before:
                transaction.keep_copy(project, write.path, write.before)
        changes.commit()
    return [write.path for write in changes.writes]
