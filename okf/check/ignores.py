"""Comments that silence a format rule: `<!-- okf-ignore RULE -->` in the body, `# okf-ignore RULE` in frontmatter."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from okf.bundle import frontmatter
from okf.bundle.documents import Document
from okf.errors import Position
from okf.util.regex import lazy_compile
from okf.util.text import Lines

MARK = "okf-ignore"
# Rule names, then an optional reason after two hyphens or in brackets.
_NAMES = rf"\s*{MARK}(-file)?(?![\w-]):?((?:[ \t,]+[a-z]\w*(?:-\w+)*)*)"
_IN_BODY = lazy_compile(f"<!--{_NAMES}")
_IN_FRONTMATTER = lazy_compile(rf"(?<!\S)#{_NAMES}")
_NEXT_TEXT = lazy_compile(r"\S")


class Ignore(NamedTuple):
    # None of them means every format rule.
    rules: Sequence[str]
    # Empty for the whole file.
    lines: Sequence[int]
    position: Position

    def covers(self, rule: str, line: int) -> bool:
        return (not self.rules or rule in self.rules) and (not self.lines or line in self.lines)


def find(document: Document) -> Iterator[Ignore]:
    """A comment covers its own line, and if it stands alone, the next that has any text."""
    source = document.text
    if MARK not in source:
        return
    lines, block = Lines(source), frontmatter.locate(source)
    starts = (lines.starts[html.position.line - 1] + html.position.column - 1 for html in document.outline.html)
    matches = [_IN_BODY.match(source, start) for start in starts]
    for comment in _IN_FRONTMATTER.finditer(source, block.start, block.end) if block else ():
        scalars = (spot for spot in document.fields.spans.values() if spot.style not in ("block", "flow"))
        matches += [] if any(spot.start <= comment.start() < spot.end for spot in scalars) else [comment]
    for match in filter(None, matches):
        position = lines.position(match.start())
        covered = [position.line]
        if not source[lines.starts[position.line - 1] : match.start()].strip(" \t>") and position.line < len(
            lines.starts
        ):
            following = _NEXT_TEXT.search(source, lines.starts[position.line])
            covered += [lines.position(following.start()).line] if following else []
        yield Ignore(match[2].replace(",", " ").split(), [] if match[1] else covered, position)
