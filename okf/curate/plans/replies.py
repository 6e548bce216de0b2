"""What a person answers to a plan."""

import re

from okf.errors import OkfError
from okf.text import one_line

_RANGE = r"[0-9]{1,9}(?: ?- ?[0-9]{1,9})?"


def chosen(reply: str, count: int) -> set[int]:
    """The numbers of the approved items. An answer that is not plainly one of the four forms approves nothing."""
    said, everything = " ".join(reply.lower().split()), set(range(1, count + 1))
    if said in ("ok", "no"):
        return everything if said == "ok" else set()
    match = re.fullmatch(rf"(not )?({_RANGE}(?: ?, ?{_RANGE})*)", said)
    fix = "Answer ok, no, some numbers such as 1,3-4, or not and some numbers. Nothing was changed."
    if not match:
        raise OkfError(f"{one_line(reply, 80)!r} is not an answer to a plan", fix)
    named: set[int] = set()
    for part in match[2].split(","):
        first, last = int(part.partition("-")[0]), int(part.rpartition("-")[2])
        if not 1 <= first <= last <= count:
            raise OkfError(f"{part.strip()} is not among the items, which are 1 to {count}", fix)
        named.update(range(first, last + 1))
    return everything - named if match[1] else named


def written(numbers: set[int]) -> str:
    """The shortest answer that approves these."""
    starts, ends = (sorted(n for n in numbers if n + step not in numbers) for step in (-1, 1))
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)) or "no"
