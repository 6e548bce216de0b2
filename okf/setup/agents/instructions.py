"""okf's block in a coding agent's instruction file."""

import re
import shlex

from okf.bundle import edits
from okf.errors import ParseError
from okf.project.model import Project
from okf.setup.github_workflow import DISTRIBUTION
from okf.util import resources, text
from okf.util.regex import lazy_compile

_BEGIN = "<!-- BEGIN okf -->"
_BLOCK = lazy_compile(
    rf"(?:(?<=\n)\n)?^{_BEGIN}[ \t]*\n((?:(?!{_BEGIN}).)*?)^<!-- END okf -->[ \t]*$\n?", re.MULTILINE | re.DOTALL
)
# Windsurf reads a rule only on request unless it says otherwise.
ALWAYS_ON = "---\ntrigger: always_on\n---\n"


def has_block(data: bytes | None) -> bool:
    return bool(_BLOCK.search(text.decode(data or b"")))


def add_block(data: bytes | None, project: Project, source: str, preamble: str = "") -> bytes:
    """`source` is what to give pip in order to install okf."""
    before = data or preamble.encode()
    if _BEGIN in (present := text.decode(before)):
        position = text.position_at(present, present.index(_BEGIN))
        raise ParseError("okf's block is never closed", "End it with <!-- END okf -->, or delete it.", position)
    prefix = text.escape_controls(project.paths.bundle_in_project)
    places = {"bundle": f"`{prefix or './'}`", "updates": f"`{prefix}updates/`", "index": f"`{prefix}index.md`"}
    block = resources.template("agent-instructions.md", source=shlex.quote(_with_extra(source)), **places)
    return edits.append(before, ("\n" if present else "") + block)


def _with_extra(source: str) -> str:
    """The requirement, with what the MCP server needs."""
    if "[" in source or not source.startswith((DISTRIBUTION, "git+", "https:")):
        return source
    return f"{DISTRIBUTION}[mcp]" + (
        source.removeprefix(DISTRIBUTION) if source.startswith(DISTRIBUTION) else f" @ {source}"
    )


def remove_block(data: bytes) -> bytes | None:
    """Lines that someone wrote inside the block stay. None if nothing is left of the file."""
    source = text.decode(data)
    ours = resources.read("templates/agent-instructions.md").split("\n")
    patterns = [re.compile(re.sub(r"@@\w+", ".+", re.escape(line.strip()))) for line in ours]
    splices = []
    for match in _BLOCK.finditer(source):
        kept = "".join(
            f"{line}\n" for line in match[1].split("\n") if not any(p.fullmatch(line.strip()) for p in patterns)
        )
        splices.append(edits.Splice(*match.span(), f"\n{kept}" if kept else ""))
    after = edits.apply(data, splices)
    return None if splices and text.decode(after) in ("", ALWAYS_ON) else after
