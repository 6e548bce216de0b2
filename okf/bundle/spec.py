"""TODO"""

from okf.bundle import frontmatter
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.outline import CodeBlock, Heading
from okf.util import clock
from okf.util.regex import lazy_compile

_ACTOR = lazy_compile(r"[^\s/:][^/:\n]*/\S.*|([A-Za-z][\w+.-]*):\S.*")
_SCHEMES = ("human", "team", "process")


def is_actor(value: object) -> bool:
    match = _ACTOR.fullmatch(value) if isinstance(value, str) else None
    # `Human:` is a scheme of its own, and would not count as a person.
    return match is not None and (match[1] is None or match[1] in _SCHEMES or match[1].lower() not in _SCHEMES)


def computation_blocks(document: Document) -> tuple[Heading | None, list[CodeBlock]]:
    """The Computation heading and the code blocks that count under it, by the document's version."""
    is_0_3 = document.version >= "0.3"
    headings = (
        h
        for h in document.outline.headings
        if h.text.strip() == "Computation" and (h.is_atx if is_0_3 else h.level == 1)
    )
    heading = next(headings, None)
    lines = document.section(heading) if heading else range(0)
    return heading, [b for b in document.outline.code_blocks if b.position.line in lines and (b.fenced or not is_0_3)]


def citations_heading(document: Document) -> Heading | None:
    return next(
        (
            heading
            for heading in document.outline.headings
            if heading.level <= 2 and heading.text.strip() == "Citations"
        ),
        None,
    )


def has_legacy_timestamp(document: Document) -> bool:
    """A `timestamp` that holds no date is some producer's own key."""
    return "timestamp" in document.fields.data and bool(clock.DATE.match(document.fields.text("timestamp") or ""))


def comment_out_frontmatter(log: Document) -> list[Splice]:
    """Turns frontmatter into an HTML comment, which keeps every word of it."""
    block = frontmatter.locate(log.text)
    if block is None or "-->" in log.text[: block.end]:
        return []
    return [Splice(0, 3, "<!--"), Splice(block.end, block.end + 3, "-->")]
