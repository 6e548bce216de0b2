"""Read and write the answer to a plan: `ok`, `no`, numbers such as `1,3-4`, or `not` and numbers."""

import re

from okf.errors import OkfError
from okf.util.text import one_line

_RANGE = r"[0-9]{1,9}(?: ?- ?[0-9]{1,9})?"
_HOW_TO_ANSWER = "Answer ok, no, some numbers such as 1,3-4, or not and some numbers. Nothing was changed."


def parse_reply(reply: str, count: int) -> set[int]:
    """Return the numbers that a reply approves, out of 1 to `count`. Anything but the four forms is an error."""
    words = " ".join(reply.lower().split())
    everything = set(range(1, count + 1))
    if words == "ok":
        return everything
    if words == "no":
        return set()
    match = re.fullmatch(rf"(?P<negated>not )?(?P<ranges>{_RANGE}(?: ?, ?{_RANGE})*)", words)
    if not match:
        raise OkfError(f"{one_line(reply, 80)!r} is not an answer to a plan", _HOW_TO_ANSWER)
    named: set[int] = set()
    for part in match["ranges"].split(","):
        first, last = int(part.partition("-")[0]), int(part.rpartition("-")[2])
        if not 1 <= first <= last <= count:
            raise OkfError(f"{part.strip()} is not among the items, which are 1 to {count}", _HOW_TO_ANSWER)
        named.update(range(first, last + 1))
    return everything - named if match["negated"] else named


def format_numbers(numbers: set[int]) -> str:
    """Write numbers as the reply that approves them, with each run of numbers as a range."""
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    ranges = (str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
    return ",".join(ranges) or "no"
