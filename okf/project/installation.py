"""Work out how to run this installation of okf, so that hooks can call it and hints can be pasted into a shell."""

import os
import shlex
import sys
from functools import cache
from pathlib import Path

from okf.util import resources

# The folders that `-C` has moved away from. The user's shell is still in the first.
original_cwd: list[Path] = []
# This environment variable is set for the processes that a learner starts, so that agent hooks in them do nothing.
LEARNING_VARIABLE = "OKF_LEARNING"
# The pip requirement for the optional MCP server.
MCP_REQUIREMENT = "mcp>=2,<3"


def program_path() -> Path:
    """Return the path of this installation's `okf` script."""
    import sysconfig

    name = "okf.exe" if os.name == "nt" else "okf"
    installed = Path(sysconfig.get_path("scripts")) / name
    if installed.is_file() or not sys.argv[0]:
        return installed
    beside_running_script = Path(sys.argv[0]).resolve().with_name(name)
    return beside_running_script if beside_running_script.is_file() else installed


@cache
def command_name() -> str:
    """Return the command that runs this installation: `okf` if PATH leads to it, and otherwise its full path."""
    import shutil

    script = program_path()
    launcher = resources.PACKAGE.resolve().parent / "bin" / "okf"
    on_path = shutil.which("okf")
    if on_path and Path(on_path).resolve() in (script.resolve(), launcher):
        return "okf"
    return shlex.quote((launcher if launcher.is_file() else script).as_posix())


def qualify_commands(hint: str, root: Path | None = None) -> str:
    """Rewrite each `okf ...` in a hint so that it works when pasted into the user's shell.

    `root` is the project that the hint is about, if that is not the one in the current folder.
    """
    if "`okf " not in hint:
        return hint
    project_root = root or Path.cwd()
    shell_cwd = original_cwd[0] if original_cwd else Path.cwd()
    # An absolute path, because a hook runs at the top of the repository and cannot know where the user is.
    option = "" if shell_cwd.is_relative_to(project_root) else f" -C {shlex.quote(project_root.as_posix())}"
    return hint.replace("`okf ", f"`{command_name()}{option} ")


def install_hint(requirement: str) -> str:
    """Return a hint that says how to add a package to this installation."""
    if (Path(sys.prefix) / "pipx_metadata.json").exists():
        return f"Run `pipx inject {Path(sys.prefix).name} {shlex.quote(requirement)}`."
    from importlib.util import find_spec

    python = shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"Run `{installer} {shlex.quote(requirement)}`."
