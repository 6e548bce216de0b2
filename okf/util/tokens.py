"""Estimate how many tokens a language model needs for a text.

okf has no tokenizer, and models differ, so the estimate errs on the high side.
"""

from okf.util.regex import lazy_compile

# Each match is one token: a syllable-sized run of letters, two capitals, a digit, a mark, or an indent.
_PIECE = lazy_compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[^ ]| {2,4}| (?=[0-9])")
_HEX = lazy_compile(r"[0-9a-f]{8,}")


def estimate(text: str) -> int:
    """Return the estimate for `text`. It is the sum of the estimates for its lines, each with its line break."""
    return sum(map(_estimate_line, text.splitlines(keepends=True)))


def _estimate_line(line: str) -> int:
    # Outside ASCII a character often takes a token for most of its bytes, and in an id so does each letter.
    extra_bytes = len(line.encode(errors="replace")) - len(line)
    in_ids = sum(map(len, _HEX.findall(line))) // 5
    by_pieces = len(_PIECE.findall(line)) + (extra_bytes + 1) // 2 + in_ids
    by_length = (len(line) + 3) // 4
    return max(by_pieces, by_length)
