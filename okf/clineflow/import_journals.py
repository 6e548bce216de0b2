"""Copy a folder of plain Markdown journals into the bundle, for `okf import journals`.

Each file becomes a closed journal with a snapshot and a record. The originals stay as they are. The ids come from the
file's path and content, so two clones that import the same file write the same record.
"""

import posixpath
import re
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from okf.bundle import as_typed, edits, frontmatter, references
from okf.bundle.links import is_document
from okf.bundle.markdown.outline import parse_markdown
from okf.clineflow.archive_records import EPOCH
from okf.errors import Notice, OkfError, ParseError
from okf.git import history
from okf.path_types import ProjectPath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.publishing.secret_check import check_for_secrets
from okf.publishing.writer import open_writer, refresh_views
from okf.records import journal_text, legacy_ledgers, redaction, store
from okf.records.draft import Draft, RecordMeta, journal_entry, serialize, to_dict
from okf.records.record import load_record
from okf.trees import DiskTree, Tree
from okf.util import clock, text
from okf.util.files import relative_to_cwd
from okf.util.regex import lazy_compile

_NOT_A_JOURNAL = lazy_compile(r"(?:readme|index|(?:\w+_)?template)\.md", re.IGNORECASE)


class SkippedJournal(NamedTuple):
    path: ProjectPath
    reason: str


@dataclass(frozen=True)
class ImportedJournals:
    """What became of each original file."""

    imported: tuple[ProjectPath, ...]
    skipped: tuple[SkippedJournal, ...]
    notices: tuple[Notice, ...]


def import_journals(
    project: Project, folder: Path | None = None, *, allow_secret: bool = False, dry_run: bool = False
) -> ImportedJournals:
    """Import and stage the journals in `folder`, or else in `docs/journals/`, that were not imported before."""
    folder = folder or project.root / layout.LEGACY_JOURNALS
    is_project_folder = folder.is_dir() and folder.is_relative_to(project.root)
    if not is_project_folder or folder.is_relative_to(project.bundle_dir / "journals"):
        message = f"{relative_to_cwd(folder)} is not a folder of old journals in this project"
        raise OkfError(message, "Name the folder that holds them.")
    prefix = "" if folder == project.root else f"{folder.relative_to(project.root).as_posix()}/"
    originals = DiskTree(project.root, prefix)
    imported, skipped, writes, notices = [], [], [], []
    with open_writer(project, dry_run=dry_run) as writer:
        imported_before = _sources_of_earlier_imports(writer.tree)
        for name in sorted(filter(is_document, originals.paths())):
            path = ProjectPath(prefix + name)
            if _NOT_A_JOURNAL.fullmatch(posixpath.basename(name)):
                skipped.append(SkippedJournal(path, "it is a template or a listing"))
            elif path in imported_before:
                skipped.append(SkippedJournal(path, "it is already imported"))
            else:
                try:
                    writes += _import_writes(project, path, text.decode(originals.read(name) or b""), allow_secret)
                    imported.append(path)
                except ParseError as error:
                    skipped.append(SkippedJournal(path, error.message))
        if writes and not dry_run:
            notices += transaction.commit(project, writes, stage=True)
            notices += refresh_views(project, stage=True)
    return ImportedJournals(tuple(imported), tuple(skipped), tuple(notices))


def _sources_of_earlier_imports(tree: Tree) -> set[str]:
    """Return every text in the records' `legacy_import` blocks, since ClineFlow's name the source under any key."""
    paths = [path for path in store.record_paths(tree) if path.endswith(f"--{layout.UNKNOWN_TENANT}.yml")]
    sources: set[str] = set()
    for record in store.read_valid(tree, paths):
        block = load_record(tree.read(record.path) or b"").get("legacy_import", {})
        sources.update(value for _, value in redaction.texts_of(block))
    return sources


def _import_writes(project: Project, path: ProjectPath, source: str, allow_secret: bool) -> list[Write]:
    """Return the writes of the journal, snapshot and record for the original at `path`, whose text is `source`."""
    allowed = check_for_secrets([(project.display_project_path(path), source)], (), allow_new=allow_secret)
    digest = text.digest(source.encode())
    stream = uuid.uuid5(uuid.NAMESPACE_URL, f"okf:journal:{path}:{digest}")
    name = posixpath.basename(path).removesuffix(".md")
    meta = RecordMeta(
        id=str(uuid.uuid5(stream, "record")),
        at=_guess_time(project, path, source),
        seq=0,
        tenant=layout.UNKNOWN_TENANT,
        topic=layout.portable_name(text.slug(clock.DATE.sub("", name)) or "imported"),
        stream=str(stream),
    )

    journal = layout.journal_path(meta.topic, meta.stream, layout.UNKNOWN_TENANT)
    title, body = _convert_text(source, path, project.paths.to_project(journal))
    title = text.one_line(title or name, 200)
    description = f"Imported from {path}."
    new_header = journal_text.render_header(journal, title, description, meta.at, tags=["imported"], status="stable")
    content = new_header + b"\n" + body

    prefix = project.paths.bundle_in_project
    entry = journal_entry(prefix, journal, content, meta.snapshot)
    header = journal_text.read_header(journal, content)
    record = to_dict(Draft(f"Imported the journal {title}"), meta, entry, header, prefix)
    if allowed:
        record["okf"]["allowed"] = allowed
    record["legacy_import"] = {"source": path, "sha256": digest}
    return [
        transaction.in_bundle(project, journal, None, content),
        transaction.in_bundle(project, meta.snapshot, None, content),
        transaction.in_bundle(project, meta.path, None, serialize(meta, record)),
    ]


def _convert_text(source: str, old: ProjectPath, new: ProjectPath) -> tuple[str | None, bytes]:
    """Return an original's title, and its text as the body of the journal at `new`.

    Relative links are rewritten to lead where they did from `old`. Any frontmatter is kept, as a code block.
    """
    try:
        fields = frontmatter.read(source)
    except ParseError:
        fields = None
    body = frontmatter.body(source) if fields else source
    outline = parse_markdown(body)
    # A link with no span cannot be rewritten safely, and that is no reason to leave the whole journal out.
    relative_links = [link for link in outline.links if not link.target.startswith("/")]
    splices = references.rebase(body, relative_links, old, new, lambda target: target)

    title = None
    code_block = ""
    if fields:
        title = as_typed.frontmatter_with_cut_text(fields).text("title")
        code_block = "".join(f"    {line}\n" for line in source.removesuffix(body).splitlines()) + "\n"
    if not title and outline.headings:
        title = outline.headings[0].text
    return title, code_block.encode() + edits.apply(body.encode(), splices)


def _guess_time(project: Project, path: ProjectPath, source: str) -> str:
    """Return a date from the file's name, or else the first date in its text, or else that of its last commit."""
    horizon = clock.latest_plausible_time()
    for date in clock.DATE.findall(f"{posixpath.basename(path)}\n{source}"):
        at = legacy_ledgers.time_of(date)
        if at and at < horizon:
            return at
    return legacy_ledgers.time_of(history.last_changed(project.git, project.paths.to_repo(path))) or EPOCH
