"""This copy of okf: how to run it."""

import os
import shlex
import sys
from functools import cache
from pathlib import Path

from okf.util import resources

# The folders that `-C` has moved away from. The user's shell is still in the first.
original_cwd: list[Path] = []
# Set for what a learner starts, so that the agent's hooks, which run in there too, do nothing.
LEARNING = "OKF_LEARNING"
MCP = "mcp>=2,<3"


def program_path() -> Path:
    """The `okf` script of this installation."""
    import sysconfig

    name = "okf.exe" if os.name == "nt" else "okf"
    beside = Path(sys.argv[0]).resolve().with_name(name) if sys.argv[0] else None
    installed = Path(sysconfig.get_path("scripts")) / name
    return beside if beside and not installed.is_file() and beside.is_file() else installed


@cache
def command_name() -> str:
    """What to type to run this installation: `okf` if the path leads to it, else where it is."""
    import shutil

    own = program_path()
    launcher = resources.PACKAGE.resolve().parent / "bin" / "okf"
    found = shutil.which("okf")
    if found and Path(found).resolve() in (own.resolve(), launcher):
        return "okf"
    return shlex.quote((launcher if launcher.is_file() else own).as_posix())


def qualify_commands(hint: str, root: Path | None = None) -> str:
    """Makes each `okf ...` in a hint work when pasted. `root` is the project it is about, if not the one here."""
    if "`okf " not in hint:
        return hint
    wanted = root or Path.cwd()
    is_here = (original_cwd[0] if original_cwd else Path.cwd()).is_relative_to(wanted)
    # An absolute path, because a hook runs at the top of the repository and cannot know where the user is.
    option = "" if is_here else f" -C {shlex.quote(wanted.as_posix())}"
    return hint.replace("`okf ", f"`{command_name()}{option} ")


def install_hint(requirement: str) -> str:
    """How to add a package to this installation."""
    if (Path(sys.prefix) / "pipx_metadata.json").exists():
        return f"Run `pipx inject {Path(sys.prefix).name} {shlex.quote(requirement)}`."
    from importlib.util import find_spec

    python = shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"Run `{installer} {shlex.quote(requirement)}`."
