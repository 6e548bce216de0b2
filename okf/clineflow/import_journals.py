"""`import journals`: copies a folder of plain Markdown journals into the bundle, and leaves the originals alone."""

import posixpath
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from okf.bundle import edits, frontmatter, links
from okf.bundle.links import is_document
from okf.bundle.markdown import parser
from okf.clineflow.migrate import EPOCH
from okf.errors import Notice, OkfError, ParseError
from okf.git import history
from okf.path_types import ProjectPath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.publishing import writer
from okf.publishing.writer import RecordWriter
from okf.records import draft, journal_text, legacy_ledgers, redaction, store
from okf.records.draft import Draft, RecordMeta
from okf.records.record import load_record
from okf.trees import DiskTree
from okf.util import clock, text
from okf.util.files import relative_to_cwd
from okf.util.regex import lazy_compile

_NOT_A_JOURNAL = lazy_compile(r"(?:readme|index|(?:\w+_)?template)\.md", re.IGNORECASE)


@dataclass(frozen=True)
class ImportedJournals:
    """Paths are relative to the project."""

    imported: tuple[ProjectPath, ...]
    # Each with the reason.
    skipped: tuple[tuple[ProjectPath, str], ...]
    notices: tuple[Notice, ...]


def import_journals(
    project: Project, folder: Path | None = None, *, allow_secret: bool = False, dry_run: bool = False
) -> ImportedJournals:
    folder = folder or project.root / layout.LEGACY_JOURNALS
    if not (folder.is_dir() and folder.is_relative_to(project.root)) or folder.is_relative_to(
        project.bundle_dir / "journals"
    ):
        raise OkfError(
            f"{relative_to_cwd(folder)} is not a folder of old journals in this project",
            "Name the folder that holds them.",
        )
    prefix = f"{folder.relative_to(project.root).as_posix()}/".removeprefix("./")
    source = DiskTree(project.root, prefix)
    imported, skipped, writes = [], [], []
    with writer.open_writer(project, dry_run=dry_run) as session:
        done = set(_already_imported(session))
        for name in sorted(filter(is_document, source.paths())):
            path, data = ProjectPath(prefix + name), source.read(name) or b""
            if _NOT_A_JOURNAL.fullmatch(posixpath.basename(name)):
                skipped.append((path, "it is a template or a listing"))
            elif path in done:
                skipped.append((path, "it is already imported"))
            else:
                try:
                    writes += _copy(session, path, text.decode(data), allow_secret)
                    imported.append(path)
                except ParseError as error:
                    skipped.append((path, error.message))
        notices = []
        if writes and not dry_run:
            notices = transaction.commit(project, writes, stage=True) + writer.refresh_views(project, stage=True)
    return ImportedJournals(tuple(imported), tuple(skipped), tuple(notices))


def _already_imported(session: RecordWriter) -> Iterator[str]:
    """Every text in a `legacy_import` block: ClineFlow's name the source too, under whichever key."""
    paths = [path for path in store.record_paths(session.tree) if path.endswith(f"--{layout.NOBODY}.yml")]
    for record in store.read_valid(session.tree, paths):
        block = load_record(session.tree.read(record.path) or b"").get("legacy_import", {})
        yield from (value for _, value in redaction.texts_of(block))


def _copy(session: RecordWriter, path: ProjectPath, source: str, allow_secret: bool) -> list[Write]:
    project, prefix = session.project, session.project.paths.bundle_in_project
    allowed = writer.check_for_secrets([(project.display_project_path(path), source)], (), allow=allow_secret)
    stream = uuid.uuid5(uuid.NAMESPACE_URL, f"okf:journal:{path}:{text.digest(source.encode())}")
    name = posixpath.basename(path).removesuffix(".md")
    topic = text.slug(clock.DATE.sub("", name)) or "imported"
    stamp = RecordMeta(
        str(uuid.uuid5(stream, "record")), _time(project, path, source), 0, layout.NOBODY, topic, str(stream)
    )
    journal = layout.journal_path(topic, stamp.stream, layout.NOBODY)
    title, body = _rehomed(source, path, prefix + journal)
    title = text.one_line(title or name, 200)
    content = (
        journal_text.render_header(
            journal, title, f"Imported from {path}.", stamp.at, tags=["imported"], status="stable"
        )
        + b"\n"
        + body
    )
    entry = draft.journal_entry(prefix, journal, content, stamp.snapshot)
    record = draft.to_dict(
        Draft(f"Imported the journal {title}"), stamp, entry, journal_text.read_header(journal, content), prefix
    )
    record["okf"] |= {"allowed": allowed} if allowed else {}
    encoded = draft.serialize(
        stamp, {**record, "legacy_import": {"source": path, "sha256": text.digest(source.encode())}}
    )
    return [
        transaction.in_bundle(project, place, None, data)
        for place, data in ((journal, content), (stamp.snapshot, content), (stamp.path, encoded))
    ]


def _rehomed(source: str, old: str, new: str) -> tuple[str | None, bytes]:
    """The title, and the text with its links leading where they did. Any frontmatter stays, as a code block."""
    try:
        fields = frontmatter.read(source)
    except ParseError:
        fields = None
    body = frontmatter.body(source) if fields else source
    outline = parser.parse_markdown(body)
    splices = []
    for link in outline.links:
        destination = links.resolve(old, link.target)
        if destination and link.span and link.target and not link.target.startswith(("/", "#")):
            fragment = body[link.span[0] : link.span[1]].partition("#")
            splices.append(edits.Splice(*link.span, links.relative(new, destination.path) + "".join(fragment[1:])))
    kept = "".join(f"    {line}\n" for line in source[: len(source) - len(body)].splitlines()) + "\n" if fields else ""
    title = (fields.text("title") if fields else None) or next((heading.text for heading in outline.headings), None)
    return title, kept.encode() + edits.apply(body.encode(), splices)


def _time(project: Project, path: ProjectPath, source: str) -> str:
    """A date in the file's name, else the first in its text, else that of the commit that last changed it."""
    horizon = clock.horizon()
    written = (legacy_ledgers.time_of(date) for date in clock.DATE.findall(f"{posixpath.basename(path)}\n{source}"))
    if found := next((at for at in written if at and at < horizon), None):
        return found
    return legacy_ledgers.time_of(history.last_changed(project.git, project.paths.to_repo(path))) or EPOCH
