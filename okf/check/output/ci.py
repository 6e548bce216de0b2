"""Format a report for CI: as GitHub's annotations and job summary, or as SARIF 2.1.0."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

from okf.bundle.markdown.writer import escape_markdown
from okf.check import registry
from okf.check.findings import SEVERITIES, Finding, Report, Rule
from okf.check.output.text import limit_per_rule, verdict
from okf.records.record import Record
from okf.util import secrets
from okf.util.text import escape_controls
from okf.version import VERSION

# GitHub limits a job summary to 1 MB.
_LINES_PER_SECTION = 100


def as_annotations(report: Report, limit: int) -> Iterator[str]:
    """Yield the workflow commands that make GitHub show the findings beside the code.

    A user's text appears only inside such a command, escaped, so that it can never start a command of its own.
    """
    shown, _ = limit_per_rule(report, limit)
    # GitHub displays only the first few, so errors go first.
    for finding in sorted(shown, key=lambda finding: SEVERITIES.index(finding.severity)):
        command = "notice" if finding.severity == "note" else finding.severity
        path = _path_from_top(report.top, Path.cwd(), finding.path)
        file = _escape_for_command(path).replace(":", "%3A").replace(",", "%2C")
        text = _escape_for_command(f"{finding.message}\n{finding.fix}")
        yield f"::{command} file={file},line={finding.line},col={finding.column},title={finding.rule}::{text}"
    yield from (f"::notice title=okf::{_escape_for_command(notice)}" for notice in report.notices)


def as_job_summary(report: Report) -> str:
    """Return Markdown for the job's page: the verdict, the knowledge that the change adds, and a count of findings."""
    sections = {
        "Updates": [line for record in report.updates for line in _update_lines(record)],
        "Concepts": [f"* {_safe_markdown(path)}: {outcome}" for path, outcome in report.pages],
        "Findings": _findings_table(report),
        "Notices": [f"* Note: {_safe_markdown(notice)}" for notice in report.notices],
    }
    parts = [f"## Knowledge\n\n{verdict(report)}\n"]
    for title, lines in sections.items():
        shown = lines[:_LINES_PER_SECTION]
        if len(lines) > len(shown):
            shown.append(f"\n{len(lines) - len(shown):,} more lines are left out.")
        if shown:
            parts.append(f"### {title}\n\n" + "\n".join(shown) + "\n")
    return "\n".join(parts) + "\n"


def _update_lines(record: Record) -> Iterator[str]:
    yield f"* **{record.topic}**: {_safe_markdown(record.log)}"
    for change in record.changes:
        statement = "removed" if change.removed else _safe_markdown(change.statement)
        yield f"  * `{change.section or change.ledger}:{change.id}`: {statement}"
    for record_id in record.retracts:
        yield f"  * retracts {_safe_markdown(record_id[:8])}"
    if record.next:
        yield f"  * next: {_safe_markdown(record.next)}"


def _findings_table(report: Report) -> list[str]:
    counts = Counter((finding.severity, finding.rule) for finding in report.findings)
    if not counts:
        return []
    rows = sorted((SEVERITIES.index(severity), rule, severity, count) for (severity, rule), count in counts.items())
    header = ["| Rule | Severity | Count |", "|---|---|---|"]
    return header + [f"| `{rule}` | {severity} | {count:,} |" for _, rule, severity, count in rows]


def as_sarif(report: Report) -> dict[str, object]:
    """Return the report as a SARIF log, which describes only the rules that have findings."""
    rule_names = sorted({finding.rule for finding in report.findings})
    rules = [_sarif_rule(registry.load_rules()[name]) for name in rule_names]
    cwd = Path.cwd()
    results = [
        _sarif_result(finding, rule_names.index(finding.rule), _path_from_top(report.top, cwd, finding.path))
        for finding in report.findings
    ]
    notices = [{"level": "note", "message": {"text": _escape_for_sarif(notice)}} for notice in report.notices]
    run = {
        "tool": {"driver": {"name": "okf", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": f"{rule.summary} {rule.why}"},
        "help": {"text": f"{rule.why} Run okf rules {rule.name} for examples."},
        "defaultConfiguration": {"enabled": False} if rule.severity == "off" else {"level": rule.severity},
    }


def _sarif_result(finding: Finding, rule_index: int, path_from_top: str) -> dict[str, object]:
    location = {
        "artifactLocation": {"uri": quote(path_from_top, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line, "startColumn": finding.column},
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": _escape_for_sarif(f"{finding.message}. {finding.fix}")},
        "locations": [{"physicalLocation": location}],
    }


@cache
def _path_from_top(top: Path, cwd: Path, path: str) -> str:
    """Convert a finding's path, which starts at `cwd`, to one that starts at the top of the repository."""
    return Path(os.path.relpath(cwd / path, top)).as_posix()


def _safe_markdown(text: str) -> str:
    """Mask secrets in a user's text, shorten it, and escape its Markdown."""
    return escape_markdown(secrets.mask(text), 500)


def _escape_for_command(text: str) -> str:
    return escape_controls(text).replace("%", "%25").replace("\n", "%0A")


def _escape_for_sarif(text: str) -> str:
    """Escape brackets and braces, which make links and placeholders in SARIF's plain text."""
    return text.replace("[", "\\[").replace("]", "\\]").replace("{", "{{").replace("}", "}}")
