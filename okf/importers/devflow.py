"""Import devflow's decisions, pitfalls and feature notes."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from okf.bundle import documents, frontmatter, links
from okf.concepts import kinds, numbers
from okf.errors import OkfError, ParseError
from okf.importers import _base
from okf.importers._base import ImportedConcept, Skipped
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.util import globs, text
from okf.util.files import relative_to_cwd

EXAMPLE = "."
_NUMBERED = (".devflow/decisions", ".devflow/learning", ".memory/decisions", ".memory/knowledge")
_FEATURES = (".devflow/features", ".features")
_PAGES = ("decisions.md", "pitfalls.md")
_LEDGER = "decisions-ledger.jsonl"
_HEADING = r"((?:ADR|PF)-[0-9]{1,6})\s*[:.\u2013\u2014-]\s*(.*)"
_BULLET = r"(?m)^[-*] +\*\*([^*\n]{1,60}?):?\*\*:? *"
# The keys of a ledger row that the Markdown repeats, or that only count observations.
_BOOKKEEPING = frozenset(
    "id type anchor_id decisions_status status raw_body count observations confidence quality_ok created first_seen "  # noqa: SIM905
    "last_seen artifact_path mayBeStale date".split()
)


def read(project: Project, source: Path) -> tuple[list[ImportedConcept], list[Skipped]]:
    """`source` is a project that used devflow, or one of devflow's own folders."""
    skipped: list[Skipped] = []
    numbered = [
        folder for folder in _folders(source, _NUMBERED) if any((folder / name).exists() for name in (*_PAGES, _LEDGER))
    ]
    features = [folder for folder in _folders(source, _FEATURES) if any(folder.glob("*/KNOWLEDGE.md"))]
    if not (numbered or features):
        raise OkfError(
            f"{relative_to_cwd(source)} has none of devflow's files", "Name the folder that holds .devflow/."
        )
    found = [entry for folder in numbered for entry in _numbered(folder, skipped)]
    return [*found, *(entry for folder in features for entry in _features(folder, skipped))], skipped


def _folders(source: Path, names: tuple[str, ...]) -> list[Path]:
    below = (base / name for name in names for base in (source, source.parent))
    return list(dict.fromkeys((*(folder for folder in below if folder.is_relative_to(source)), source)))


def _numbered(folder: Path, skipped: list[Skipped]) -> Iterator[ImportedConcept]:
    rows = _ledger(folder / _LEDGER, skipped)
    entries = [entry for name in _PAGES for entry in _entries(folder / name, skipped)]
    for number in sorted(rows.keys() - {number for number, _, _ in entries}):
        row = rows[number]
        title, status = str(row.get("pattern") or number), str(row.get("decisions_status") or "")
        content = re.sub(r"\A\s*#+ .*\n", "", str(row.get("raw_body") or ""))
        if _base.status_for(status) == "deprecated":
            fields = {
                "type": kinds.RESERVATION,
                "title": text.one_line(title),
                "status": "deprecated",
                "generated": _base.generated_field(row.get("created")),
                "x-okf-reserves": number,
            }
            lead = f"{number} is {status.lower()}, and its number is not used again."
            body = "\n\n".join(filter(None, (lead, content.strip(), _from_row(row, title))))
            yield ImportedConcept(
                number,
                kinds.RESERVATION,
                text.one_line(title),
                BundlePath(f"retired/retired-{number}.md"),
                kinds.render_document(fields, body),
            )
        else:
            entries.append((number, title, content or f"- **Status**: {status}"))
    titles = {number: title for number, title, _ in reversed(entries)}
    yield from (_concept(number, title, content, rows.get(number, {}), titles) for number, title, content in entries)


def _entries(file: Path, skipped: list[Skipped]) -> Iterator[tuple[str, str, str]]:
    """Number, title, and the text under the heading."""
    source = _base.read_text(file, skipped)
    try:
        page = documents.read(file.name, re.sub("(?m)^(#+)\u00a0", r"\1 ", source or "").encode())
    except ParseError as error:
        skipped.append(Skipped(relative_to_cwd(file), error.message))
        return
    starts = page.line_starts
    lines = {
        h.position.line: page.text[starts[h.position.line] : starts[h.position.line + 1]]
        for h in page.outline.headings
        if (h.level == 2 or re.match(_HEADING, h.text)) and not h.is_nested
    }
    if page.text[: starts[min(lines)] if lines else None].strip():
        skipped.append(Skipped(f"{relative_to_cwd(file)}:1", "the text before the first entry belongs to none"))
    for line, following in zip(lines, [*list(lines)[1:], len(starts) - 1], strict=False):
        if match := re.fullmatch(_HEADING, lines[line].strip().lstrip("# ")):
            yield numbers.parse_number(match[1]) or "", match[2], page.text[starts[line + 1] : starts[following]]
        else:
            skipped.append(Skipped(f"{relative_to_cwd(file)}:{line}", "this section has no number"))


