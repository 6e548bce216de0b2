"""Markdown as HTML in which nothing runs and nothing is fetched."""

import html
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from okf import limits
from okf.bundle import links
from okf.bundle.markdown.outline import github_anchor

_LEAVING = ("https://", "http://", "mailto:")


def route(name: str, fragment: str = "") -> str:
    """The deep link to a page."""
    return f"#/page/{quote(name, errors='replace')}" + (f"?at={quote(fragment, errors='replace')}" if fragment else "")


def render_html(markdown: str, path: str, prefix: str, name_of: Callable[[str], str | None]) -> str:
    """`name_of` gives the name of the page at a path in the project, if there is one."""
    parser, environment = _parser(), dict[str, object]()
    tokens = parser.parse(markdown, environment)
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # The page's title is the one h1.
        if token.type == "heading_open" and following:
            token.attrs["data-anchor"] = github_anchor("".join(child.content for child in following.children or ()))
    for token in _all(tokens):
        if token.type == "link_open":
            target = str(token.attrs.pop("href", ""))
            token.attrs |= _link(target, path, prefix, name_of)
    return str(parser.renderer.render(tokens, parser.options, environment))


def _link(target: str, path: str, prefix: str, name_of: Callable[[str], str | None]) -> dict[str, str]:
    if target.lower().startswith(_LEAVING):
        return {"href": target, "rel": "noopener noreferrer", "target": "_blank"}
    found = links.resolve(
        path, f"/{prefix}{target[1:]}" if target.startswith("/") and not target.startswith("//") else target
    )
    name = name_of(posixpath.normpath(found.path)) if found else None
    return {"href": route(name, found.fragment)} if found and name else {"class": "inert", "title": target}


def _all(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _all(token.children or [])


@cache
def _parser() -> MarkdownIt:
    parser = (
        MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH})
        .enable(["table", "strikethrough"])
        .use(footnote_plugin)
    )

    def as_text(token: Token) -> str:
        return html.escape(re.sub(r"\A\s*<!--.*?-->\s*", "", token.content, flags=re.DOTALL))

    rules: dict[str, Callable[[Token], str]] = {
        "html_inline": as_text,
        "html_block": lambda token: as_text(token) and f"<p>{as_text(token)}</p>",
        "image": lambda token: (
            f'<span class="inert">[image: {html.escape(token.content or str(token.attrs["src"])[:80])}]</span>'
        ),
        # The plug-in's own links would be taken for routes.
        "footnote_ref": lambda token: f"<sup>[{token.meta['id'] + 1}]</sup>",
        "footnote_anchor": lambda _: "",
        "footnote_open": lambda _: "<li>",
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, lambda _, tokens, index, *__, rule=rule: rule(tokens[index]))
    return parser
