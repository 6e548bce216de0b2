"""Rules, what they find, and the report of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from okf.errors import START, Position

if TYPE_CHECKING:
    from okf.records.record import Record

SEVERITIES = ("error", "warning", "note")


class Finding(NamedTuple):
    """In a report, `path` is relative to the current folder. While rules run it is relative to the bundle."""

    rule: str
    severity: str
    path: str
    line: int
    column: int
    message: str
    fix: str
    # What `--fix` does to the file, where the repair is mechanical.
    edit: Sequence[tuple[int, int, str]] = ()


class Rule(NamedTuple):
    """Examples are files by name; or, for a rule about a change, shell commands that are run in a new project."""

    name: str
    # "off" for a rule that a team has to ask for.
    severity: str
    # A section of the OKF specification, "okf" for okf's own files and limits, or "contract".
    clause: str
    summary: str
    why: str
    bad: Mapping[str, str | bytes] | str
    good: Mapping[str, str | bytes] | str
    # Whether it reports work that is merely not published yet, which is no error in the working tree.
    about_unpublished_work: bool = False

    @property
    def is_contract(self) -> bool:
        return self.clause == "contract"

    def at(
        self,
        path: str,
        message: str,
        fix: str,
        position: Position = START,
        *,
        severity: str = "",
        edit: Sequence[tuple[int, int, str]] = (),
    ) -> Finding:
        return Finding(
            self.name,
            severity or self.severity,
            path,
            *position,
            message,
            f"{fix} `okf validate --fix` does that." if edit else fix,
            edit,
        )


@dataclass(frozen=True)
class Report:
    """The outcome of `validate`. `changed` is None when there was nothing to compare with."""

    ok: bool
    findings: Sequence[Finding]
    mode: str
    documents: int
    changed: int | None
    notices: Sequence[str]
    # The top of the repository, or the folder checked.
    top: Path = Path()
    # For a job summary: the records that the change adds, and its other Markdown files with what became of each.
    updates: Sequence["Record"] = ()
    pages: Sequence[tuple[str, str]] = ()

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)
