"""A report for CI: GitHub's annotations and job summary, and SARIF 2.1.0."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

from okf.bundle.markdown.outline import escape_markdown
from okf.check import registry
from okf.check.findings import SEVERITIES, Report
from okf.check.output.text import limit_per_rule, verdict
from okf.util import secrets
from okf.util.text import escape_controls
from okf.version import VERSION

# A job summary may hold 1 MB.
_ROWS = 100


def as_annotations(report: Report, limit: int) -> Iterator[str]:
    """Every line with a user's text in it is a command of ours, so that none of that text can start one."""
    shown, left_out = limit_per_rule(report, limit)
    # GitHub displays only the first few, so errors go first.
    for finding in sorted(shown, key=lambda finding: SEVERITIES.index(finding.severity)):
        command = "notice" if finding.severity == "note" else finding.severity
        file = _escaped(_from_top(report.top, Path.cwd(), finding.path)).replace(":", "%3A").replace(",", "%2C")
        text = _escaped(f"{finding.message}\n{finding.fix}")
        yield f"::{command} file={file},line={finding.line},col={finding.column},title={finding.rule}::{text}"
    yield from (f"::notice title=okf::{_escaped(notice)}" for notice in report.notices)
    yield from (*left_out, verdict(report))


def as_job_summary(report: Report) -> str:
    def inert(text: str) -> str:
        return escape_markdown(secrets.mask(text), 500)

    updates = []
    for record in report.updates:
        updates.append(f"* **{record.topic}**: {inert(record.log)}")
        for change in record.changes:
            what = "removed" if change.removed else inert(change.statement)
            updates.append(f"  * `{change.section or change.ledger}:{change.id}`: {what}")
        updates += (f"  * retracts {inert(name[:8])}" for name in record.retracts)
        updates += [f"  * next: {inert(record.next)}"] if record.next else []
    tally = Counter((finding.severity, finding.rule) for finding in report.findings)
    ordered = sorted(tally.items(), key=lambda row: (SEVERITIES.index(row[0][0]), row[0][1]))
    rows = [f"| `{rule}` | {severity} | {number:,} |" for (severity, rule), number in ordered]
    sections = {
        "Updates": updates,
        "Concepts": [f"* {inert(path)}: {what}" for path, what in report.pages],
        "Findings": ["| Rule | Severity | Count |", "|---|---|---|", *rows] if rows else [],
        "Notices": [f"* Note: {inert(notice)}" for notice in report.notices],
    }
    parts = [f"## Knowledge\n\n{verdict(report)}\n"]
    for title, lines in sections.items():
        more = [f"\n{len(lines) - _ROWS:,} more lines are left out."] if len(lines) > _ROWS else []
        parts += [f"### {title}\n\n" + "\n".join([*lines[:_ROWS], *more]) + "\n"] if lines else []
    return "\n".join(parts) + "\n"


def as_sarif(report: Report) -> dict[str, object]:
    names = sorted({finding.rule for finding in report.findings})
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": f"{rule.summary} {rule.why}"},
            "help": {"text": f"{rule.why} Run okf rules {rule.name} for examples."},
            "defaultConfiguration": {"enabled": False} if rule.severity == "off" else {"level": rule.severity},
        }
        for rule in map(registry.load_rules().__getitem__, names)
    ]
    here = Path.cwd()
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": names.index(finding.rule),
            "level": finding.severity,
            "message": {"text": _as_sarif_text(f"{finding.message}. {finding.fix}")},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {
                            "uri": quote(_from_top(report.top, here, finding.path), errors="surrogateescape"),
                            "uriBaseId": "%SRCROOT%",
                        },
                        "region": {"startLine": finding.line, "startColumn": finding.column},
                    }
                }
            ],
        }
        for finding in report.findings
    ]
    notices = [{"level": "note", "message": {"text": _as_sarif_text(notice)}} for notice in report.notices]
    run = {
        "tool": {"driver": {"name": "okf", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


@cache
def _from_top(top: Path, here: Path, path: str) -> str:
    return Path(os.path.relpath(here / path, top)).as_posix()


def _escaped(text: str) -> str:
    return escape_controls(text).replace("%", "%25").replace("\n", "%0A")


def _as_sarif_text(text: str) -> str:
    """In SARIF's plain text, brackets make a link and braces a placeholder."""
    return text.replace("[", "\\[").replace("]", "\\]").replace("{", "{{").replace("}", "}}")
