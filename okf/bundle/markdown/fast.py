"""A Markdown body's outline from pyromark, with no positions, for bodies plain enough that it cannot be wrong.

Every `](` and `[^` in the source must be accounted for in what the parser made of it. So a link in code, a reference
definition, raw HTML or a malformed link all send the file to markdown-it instead.
"""

import re
from functools import cache
from typing import Any

from okf import limits
from okf.bundle.markdown.outline import Footnote, Heading, Link, Outline
from okf.errors import START
from okf.util import native
from okf.util.regex import lazy_compile

_COMMENT_LINE = lazy_compile(r"^<!--(?![^\n]*okf-ignore)(?!-?>)[^<>\[\]\n]*-->$", re.MULTILINE)
_TARGET = lazy_compile(r'<(?:a href|img src)="([^"]*)"(?!>[0-9]+</a></sup>)')
_HEADING = lazy_compile(r"<h([1-6])>(.*?)</h\1>", re.DOTALL)
_TAG = lazy_compile(r"<[^>]*>")
_FOOTNOTE = lazy_compile(r'class="footnote-(?:reference"><a href="#|(definition)" id=")([A-Za-z0-9_.:-]+)"')
_ENTITY = lazy_compile(r"&[#\w]+;")
# Under a line with a pipe in it, one parser sees a heading and the other a table.
_UNDERLINE = lazy_compile(r"\n(?<!\n\n)[ >]*+[-=]++ *+$", re.MULTILINE)
_SIMPLE_TARGET = lazy_compile(r"\]\(([^\s()\\<>\[\]\"'`|]*)(?:\)| \"[^\"\n()\[\]|`]*\"\))")
_SOURCE_FOOTNOTE = lazy_compile(r"\[\^([A-Za-z0-9_.:-]+)\]")
# A paragraph of nothing but one-line footnotes.
_DEFINITIONS = lazy_compile(r"\n\n((?:\[\^[^\]\n]++\]: [^\n]++\n?)++)(?![^\n])(?!\n+ )")
_DEEP = lazy_compile(rf"^[ \t>*+.)0-9-]{{{limits.MARKDOWN_DEPTH // 4}}}", re.MULTILINE)


def read_outline(body: str) -> Outline | None:
    """Code blocks and HTML comments are left out."""
    parser = _parser() if native.is_enabled else None
    # The two parsers differ on tabs and unusual spaces, and an entity does not survive the trip through HTML.
    if parser is None or not body.replace("\n", "").isprintable() or ("&" in body and _ENTITY.search(body)):
        return None
    if _UNDERLINE.search(body):
        return None
    html: str = parser.html(body)
    comments = len(_COMMENT_LINE.findall(body)) if "<!--" in body else 0
    if "<" in body and body.count("<") != html.count("&lt;") + (
        html.count("<!--") if comments == body.count("<!--") else 0
    ):
        return None
    if 2 * (html.count("<ul>") + html.count("<ol")) + html.count(
        "<blockquote>"
    ) > limits.MARKDOWN_DEPTH - 10 and _DEEP.search(body):
        return None
    targets = _SIMPLE_TARGET.findall(body)
    footnotes = _FOOTNOTE.findall(html) if "[^" in body else []
    if not len(targets) == body.count("](") == len(_TARGET.findall(html)):
        return None
    if [label for _, label in footnotes] != _SOURCE_FOOTNOTE.findall(body) or len(footnotes) != body.count("[^"):
        return None
    definitions = sum(bool(definition) for definition, _ in footnotes)
    if body.count("]:") != definitions or (
        definitions and "".join(_DEFINITIONS.findall(body)).count("]:") != definitions
    ):
        return None
    headings = _HEADING.findall(html)
    if any("footnote-" in content or "<del>" in content or "~" in content for _, content in headings):
        return None
    return Outline(
        [Link(target, START) for target in targets],
        [Heading(int(level), _plain_text(content), START) for level, content in headings],
        (),
        [Footnote(label, bool(definition), START) for definition, label in footnotes],
        (),
    )


def _plain_text(content: str) -> str:
    if "<" in content or "&" in content or "\n" in content:
        content = _TAG.sub("", content).replace("\n", "")
        for entity, character in (("&lt;", "<"), ("&gt;", ">"), ("&quot;", '"'), ("&amp;", "&")):
            content = content.replace(entity, character)
    return content


@cache
def _parser() -> Any:
    pyromark = native.module("pyromark")
    if pyromark is None:
        return None
    options = pyromark.Options
    return pyromark.Markdown(options=options.ENABLE_TABLES | options.ENABLE_FOOTNOTES | options.ENABLE_STRIKETHROUGH)
