"""A report as text or JSON."""

from collections import Counter
from collections.abc import Callable, Iterator

from okf.check.findings import SEVERITIES, Finding, Report
from okf.util.text import escape_controls, plural

Paint = Callable[[str], str]
SHOWN_PER_RULE = 25


def as_text(report: Report, paint: Paint = str, limit: int = SHOWN_PER_RULE) -> Iterator[str]:
    """`paint` colours the word for a severity."""
    shown, left_out = limit_per_rule(report, limit)
    for finding in shown:
        yield format_finding(finding, paint)
        yield f"    {_flat(finding.fix)}"
    yield from left_out
    yield from map(_flat, report.notices)
    yield verdict(report)


def limit_per_rule(report: Report, limit: int) -> tuple[list[Finding], list[str]]:
    """The first `limit` findings of each rule and severity, and a line for each that has more. 0 is no limit."""
    seen: Counter[tuple[str, str]] = Counter()
    shown, hidden = [], dict[tuple[str, str], Counter[str]]()
    for finding in report.findings:
        seen[finding[:2]] += 1
        if not limit or seen[finding[:2]] <= limit:
            shown.append(finding)
        else:
            hidden.setdefault(finding[:2], Counter())[finding.path] += 1
    return shown, [
        f"... and {plural(paths.total(), f'more {rule} {severity}')} in {plural(len(paths), 'file')}; see --limit."
        for (rule, severity), paths in hidden.items()
    ]


def format_finding(finding: Finding, paint: Paint = str) -> str:
    place = f"{_flat(finding.path)}:{finding.line}:{finding.column}"
    return f"{place}: {paint(finding.severity)} {finding.rule}: {_flat(finding.message)}"


def verdict(report: Report) -> str:
    tally = ", ".join(plural(report.count(severity), severity) for severity in SEVERITIES if report.count(severity))
    if report.changed == 0:
        checked = "the change is empty"
    elif report.changed is None:
        checked = f"{plural(report.documents, 'document')} checked"
    else:
        checked = f"{plural(report.changed, 'changed path')} checked"
    return f"{'OK' if report.ok else 'Failed'}: {tally or 'no findings'}; {checked}."


def as_json(report: Report, fixed: list[str] | None = None) -> dict[str, object]:
    summary = {
        **{f"{severity}s": report.count(severity) for severity in SEVERITIES},
        "mode": report.mode,
        "documents": report.documents,
        "changed": report.changed,
        "notices": list(report.notices),
        **({} if fixed is None else {"fixed": fixed}),
    }
    return {
        "ok": report.ok,
        "findings": [finding_as_json(finding) for finding in report.findings],
        "summary": summary,
    }


def finding_as_json(finding: Finding) -> dict[str, object]:
    return dict(zip(Finding._fields[:7], finding, strict=False))


def _flat(text: str) -> str:
    return escape_controls(text).replace("\n", "\\n")
