"""Keep okf's lines between two marker comments in a file that belongs to the user, such as .gitignore."""

import re
from collections.abc import Sequence

from okf.bundle import edits
from okf.errors import refuse_unreadable
from okf.util import text
from okf.util.regex import lazy_compile

_BEGIN = "# BEGIN okf"
_END = "# END okf"
_BLOCK = lazy_compile(rf"^{_BEGIN}\n.*?^{_END}$\n?", re.MULTILINE | re.DOTALL)


def set_block(
    name: str, data: bytes | None, lines: Sequence[str], *, also_keep: re.Pattern[str] | None = None
) -> bytes | None:
    """Return a file's content with `lines` as okf's block, or None if that leaves no file.

    A line that the file has outside the block is not repeated, and a block with no lines is removed. Lines of the old
    block that match `also_keep` stay. Errors call the file `name`.
    """
    with refuse_unreadable(name):
        source = text.decode(data or b"")
    old_block = _BLOCK.search(source)
    kept = []
    if old_block and also_keep:
        kept = [line for line in old_block[0].split("\n") if also_keep.match(line)]
    outside = {line.strip() for line in _BLOCK.sub("", source).split("\n")}
    wanted = [line for line in dict.fromkeys((*kept, *lines)) if line not in outside]
    block = "".join(f"{line}\n" for line in (_BEGIN, *wanted, _END)) if wanted else ""
    if old_block:
        return edits.apply(data or b"", [edits.Splice(old_block.start(), old_block.end(), block)]) or None
    return edits.append(data or b"", block) if block else data
