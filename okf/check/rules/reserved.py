"""`index.md` and `log.md`, and the version that the root index declares."""

import re
from collections.abc import Iterator

from okf import clock
from okf.bundle.documents import KNOWN_VERSIONS, Document, is_absent
from okf.check.findings import Finding, Rule, document_check
from okf.check.rules._examples import declaring
from okf.check.rules.concepts import FRONTMATTER_MISSING, misplaced_frontmatter
from okf.text import one_line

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
    bad=declaring("2"),
    good=declaring("0.2"),
)
LOG_FRONTMATTER = Rule(
    "log-frontmatter",
    "error",
    "§9",
    "`log.md` has no frontmatter, from OKF 0.3 on.",
    "The name is reserved for the history of changes, which is not a concept.",
    bad={**declaring("0.3"), "log.md": "---\ntitle: Log\n---\n\n# Log\n"},
    good={**declaring("0.3"), "log.md": "# Log\n"},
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

_DATE_LIKE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}")


@document_check
def index_frontmatter(document: Document) -> Iterator[Finding]:
    if document.name != "index.md":
        return
    if document.path != "index.md":
        if document.has_frontmatter:
            fix = "Remove the frontmatter. If this is a concept, give the file another name."
            yield INDEX_FRONTMATTER.at(document.path, "an index below the bundle's root has frontmatter", fix)
    elif not document.has_frontmatter:
        # The version it meant to declare would otherwise be ignored in silence.
        if misplaced := misplaced_frontmatter(document.text):
            yield FRONTMATTER_MISSING.at(document.path, *misplaced, severity="warning")
    elif not is_absent(value := document.fields.get("okf_version")):
        declared = document.fields.text("okf_version") or str(value)
        if declared not in KNOWN_VERSIONS:
            message = f"OKF version {one_line(declared, 40)} is unknown, so the bundle is read as {document.version}"
            fix = f"Declare one of {', '.join(KNOWN_VERSIONS)}, or upgrade okf."
            yield VERSION_UNKNOWN.at(document.path, message, fix, document.fields.position(("okf_version",)))


@document_check
def log_structure(document: Document) -> Iterator[Finding]:
    if document.name != "log.md":
        return
    if document.has_frontmatter and document.version >= "0.3":
        yield LOG_FRONTMATTER.at(document.path, "a log has no frontmatter in OKF 0.3", "Remove it.")
    previous = None
    for heading in document.outline.headings:
        date, shown = heading.text.strip(), one_line(heading.text, 60)
        if heading.level != 2:
            if _DATE_LIKE.fullmatch(date):
                message = f"the date {shown} is a level-{heading.level} heading"
                yield LOG_HEADING.at(document.path, message, "Start the line with ##.", heading.position)
        elif not clock.DATE.fullmatch(date):
            fix = "Write the heading as ## YYYY-MM-DD, and move any other words into the entries."
            yield LOG_HEADING.at(document.path, f'"{shown}" is not a date written YYYY-MM-DD', fix, heading.position)
        elif clock.parse_instant(date) is None:
            yield LOG_HEADING.at(document.path, f"{date} is not a real date", "Correct the date.", heading.position)
        else:
            if previous and date > previous:
                fix = "Move this section up, so that the newest date comes first."
                yield LOG_ORDER.at(document.path, f"{date} comes after the older {previous}", fix, heading.position)
            previous = date
