"""Close the blocks that a piece of Markdown leaves open, so that they do not swallow what okf writes after it."""

from okf.bundle.markdown.outline import parse_markdown
from okf.errors import LimitError
from okf.util.regex import lazy_compile

# The starts of the blocks that a blank line does not end.
_OPENING = lazy_compile(
    r"(?P<fence>`{3,}|~{3,})|<(?P<tag>(?i:script|pre|style|textarea))(?![^\s>])|<!--|<\?|<!\[CDATA\[|<![A-Za-z]"
)
_CLOSINGS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>"}


def closing_line(source: str) -> str:
    """Return the line that closes the code or HTML block in which `source` ends. Empty if there is none."""
    if not _OPENING.search(source):
        return ""
    try:
        blocks = parse_markdown(f"{source}\n\n# Next\n").blocks
    except LimitError:  # Whoever reads the whole file reports this.
        return ""
    last = blocks[-1]
    opening = _OPENING.match(source, last.span[0]) if last.kind in ("code", "html") else None
    if opening is None:
        return ""
    if opening["tag"]:
        return f"</{opening['tag']}>"
    return opening["fence"] or _CLOSINGS.get(opening[0], ">")


def close_blocks(source: str) -> str:
    """Return `source` with an end for each code block, HTML block and comment that lacks one."""
    if closing := closing_line(source):
        source = f"{source}\n{closing}"
    return _close_comments(source) if "<!--" in source else source


def _close_comments(source: str) -> str:
    """Close each comment that outlasts its HTML block, as in a list item. A browser would hide the rest of the page."""
    try:
        found = parse_markdown(source).html
    except LimitError:
        return source
    pieces, done = [], 0
    for html in found:
        opening = html.text.rfind("<!--")
        if opening >= 0 and "-->" not in html.text[opening:]:
            pieces += [source[done : html.span[1]], " -->"]
            done = html.span[1]
    return "".join([*pieces, source[done:]])
