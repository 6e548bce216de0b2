"""Keep okf's lines between two marker comments in a file that belongs to the user, such as .gitignore.

People write between the markers too, so a line counts as okf's by what it says, and not by where it stands.
"""

import re
from collections.abc import Callable, Sequence

from okf.bundle import edits
from okf.bundle.edits import Splice
from okf.errors import refuse_unreadable
from okf.util import text
from okf.util.regex import lazy_compile

_BEGIN = "# BEGIN okf"
_END = "# END okf"
_BLOCK = lazy_compile(rf"^{_BEGIN}[ \t]*\n(?P<inside>(?:(?!{_BEGIN}).*\n)*?){_END}[ \t]*$\n?", re.MULTILINE)


def lines_in_block(data: bytes | None) -> list[str]:
    """Return the lines between okf's markers, whoever wrote them."""
    source = (data or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return [line for block in _BLOCK.finditer(source) for line in block["inside"].split("\n")[:-1]]


def set_block(
    name: str, data: bytes | None, lines: Sequence[str], *, is_obsolete: Callable[[str], object] = lambda line: False
) -> bytes | None:
    """Return a file's content with `lines` in okf's block, or None if that leaves no file. Errors call it `name`.

    A line is not added if the file already has it, or has its opposite (`!line`). The only lines that are removed are
    those in the block that are not in `lines` and pass `is_obsolete`.
    """
    with refuse_unreadable(name):
        source = text.decode(data or b"")
    present = {line.rstrip() for line in source.split("\n")}
    missing = "".join(
        f"{line}\n" for line in lines if present.isdisjoint((line, f"!{line}", f"!{line.removeprefix('/')}"))
    )
    blocks = list(_BLOCK.finditer(source))
    if not blocks:
        return _append_block(data, source, missing) if missing else data

    splices = []
    for block in blocks:
        start, end = block.span("inside")
        old_lines = list(re.compile(".*\n").finditer(source, start, end))
        obsolete = [line for line in old_lines if line[0][:-1] not in lines and is_obsolete(line[0][:-1])]
        splices += [Splice(*line.span(), "") for line in obsolete]
        if missing and block is blocks[0]:
            # At the top, because in an ignore file the last match decides, and that should be the user's.
            splices.append(Splice(start, start, missing))
        elif not lines:
            splices += [Splice(block.start(), start, ""), Splice(end, block.end(), "")]
    if not splices:
        return data
    if not lines and _is_after_empty_line_only(source, blocks[0]):
        return edits.apply(data or b"", [Splice(0, 1, ""), *splices])
    return edits.apply(data or b"", splices) or None


def _append_block(data: bytes | None, source: str, lines: str) -> bytes:
    """Add the block. In a file that holds no text, an empty line goes first, which shows that okf did not create it."""
    gap = "\n" if data is not None and not source.strip("\n") else ""
    return edits.append(data or b"", f"{gap}{_BEGIN}\n{lines}{_END}\n")


def _is_after_empty_line_only(source: str, block: re.Match[str]) -> bool:
    return block.start() > 0 and not source[: block.start()].strip("\n")
