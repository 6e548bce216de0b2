"""Add okf's block of instructions to a coding agent's Markdown file, such as AGENTS.md, and remove it again."""

import re
import shlex

from okf.bundle import edits
from okf.errors import ParseError
from okf.project.model import Project
from okf.setup.github_workflow import DISTRIBUTION
from okf.util import resources, text
from okf.util.regex import lazy_compile

# Windsurf reads a rule only on request unless the rule starts with this.
ALWAYS_ON = "---\ntrigger: always_on\n---\n"
_TEMPLATE = "agent-instructions.md"
_BEGIN = "<!-- BEGIN okf -->"
# The whole block, with the blank line before it.
_BLOCK = lazy_compile(
    rf"(?:(?<=\n)\n)?^{_BEGIN}[ \t]*\n(?P<inside>(?:(?!{_BEGIN}).)*?)^<!-- END okf -->[ \t]*$\n?",
    re.MULTILINE | re.DOTALL,
)


def has_block(data: bytes) -> bool:
    return bool(_BLOCK.search(text.decode(data)))


def add_block(data: bytes, project: Project, source: str, preamble: str = "") -> bytes:
    """Append okf's block. `source` is what to give pip in order to install okf. An empty file gets `preamble` first."""
    data = data or preamble.encode()
    content = text.decode(data)
    if _BEGIN in content:
        position = text.position_at(content, content.index(_BEGIN))
        raise ParseError("okf's block is never closed", "End it with <!-- END okf -->, or delete it.", position)
    bundle = text.escape_controls(project.paths.bundle_in_project)
    block = resources.template(
        _TEMPLATE,
        source=shlex.quote(_with_mcp_extra(source)),
        bundle=f"`{bundle or './'}`",
        updates=f"`{bundle}updates/`",
        index=f"`{bundle}index.md`",
    )
    return edits.append(data, f"\n{block}" if content else block)


def remove_block(data: bytes) -> bytes | None:
    """Remove okf's block, keeping any lines that someone wrote inside it. Return None if nothing else is left."""
    template_lines = resources.read(f"templates/{_TEMPLATE}").split("\n")
    # A placeholder in the template, such as @@bundle, matches any text.
    okf_lines = [re.compile(re.sub(r"@@\w+", ".+", re.escape(line.strip()))) for line in template_lines]

    def is_from_okf(line: str) -> bool:
        return any(pattern.fullmatch(line.strip()) for pattern in okf_lines)

    splices = []
    for block in _BLOCK.finditer(text.decode(data)):
        kept = "".join(f"{line}\n" for line in block["inside"].split("\n") if not is_from_okf(line))
        splices.append(edits.Splice(block.start(), block.end(), f"\n{kept}" if kept else ""))
    after = edits.apply(data, splices)
    if splices and text.decode(after) in ("", ALWAYS_ON):
        return None
    return after


def _with_mcp_extra(source: str) -> str:
    """Add the extra that the MCP server needs to a pip requirement, unless it has extras or is a local path."""
    if "[" in source:
        return source
    if source.startswith(DISTRIBUTION):
        return f"{DISTRIBUTION}[mcp]{source.removeprefix(DISTRIBUTION)}"
    if source.startswith(("git+", "https:")):
        return f"{DISTRIBUTION}[mcp] @ {source}"
    return source
