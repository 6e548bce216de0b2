"""Check the two files whose names OKF reserves, `index.md` and `log.md`, and the version that the root declares."""

import re
from collections.abc import Iterator
from itertools import pairwise

from okf.bundle import dates, index_files
from okf.bundle.documents import KNOWN_VERSIONS, Document, is_absent
from okf.bundle.edits import Splice
from okf.bundle.markdown.elements import Heading
from okf.bundle.spec import comment_out_frontmatter
from okf.check.findings import Finding, Rule
from okf.check.registry import document_check
from okf.check.rules._examples import root_index
from okf.check.rules.concepts import misplaced_frontmatter
from okf.util import clock
from okf.util.regex import lazy_compile
from okf.util.text import one_line

INDEX_FRONTMATTER = Rule(
    "index-frontmatter",
    "error",
    "§3.1, §8",
    "Only the root `index.md` has frontmatter.",
    "The name is reserved for listings. Frontmatter marks the root of a bundle, and never makes an index a concept.",
    bad={"runbooks/index.md": "---\ntype: Note\n---\n\n# Runbooks\n"},
    good={"runbooks/index.md": "# Runbooks\n"},
)
VERSION_UNKNOWN = Rule(
    "version-unknown",
    "warning",
    "§12",
    "`okf_version` is a version that okf knows.",
    "A bundle that declares another is read as the newest known, which may not be what it means.",
    bad=root_index("2"),
    good=root_index("0.2"),
)
LOG_FRONTMATTER = Rule(
    "log-frontmatter",
    "error",
    "§9",
    "`log.md` has no frontmatter, from OKF 0.3 on.",
    "The name is reserved for the history of changes, which is not a concept.",
    bad={**root_index("0.3"), "log.md": "---\ntitle: Log\n---\n\n# Log\n"},
    good={**root_index("0.3"), "log.md": "# Log\n"},
)
LOG_HEADING = Rule(
    "log-heading",
    "error",
    "§9",
    "A log's entries stand under `## YYYY-MM-DD` headings with real dates.",
    "Consumers group entries by those headings.",
    bad={"log.md": "# Log\n\n## 3 May 2026\n\n* Added the retry policy.\n"},
    good={"log.md": "# Log\n\n## 2026-05-03\n\n* Added the retry policy.\n"},
)
LOG_ORDER = Rule(
    "log-order",
    "error",
    "§9",
    "A log's dates go from newest to oldest.",
    "Readers take the top of the log for the latest news. A date may be repeated.",
    bad={"log.md": "## 2026-05-03\n\n* Added it.\n\n## 2026-05-09\n\n* Changed it.\n"},
    good={"log.md": "## 2026-05-09\n\n* Changed it.\n\n## 2026-05-03\n\n* Added it.\n"},
)

_HORIZONTAL_RULE = lazy_compile(r"^ {0,3}(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,})$", re.MULTILINE)
_DATE_LIKE = lazy_compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}")


@document_check
def index_frontmatter_is_valid(document: Document) -> Iterator[Finding]:
    if document.name != "index.md":
        return
    if document.path != "index.md":
        if document.has_frontmatter:
            fix = "Remove the frontmatter. If this is a concept, give the file another name."
            yield INDEX_FRONTMATTER.at(document.path, "an index below the bundle's root has frontmatter", fix)
    elif not document.has_frontmatter:
        # Without this, a version in frontmatter that is slightly out of place would be ignored in silence.
        if misplaced := misplaced_frontmatter(document):
            yield misplaced._replace(severity="warning")
    elif not is_absent(value := document.fields.get("okf_version")):
        declared = document.fields.text("okf_version") or str(value)
        if declared not in KNOWN_VERSIONS:
            message = f"OKF version {one_line(declared, 40)} is unknown, so the bundle is read as {document.version}"
            fix = f"Declare one of {', '.join(KNOWN_VERSIONS)}, or upgrade okf."
            yield VERSION_UNKNOWN.at(document.path, message, fix, document.fields.position(("okf_version",)))


