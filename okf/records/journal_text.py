"""The text of a journal: starting one, checking it, stamping it and adding a note."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from okf.bundle import documents, edits, frontmatter
from okf.bundle.yaml import writer
from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError, Position
from okf.project import layout
from okf.util import resources, schema, text
from okf.util.regex import lazy_compile
from okf.version import VERSION

PRODUCER = f"okf/{VERSION}"
_CONFLICT = lazy_compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)


class Header(NamedTuple):
    title: str
    status: str


def render_new(path: str, title: str, description: str, at: str, template: bytes | None) -> bytes:
    """A new journal. The bundle's template gives it its tags and its body."""
    source = text.decode(template) if template else resources.template("journal.md")
    fields = frontmatter.read(source)
    tags = fields.get("tags") if fields else None
    return (
        render_header(path, title, description, at, tags=tags) + b"\n" + frontmatter.body(source).lstrip("\n").encode()
    )


def render_header(
    path: str, title: str, description: str, at: str, *, tags: object = None, status: str = "draft"
) -> bytes:
    topic, stream, tenant = layout.journal_parts(path)
    # ClineFlow finds the ids line by line, so they stay unquoted and indented by two spaces.
    lines = [
        "---",
        "type: Engineering Journal",
        f"title: {writer.quote(title)}",
        f"description: {writer.quote(description)}",
        f"tags: {writer.flow(tags or ['engineering'])}",
        f"status: {status}",
        f"author:\n  id: {tenant}",
        f"clineflow:\n  schema: 3\n  topic: {topic}\n  stream: {stream}",
        f'generated:\n  by: {PRODUCER if tenant != layout.NOBODY else "process:okf-import"}\n  at: "{at}"',
        "---\n",
    ]
    return "\n".join(lines).encode()


def find_problems(path: str, fields: YamlDocument) -> Iterator[ParseError]:
    """What keeps a journal with readable frontmatter from being published."""
    violations = schema.violations("journal", fields.data)
    for violation in violations:
        fix = "Correct the frontmatter. A journal from `okf journal new` shows the right form."
        yield ParseError(violation.message, fix, fields.position(violation.keys))
    places = (("clineflow", "topic"), ("clineflow", "stream"), ("author", "id"))
    for keys, expected in zip(places, layout.journal_parts(path), strict=True) if not violations else ():
        if (fields.text(*keys) or "null") != expected:
            message = f"{schema.dotted_path(keys)} does not agree with the file's path"
            yield ParseError(message, f"Set it to {expected}.", fields.position(keys))
    if position := _conflict_marker(fields.source):
        fix = "Run `okf sync` during the merge, or keep the right lines and delete the markers."
        yield ParseError("the journal holds Git conflict markers", fix, position)


def read_header(path: str, data: bytes) -> Header:
    source = text.decode(data)
    fields = frontmatter.read(source)
    if fields is None:
        raise ParseError("the journal does not start with its frontmatter", "Make --- its very first line.")
    for problem in find_problems(path, fields):
        raise problem
    return Header(fields.text("title") or "", fields.text("status") or "stable")


def set_timestamp(data: bytes, at: str, status: str | None) -> bytes:
    fields = frontmatter.read(text.decode(data))
    if fields and not fields.get("generated", "by"):
        data = edits.set_field(data, ("generated", "by"), PRODUCER)
    data = edits.set_field(data, ("generated", "at"), at)
    return edits.set_field(data, ("status",), status) if status else data


def add_note(path: str, data: bytes, note: str, at: str) -> bytes:
    """Adds a dated line at the end of the work log, or of the file if there is no such section."""
    document = documents.read(path, data)
    # A note may use Markdown, but its later lines must not become headings of the journal.
    inert = re.sub(
        r"\n( *)(?=#|[=-]+ *$)", r"\n\1\\", text.escape_controls(text.normalize(note.strip())), flags=re.MULTILINE
    )
    line = f"- {at[:10]} {at[11:16]} UTC: " + inert.replace("\n", "\n  ") + "\n"
    headings = document.outline.headings
    log = next((heading for heading in headings if heading.text.strip().lower() == "work log"), None)
    end = document.line_starts[document.section(log).stop] if log else len(document.text)
    before = document.text[:end].rstrip("\n")
    in_list = before.rpartition("\n")[2].startswith(("- ", "  "))
    ended = len(before) < end
    lead = ("" if ended else "\n") + ("" if in_list else "\n")
    return edits.apply(data, [edits.Splice(len(before) + ended, len(before) + ended, lead + line)])


def _conflict_marker(source: str) -> Position | None:
    markers = [text.position_at(source, match.start()) for match in islice(_CONFLICT.finditer(source), 200)]
    if not markers:
        return None
    blocks = documents.read("", source.encode()).outline.code_blocks
    # A journal may well quote a conflict in a code block.
    outside = (m for m in markers if not any(block.position.line <= m.line <= block.last_line for block in blocks))
    return next(outside, None)
