"""Puts the dashboard together, and writes it."""

import base64
import hashlib
import json
from pathlib import Path

import jinja2
from markupsafe import Markup

from okf.dashboard import content as contents
from okf.dashboard import graph
from okf.dashboard.content import Content
from okf.errors import Notice, Refusal
from okf.hub import index, members
from okf.project import layout, user_config
from okf.project.model import Project
from okf.search import database, indexing
from okf.util import clock, files, resources
from okf.util.files import relative_to_cwd

_SCRIPTS = ("parts", "overview", "ledgers", "pages", "graph", "search", "main")
_MARK = b'<meta name="generator" content="okf dashboard">'
_PAGES = "project = ? AND kind IN ('concept', 'journal', 'unreadable') ORDER BY key"
_RECENT_EVENTS = 6


def write_for_project(project: Project) -> tuple[Path, list[Notice]]:
    content, target = Content(), project.file(f"{layout.DASHBOARD}index.html")
    found = indexing.with_index(project, lambda index: database.entries_where(index, _PAGES, indexing.HERE))
    contents.add(content, "", found, project.paths.bundle_in_project, project)
    _write(target, _html(project.root.name or "Knowledge", content, is_hub=False))
    # So that Git ignores it in a plain bundle too, where okf has written no other .gitignore.
    if not (ignoring := project.file(f"{layout.DASHBOARD}.gitignore")).exists():
        files.write(ignoring, b"/index.html\n/.gitignore\n")
    return target, []


def write_for_hub() -> tuple[Path, list[Notice]]:
    content, target = Content(), user_config.folder() / "dashboard" / "index.html"
    hub, found = index.with_hub(
        members.of_team(None),
        lambda hub: (hub, {key: database.entries_where(hub.index, _PAGES, key) for key in hub.members}),
    )
    for key, member in hub.members.items():
        project = members.open_with_git(member, member.place) if member.place and member.kind != members.FILE else None
        contents.add(content, key, found[key], hub.prefixes[key], project)
    content.attention += (
        {"kind": "unreadable", "text": notice.message, "command": "okf hub list"} for notice in hub.notices
    )
    content.events.sort(key=lambda event: event["at"], reverse=True)
    _write(target, _html("All projects", content, is_hub=True))
    return target, hub.notices


def _html(title: str, content: Content, *, is_hub: bool) -> bytes:
    script = "\n".join(resources.read(f"templates/dashboard/{name}.js") for name in _SCRIPTS)
    days: dict[str, int] = {}
    for event in content.events:
        days[event["at"][:10]] = days.get(event["at"][:10], 0) + 1
    core = {
        "title": title,
        "isHub": is_hub,
        "made": clock.format_utc(clock.now()),
        "sections": layout.SECTIONS,
        "days": days,
        "recent": content.events[:_RECENT_EVENTS],
        **{key: getattr(content, key) for key in ("projects", "attention", "items", "pages")},
    }
    data = {"core": core, "events": content.events, "bodies": content.bodies, "graph": graph.views(content.pages)}
    page = jinja2.Environment(autoescape=True).from_string(resources.read("templates/dashboard/page.html"))
    return page.render(
        title=title,
        style=Markup(resources.read("templates/dashboard/style.css")),
        script=Markup(script),
        # The browser runs no script but the one with this digest, should any user's text ever get through as markup.
        digest=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        data={name: _inert(value) for name, value in data.items()},
    ).encode(errors="replace")


def _inert(value: object) -> Markup:
    """JSON in which nothing can end the script element that holds it."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def _write(target: Path, data: bytes) -> None:
    if target.exists():
        with open(target, "rb") as present:
            start = present.read(4096)
        if _MARK not in start:
            raise Refusal(f"{relative_to_cwd(target)} was not written by okf", "Move it away, then run this again.")
    files.write(target, data, flush=False)
