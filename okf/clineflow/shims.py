"""Points a project's `.clineflow/bin/` at okf, so that agent instructions and CI that call it keep working."""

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


def find_outdated(project: Project) -> dict[str, bytes]:
    """The scripts that are not shims yet, with what they should hold."""
    wanted = {
        FOLDER + name: resources.template("shim.sh", program=program).encode() for name, program in PROGRAMS.items()
    }
    return {
        path: shim
        for path, shim in wanted.items()
        if with_lf(files.read(files.safe_join(project.root, path)) or b"") != shim
    }


def install(project: Project, *, dry_run: bool = False) -> list[str]:
    shims = find_outdated(project)
    for path, shim in () if dry_run else shims.items():
        if before := files.read(project.root / path):
            transaction.keep_copy(project, path, before)
        files.write(project.root / path, shim, project.scratch_dir, mode=0o755)
    return list(shims)
