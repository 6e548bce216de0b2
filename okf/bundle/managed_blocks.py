"""The lines that okf keeps in files that belong to the user, such as .gitignore, between two marker comments."""

import re
from collections.abc import Sequence

from okf.bundle import edits
from okf.errors import ParseError, Refusal
from okf.util import text
from okf.util.regex import lazy_compile

_BEGIN, _END = "# BEGIN okf", "# END okf"
_BLOCK = lazy_compile(rf"^{_BEGIN}\n.*?^{_END}$\n?", re.MULTILINE | re.DOTALL)


def set_block(
    name: str, data: bytes | None, lines: Sequence[str], *, also_keep: re.Pattern[str] | None = None
) -> bytes | None:
    """The file with `lines` as its block, less any that it has elsewhere. None if that leaves no file."""
    try:
        source = text.decode(data or b"")
    except ParseError as error:
        raise Refusal(error.describe(name), error.fix) from None
    match = _BLOCK.search(source)
    outside = {line.strip() for line in _BLOCK.sub("", source).split("\n")}
    kept = [line for line in match[0].split("\n") if also_keep.match(line)] if match and also_keep else []
    wanted = [line for line in dict.fromkeys((*kept, *lines)) if line not in outside]
    block = "".join(f"{line}\n" for line in (_BEGIN, *wanted, _END)) if wanted else ""
    if match:
        return edits.apply(data or b"", [edits.Splice(match.start(), match.end(), block)]) or None
    return edits.append(data or b"", block) if block else data
