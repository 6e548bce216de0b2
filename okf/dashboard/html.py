"""Render a page's Markdown as HTML in which nothing runs and nothing is fetched.

Raw HTML is shown as text, and an image as its description. A link works only if it leads to the web or to another page
of the dashboard.
"""

import html
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from okf import limits
from okf.bundle import links
from okf.bundle.markdown.anchors import github_anchor
from okf.bundle.markdown.linear_time import linear_time_plugin
from okf.path_types import ProjectPath

_EXTERNAL_SCHEMES = ("https://", "http://", "mailto:")


def page_route(name: str, fragment: str = "") -> str:
    """Return the address of a page in the dashboard, or with `fragment` of one of its headings."""
    route = f"#/page/{quote(name, errors='replace')}"
    return f"{route}?at={quote(fragment, errors='replace')}" if fragment else route


def render_html(markdown: str, path: ProjectPath, bundle: ProjectPath, page_names: Mapping[str, str]) -> str:
    """Render the body of the page at `path`. `page_names` has the dashboard's name for each page, by its path."""
    parser = _build_parser()
    environment: dict[str, object] = {}
    tokens = parser.parse(markdown, environment)
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            token.attrs["data-anchor"] = github_anchor("".join(child.content for child in following.children or ()))
    for token in _walk(tokens):
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # The page's title is the one h1.
        elif token.type == "link_open":
            target = str(token.attrs.pop("href", ""))
            token.attrs |= _link_attributes(target, path, bundle, page_names)
    return str(parser.renderer.render(tokens, parser.options, environment))


def _link_attributes(
    target: str, path: ProjectPath, bundle: ProjectPath, page_names: Mapping[str, str]
) -> dict[str, str]:
    if target.lower().startswith(_EXTERNAL_SCHEMES):
        return {"href": target, "rel": "noopener noreferrer", "target": "_blank"}
    # A leading slash means the bundle's root, but the pages' paths start at the project's.
    starts_at_bundle = target.startswith("/") and not target.startswith("//")
    resolved = links.resolve(path, f"/{bundle}{target[1:]}" if starts_at_bundle else target)
    if resolved and (name := page_names.get(posixpath.normpath(resolved.path))):
        return {"href": page_route(name, resolved.fragment)}
    return {"class": "inert", "title": target}


def _walk(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _walk(token.children or [])


@cache
def _build_parser() -> MarkdownIt:
    parser = (
        MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH})
        .enable(["table", "strikethrough"])
        .use(footnote_plugin)
        .use(linear_time_plugin)
    )
    rules: dict[str, Callable[[Token], str]] = {
        "html_inline": _render_inline_html,
        "html_block": _render_html_block,
        "image": _render_image,
        # The plug-in's own links would be taken for routes.
        "footnote_ref": lambda token: f"<sup>[{token.meta['id'] + 1}]</sup>",
        "footnote_anchor": lambda _token: "",
        "footnote_open": lambda _token: "<li>",
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, lambda _renderer, tokens, index, *_rest, rule=rule: rule(tokens[index]))
    return parser


def _render_inline_html(token: Token) -> str:
    """Return raw HTML as text, without a comment that it starts with."""
    return html.escape(re.sub(r"\A\s*<!--.*?-->\s*", "", token.content, flags=re.DOTALL))


def _render_html_block(token: Token) -> str:
    content = _render_inline_html(token)
    return f"<p>{content}</p>" if content else ""


def _render_image(token: Token) -> str:
    description = token.content or str(token.attrs["src"])[:80]
    return f'<span class="inert">[image: {html.escape(description)}]</span>'
