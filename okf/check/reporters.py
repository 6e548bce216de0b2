"""A report as text or JSON."""

from collections.abc import Callable, Iterator

from okf.check.findings import SEVERITIES, Finding, Report
from okf.text import count, printable

Paint = Callable[[str], str]


def as_text(report: Report, paint: Paint = str) -> Iterator[str]:
    """`paint` colours the word for a severity."""
    for finding in report.findings:
        yield line_of(finding, paint)
        yield f"    {_flat(finding.fix)}"
    yield from map(_flat, report.notices)
    yield verdict(report)


def line_of(finding: Finding, paint: Paint = str) -> str:
    place = f"{_flat(finding.path)}:{finding.line}:{finding.column}"
    return f"{place}: {paint(finding.severity)} {finding.rule}: {_flat(finding.message)}"


def verdict(report: Report) -> str:
    tally = ", ".join(count(report.count(severity), severity) for severity in SEVERITIES if report.count(severity))
    if report.changed == 0:
        checked = "the change is empty"
    elif report.changed is None:
        checked = f"{count(report.documents, 'document')} checked"
    else:
        checked = f"{count(report.changed, 'changed path')} checked"
    return f"{'OK' if report.ok else 'Failed'}: {tally or 'no findings'}; {checked}."


def as_json(report: Report) -> dict[str, object]:
    summary = {
        **{f"{severity}s": report.count(severity) for severity in SEVERITIES},
        "mode": report.mode,
        "documents": report.documents,
        "changed": report.changed,
        "notices": list(report.notices),
    }
    return {"ok": report.ok, "findings": [finding._asdict() for finding in report.findings], "summary": summary}


def _flat(text: str) -> str:
    return printable(text).replace("\n", "\\n")
