"""Points a project's `.clineflow/bin/` at okf, so that agent instructions and CI that call it keep working."""

from okf.editing.changeset import ChangeSet
from okf.path_types import ProjectPath
from okf.project import transaction
from okf.project.model import Project
from okf.util import files, resources
from okf.util.text import with_lf

FOLDER = ".clineflow/bin/"
PROGRAMS = {
    "knowledge": "okf-knowledge",
    "validate-okf": "validate-okf",
    "validate-knowledge-sync": "validate-knowledge-sync",
}


def find_outdated(project: Project) -> dict[ProjectPath, bytes]:
    """The scripts that are not shims yet, with what they should hold."""
    wanted = {
        ProjectPath(FOLDER + name): resources.template("shim.sh", program=program).encode()
        for name, program in PROGRAMS.items()
    }
    return {
        path: shim
        for path, shim in wanted.items()
        if with_lf(files.read(files.safe_join(project.root, path)) or b"") != shim
    }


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
