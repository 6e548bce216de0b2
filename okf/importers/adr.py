"""Import a folder of adr-tools or MADR decision records."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from okf.bundle import as_typed, documents, edits, frontmatter, links, references
from okf.bundle.documents import Document
from okf.bundle.markdown.writer import code_fence
from okf.concepts import kinds, numbers
from okf.errors import OkfError, ParseError
from okf.importers import _base
from okf.importers._base import ImportedConcept, Skipped
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.util import text
from okf.util.files import relative_to_cwd

EXAMPLE = "docs/adr"
_USUAL_PLACES = (
    "doc/adr",
    "docs/adr",
    "docs/decisions",
    "doc/architecture/decisions",
    "docs/architecture/decisions",
    "adr",
)
# A number and then any title, as in 0001-title.md or ADR-1.md, but not a date such as 2024-01-31.md.
_FILE_NAME = r"(?i)(?:adr[-_ ]?)?([0-9]{1,6})(?:[-_ .](?![0-9]{2}-[0-9]{2}\b).*)?\.(?:md|markdown)"
_NUMBER_IN_TITLE = r"(?i)^(?:adr[- ]?[0-9]+\s*[:.\u2013\u2014-]?|[0-9]+\s*[:.\u2013\u2014-](?![0-9]))\s*"


class _SourceRecord(NamedTuple):
    """A decision record in the source folder."""

    file: Path
    # In okf's spelling, such as ADR-001.
    number: str
    title: str
    page: Document


def read(project: Project, source: Path) -> tuple[list[ImportedConcept], list[Skipped]]:
    """Read the decision records in `source`, which is their folder or a project that has it in a usual place."""
    folder = next((source / name for name in _USUAL_PLACES if (source / name).is_dir()), source)
    files = sorted(
        file
        for file in folder.rglob("*")
        if not file.is_dir() and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
    if not any(re.fullmatch(_FILE_NAME, file.name) for file in files):
        raise OkfError(
            f"{relative_to_cwd(folder)} has no decision records", "Name the folder with files such as 0001-title.md."
        )
    skipped: list[Skipped] = []
    records = [record for file in files if (record := _read_record(file, skipped))]
    for record in records:
        if not _base.is_known_status(_status(record.page)):
            reason = f"okf does not know it, so {record.number} is a draft"
            skipped.append(Skipped(f"the status in {relative_to_cwd(record.file)}", reason))
    new_paths = {record.file: kinds.path_for(kinds.DECISION, record.number, record.title) for record in records}
    return [_convert(project, record, new_paths) for record in records], skipped


def _read_record(file: Path, skipped: list[Skipped]) -> _SourceRecord | None:
    """Parse a file, or add it to `skipped` and return None."""
    match = re.fullmatch(_FILE_NAME, file.name)
    if not match:
        skipped.append(Skipped(relative_to_cwd(file), "its name is not like 0001-title.md"))
        return None
    content = _base.read_text(file, skipped)
    if content is None:
        return None
    try:
        page = documents.read(file.name, content.encode())
    except ParseError as error:
        skipped.append(Skipped(relative_to_cwd(file), f"line {error.position.line}: {error.message}"))
        return None
    number = numbers.format_number("ADR", int(match[1]))
    return _SourceRecord(file, number, _title(page) or number, page)


def _title(page: Document) -> str:
    """Return the title without its number: from the first top heading, the frontmatter or the file's name."""
    heading = next((heading.text for heading in page.outline.headings if heading.level == 1), None)
    from_file_name = page.name.rpartition(".")[0].replace("-", ". ", 1).replace("-", " ")
    return text.one_line(re.sub(_NUMBER_IN_TITLE, "", heading or _field(page, "title") or from_file_name))


def _find_value(page: Document, name: str) -> str:
    """Return a value such as the status: from the frontmatter, a labelled line, or the section of that name."""
    return (_field(page, name) or _labelled_value(page, name) or _section_text(page, name)).strip()