@document_check
def log_is_well_formed(document: Document) -> Iterator[Finding]:
    if document.name != "log.md":
        return
    path = document.path
    if document.has_frontmatter and document.version >= "0.3":
        fix = "Remove it, or make it a comment."
        yield LOG_FRONTMATTER.at(
            path, "a log has no frontmatter in OKF 0.3", fix, edit=comment_out_frontmatter(document)
        )

    headings = [heading for heading in document.outline.headings if not heading.is_nested]
    bad_headings = [finding for heading in headings if (finding := _check_heading(document, heading))]
    yield from bad_headings

    dated = [heading for heading in headings if heading.level == 2 and _is_date(heading.text.strip())]
    list_starts = document.outline.lists
    if list_starts and not bad_headings and (not dated or list_starts[0] < dated[0].position):
        # Above the first date a list may as well be an introduction.
        severity = "note" if dated else "error"
        fix = "Put a ## YYYY-MM-DD heading above it."
        yield LOG_HEADING.at(path, "this entry is under no date", fix, list_starts[0], severity=severity)

    out_of_order = [(above, below) for above, below in pairwise(dated) if below.text.strip() > above.text.strip()]
    for number, (above, below) in enumerate(out_of_order):
        # One edit sorts the whole log, so only the first finding carries it.
        edit = _sort_sections(document, dated) if number == 0 and not bad_headings else []
        message = f"{below.text.strip()} comes after the older {above.text.strip()}"
        yield LOG_ORDER.at(path, message, "Put the newest date first.", below.position, edit=edit)


def _check_heading(log: Document, heading: Heading) -> Finding | None:
    """Report a level-2 heading that is not a date, and a date in a heading of any other level."""
    written = heading.text.strip()
    shown = one_line(heading.text, 60)
    if heading.level != 2:
        if not (_DATE_LIKE.fullmatch(written) or dates.to_rfc3339(written)):
            return None
        message, fix = f"the date {shown} is a level-{heading.level} heading", "Start the line with ##."
    elif _is_date(written):
        return None
    elif clock.DATE.fullmatch(written):
        message, fix = f"{written} is not a real date", "Correct the date."
    else:
        message, fix = f'"{shown}" is not a date written YYYY-MM-DD', "Write only the date, in that form."
    return LOG_HEADING.at(log.path, message, fix, heading.position, edit=_rewrite_heading(log, heading))


def _rewrite_heading(log: Document, heading: Heading) -> list[Splice]:
    """Return the edit that makes a heading `## YYYY-MM-DD`, if its date is clear and its line holds nothing else."""
    written = heading.text.strip()
    date = dates.to_rfc3339(written) or ""
    line = index_files.line_of(log, heading.position.line).rstrip()
    if not _is_date(date) or line != f"{'#' * heading.level} {written}":
        return []
    start = log.line_starts[heading.position.line]
    return [Splice(start, start + len(line), f"## {date}")]


def _is_date(written: str) -> bool:
    return bool(clock.DATE.fullmatch(written) and clock.parse_instant(written))


def _sort_sections(log: Document, dated: list[Heading]) -> list[Splice]:
    """Return the edits that put the dated sections newest first, or none if moving them is unsafe.

    The blank lines between the sections stay where they are.
    """
    has_later_title = any(
        heading.level == 1 and heading.position > dated[0].position for heading in log.outline.headings
    )
    if has_later_title or any(heading.position.column > 1 for heading in dated):
        return []
    starts = [log.line_starts[heading.position.line] for heading in dated]
    sections = [log.text[start:end].rstrip("\n") for start, end in pairwise([*starts, len(log.text)])]
    # A fence that is never closed would swallow whatever came to stand after it.
    if any(len(re.findall("^ *(?:```|~~~)", section, re.MULTILINE)) % 2 for section in sections):
        return []
    # The text after a horizontal rule in the last section is most likely a footer, which must stay at the end.
    if _HORIZONTAL_RULE.search(sections[-1]):
        return []
    order = sorted(range(len(dated)), key=lambda number: dated[number].text.strip(), reverse=True)
    newest_first = [sections[number] for number in order]
    return [
        Splice(start, start + len(old), new)
        for start, old, new in zip(starts, sections, newest_first, strict=True)
        if new != old
    ]