def _concept(
    number: str, title: str, content: str, row: Mapping[str, Any], titles: Mapping[str, str]
) -> ImportedConcept:
    kind, title = kinds.BY_PREFIX[number.partition("-")[0]], text.one_line(title) or number
    lead, *pieces = re.split(_BULLET, content)
    bullets = [(label, value.strip()) for label, value in zip(pieces[::2], pieces[1::2], strict=True)]
    own = {part.name for part in kind.parts}
    values = {
        name: "\n\n".join(value for label, value in bullets if label.lower() == name)
        for name in (*own, "status", "date")
    }
    details = "".join(f"- **{label}**: {value}\n" for label, value in bullets if label.lower() not in own)
    status, path = (
        _base.status_for(values["status"] or str(row.get("decisions_status") or "")),
        kinds.path_for(kind, number, title),
    )
    successor = next(
        (
            n
            for n, _ in numbers.find_citations(values["status"])
            if n in titles and n != number and status == "deprecated"
        ),
        None,
    )
    fields = {
        "type": kind.type,
        "title": title,
        "description": kinds.description_from(values[kind.gist]),
        "status": status,
        "superseded_by": successor
        and links.relative(
            path, kinds.path_for(kinds.BY_PREFIX[successor.partition("-")[0]], successor, titles[successor])
        ),
        "generated": _base.generated_field(
            values["date"] or row.get("date") or row.get("created") or row.get("first_seen")
        ),
        "x-okf-id": number,
    }
    sections = (
        lead.strip(),
        kinds.render_body(kind, values),
        details and f"# Details\n\n{details.strip()}",
        _from_row(row, title),
    )
    return ImportedConcept(
        number, kind.type, title, path, kinds.render_document(fields, "\n\n".join(filter(None, sections)))
    )


def _ledger(file: Path, skipped: list[Skipped]) -> dict[str, dict[str, Any]]:
    rows = {}
    for line, written in enumerate((_base.read_text(file, skipped) or "").split("\n"), 1):
        try:
            row = json.loads(written) if written.strip() else None
        except (ValueError, RecursionError):
            row = ""
        if isinstance(row, dict) and (number := numbers.parse_number(row.get("anchor_id"))):
            rows[number] = row
        elif row is not None:
            skipped.append(
                Skipped(f"{relative_to_cwd(file)}:{line}", "it has no anchor_id" if row else "it is not a JSON object")
            )
    return rows


def _from_row(row: Mapping[str, Any], title: str) -> str:
    """The words that only the ledger has, such as evidence and amendments."""
    lines = [
        f"- **{key}**: {text.one_line(said)}"
        for key, value in row.items()
        if key not in _BOOKKEEPING and value != title
        for said in _said(value)
    ]
    return "# From devflow's ledger\n\n" + "\n".join(lines) if lines else ""


def _said(value: object) -> Iterator[str]:
    if isinstance(value, list):
        yield from (said for item in value for said in _said(item))
    elif isinstance(value, dict):
        yield "; ".join(f"{key}: {' '.join(_said(item))}" for key, item in value.items())
    elif value not in (None, ""):
        yield str(value)


def _features(folder: Path, skipped: list[Skipped]) -> Iterator[ImportedConcept]:
    try:
        index = dict(json.loads(_base.read_text(folder / "index.json", skipped) or '{"features": {}}')["features"])
    except (ValueError, TypeError, KeyError, RecursionError):
        index = {}
        skipped.append(Skipped(relative_to_cwd(folder / "index.json"), "it is not JSON with a `features` object"))
    files = {file.parent.name: file for file in folder.glob("*/KNOWLEDGE.md")}
    for slug in sorted({*index, *files}):
        source = _base.read_text(files[slug], skipped) if slug in files else ""
        if source is not None and text.slug(slug):
            yield _feature(slug, index[slug] if isinstance(index.get(slug), dict) else {}, source)
        elif source is not None:
            skipped.append(Skipped(f"the feature {slug}", "its name has no Latin letter or digit"))


def _feature(slug: str, listed: Mapping[str, Any], source: str) -> ImportedConcept:
    header = frontmatter.read_if_readable(source.encode())
    own, body = (header.data, frontmatter.body(source)) if header else ({}, source)

    def every(key: str) -> list[str]:
        return [said for side in (listed, own) for said in _said(side.get(key))]

    name, title = text.slug(slug), text.one_line(next(iter(every("name")), slug))
    places = (*(f"{path.strip('/')}/" for path in every("directories")), *every("referencedFiles"))
    fields = {
        "type": kinds.FEATURE.type,
        "title": title,
        "description": next(iter(every("description")), ""),
        "generated": _base.generated_field(listed.get("lastUpdated") or own.get("updated")),
        "x-okf-id": name,
        # A name without a slash in it would match in every folder.
        "x-okf-watches": [("" if "/" in path[:-1] else "/") + globs.escape(path) for path in dict.fromkeys(places)],
    }
    used = {slug, title, fields["description"]}
    rest = (
        f"- **{key}**: {text.one_line(said)}"
        for side in (listed, own)
        for key, value in side.items()
        if key not in ("directories", "referencedFiles")
        for said in _said(value)
        if said not in used
    )
    details = "\n".join(dict.fromkeys(rest))
    content = body.rstrip() + (f"\n\n# Details\n\n{details}" if details else "")
    return ImportedConcept(
        name,
        kinds.FEATURE.type,
        title,
        kinds.path_for(kinds.FEATURE, name, title),
        kinds.render_document(fields, content),
    )
