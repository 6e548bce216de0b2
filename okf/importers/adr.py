"""Import a folder of adr-tools or MADR decision records."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from okf.bundle import documents, edits, frontmatter, links
from okf.bundle.documents import Document
from okf.bundle.markdown.outline import code_fence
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
_NAME = r"(?i)(?:adr[-_ ]?)?([0-9]{1,6})(?:[-_ .](?![0-9]{2}-[0-9]{2}\b).*)?\.(?:md|markdown)"
_NUMBER_IN_TITLE = r"(?i)^(?:adr[- ]?[0-9]+\s*[:.\u2013\u2014-]?|[0-9]+\s*[:.\u2013\u2014-](?![0-9]))\s*"


def read(project: Project, source: Path) -> tuple[list[ImportedConcept], list[Skipped]]:
    """`source` is the folder, or a project that has one in a usual place."""
    folder = next((source / name for name in _USUAL_PLACES if (source / name).is_dir()), source)
    files = sorted(
        file
        for file in folder.rglob("*")
        if not file.is_dir() and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
    skipped: list[Skipped] = []
    pages: dict[Path, tuple[str, Document]] = {}
    for file in files:
        match = re.fullmatch(_NAME, file.name)
        if not match:
            skipped.append(Skipped(relative_to_cwd(file), "its name is not like 0001-title.md"))
        elif (content := _base.read_text(file, skipped)) is not None:
            try:
                pages[file] = numbers.format_number("ADR", int(match[1])), documents.read(file.name, content.encode())
            except ParseError as error:
                skipped.append(Skipped(relative_to_cwd(file), f"line {error.position.line}: {error.message}"))
    if not any(re.fullmatch(_NAME, file.name) for file in files):
        raise OkfError(
            f"{relative_to_cwd(folder)} has no decision records", "Name the folder with files such as 0001-title.md."
        )
    for file, (number, page) in pages.items():
        if not _base.is_known_status(_status(page)):
            skipped.append(
                Skipped(f"the status in {relative_to_cwd(file)}", f"okf does not know it, so {number} is a draft")
            )
    places = {
        file: kinds.path_for(kinds.DECISION, number, _title(page) or number) for file, (number, page) in pages.items()
    }
    return [_concept(project, file, number, page, places) for file, (number, page) in pages.items()], skipped


def _title(page: Document) -> str:
    written = next((heading.text for heading in page.outline.headings if heading.level == 1), None) or page.fields.text(
        "title"
    )
    return text.one_line(
        re.sub(_NUMBER_IN_TITLE, "", written or page.name.rpartition(".")[0].replace("-", ". ", 1).replace("-", " "))
    )


def _value(page: Document, *names: str) -> str:
    """From the frontmatter, a labelled line, or the section of that name."""
    for name in names:
        labelled = re.search(
            rf"(?im)^(?:[-*] +)?(?:\*\*)?{name}(?:\*\*)?:(?:\*\*)?\s+?(.+)|^\|\W*{name}\W*\|([^|\n]+)",
            frontmatter.body(page.text),
        )
        heading = next((heading for heading in page.outline.headings if heading.text.strip().lower() == name), None)
        lines = page.section(heading) if heading else None
        section = page.text[page.line_starts[lines.start] : page.line_starts[lines.stop]] if lines else ""
        if found := (page.fields.text(name) or (labelled[1] or labelled[2] if labelled else section)).strip():
            return found
    return ""


def _status(page: Document) -> str:
    return re.sub(r"~~.*?~~", "", _value(page, "status")).strip()


def _concept(
    project: Project, file: Path, number: str, page: Document, places: Mapping[Path, BundlePath]
) -> ImportedConcept:
    path, title, status = places[file], _title(page) or number, _status(page)
    # adr-tools leaves "Accepted" in place above the line that supersedes it.
    ending = next((line for line in status.split("\n") if _base.status_for(line) == "deprecated"), "")
    named = re.search(r"(?i)\bby\b\D{0,12}([0-9]{1,6})", ending)
    wanted = numbers.format_number("ADR", int(named[1])) if named else number
    successor = next(
        (place for place in places.values() if wanted != number and re.search(rf"/{wanted}[-.]", place)), None
    )
    fields = {
        "type": kinds.DECISION.type,
        "title": title,
        "description": kinds.description_from(_value(page, "decision outcome", "decision")),
        "status": _base.status_for(ending or status),
        "superseded_by": successor and links.relative(path, successor),
        "generated": _base.generated_field(_value(page, "date")),
        "x-okf-id": number,
    }
    content = frontmatter.body(text.decode(edits.apply(page.text.encode(), _relinking(project, file, page, places))))
    if block := frontmatter.locate(page.text):
        original = code_fence("yaml", page.text[block.start : block.end])
        content = f"{content.rstrip()}\n\n## Original frontmatter\n\n{original}"
    return ImportedConcept(number, kinds.DECISION.type, title, path, kinds.render_document(fields, content))


def _relinking(project: Project, file: Path, page: Document, places: Mapping[Path, BundlePath]) -> list[edits.Splice]:
    """A link to another record follows it into the bundle, and one to another file still leads there."""
    splices = []
    for link in page.outline.links:
        destination = links.resolve(page.path, link.target)
        if destination and link.span and not link.target.startswith(("#", "/")) and link.target:
            target = Path(os.path.normpath(file.parent / destination.path))
            outer = (
                Path(os.path.relpath(target, project.bundle_dir)).as_posix()
                if target.is_relative_to(project.top)
                else None
            )
            if place := places.get(target, outer):
                splices.append(
                    edits.Splice(*link.span, links.retarget(page.text[slice(*link.span)], places[file], place))
                )
    return splices