def _field(page: Document, name: str) -> str | None:
    return as_typed.frontmatter_with_cut_text(page.fields).text(name)


def _labelled_value(page: Document, name: str) -> str:
    """Return the value in a line such as `* **Status:** Accepted`, or a table row such as `| Status | Accepted |`."""
    in_line = rf"^(?:[-*] +)?(?:\*\*)?{name}(?:\*\*)?:(?:\*\*)?\s+?(.+)"
    in_table = rf"^\|\W*{name}\W*\|([^|\n]+)"
    match = re.search(f"(?im){in_line}|{in_table}", frontmatter.body(page.text))
    return (match[1] or match[2]) if match else ""


def _section_text(page: Document, name: str) -> str:
    heading = next((heading for heading in page.outline.headings if heading.text.strip().lower() == name), None)
    lines = page.section(heading) if heading else None
    return page.text[page.line_starts[lines.start] : page.line_starts[lines.stop]] if lines else ""


def _status(page: Document) -> str:
    """Return the record's status as it is written, less any words that are struck through."""
    return re.sub(r"~~.*?~~", "", _find_value(page, "status")).strip()


def _convert(project: Project, record: _SourceRecord, new_paths: Mapping[Path, BundlePath]) -> ImportedConcept:
    """Turn a record into a decision. `new_paths` has the place in the bundle for each record's file."""
    page = record.page
    path = new_paths[record.file]
    status = _status(page)
    # adr-tools leaves "Accepted" in place above the line that supersedes it.
    deprecation = next((line for line in status.split("\n") if _base.status_for(line) == "deprecated"), "")
    successor = _find_successor(record.number, deprecation, new_paths.values())
    fields = {
        "type": kinds.DECISION.type,
        "title": record.title,
        "description": kinds.description_from(_find_value(page, "decision outcome") or _find_value(page, "decision")),
        "status": _base.status_for(deprecation or status),
        "superseded_by": links.relative(path, successor) if successor else None,
        "generated": _base.generated_field(_find_value(page, "date")),
        "x-okf-id": record.number,
    }
    relinked = edits.apply(page.text.encode(), _link_edits(project, record, new_paths))
    body = frontmatter.body(text.decode(relinked))
    if block := frontmatter.locate(page.text):
        original = code_fence("yaml", page.text[block.start : block.end])
        body = f"{body.rstrip()}\n\n## Original frontmatter\n\n{original}"
    data = kinds.render_document(fields, body)
    return ImportedConcept(name=record.number, type=kinds.DECISION.type, title=record.title, path=path, data=data)


def _find_successor(own_number: str, deprecation: str, paths: Iterable[BundlePath]) -> BundlePath | None:
    """Return the path of the other record that a line such as `Superseded by ADR-0005` names."""
    match = re.search(r"(?i)\bby\b\D{0,12}([0-9]{1,6})", deprecation)
    if not match:
        return None
    number = numbers.format_number("ADR", int(match[1]))
    if number == own_number:
        return None
    return next((path for path in paths if re.search(rf"/{number}[-.]", path)), None)


def _link_edits(project: Project, record: _SourceRecord, new_paths: Mapping[Path, BundlePath]) -> list[edits.Splice]:
    """Return the edits that make a link to another record follow it into the bundle, and keep other links working."""

    def place_of(linked: str) -> str | None:
        target = Path(os.path.normpath(record.file.parent / linked))
        if target in new_paths:
            return new_paths[target]
        if target.is_relative_to(project.top):
            return Path(os.path.relpath(target, project.bundle_dir)).as_posix()
        return None

    page = record.page
    # The source's root is unknown, and a link that cannot be rewritten is no reason to leave its record out.
    rewritable = (link for link in page.outline.links if not link.target.startswith("/"))
    return references.rebase(page.text, rewritable, page.path, new_paths[record.file], place_of)
