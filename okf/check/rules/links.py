"""Links that lead nowhere."""

from collections.abc import Iterator

from okf.check.findings import Finding, Rule, bundle_check
from okf.check.rules._examples import concept, note
from okf.check.subject import Subject
from okf.text import one_line

LINK_BROKEN = Rule(
    "link-broken",
    "warning",
    "§6, §6.1",
    "A link leads to a file or folder that exists.",
    "OKF allows a link to knowledge that nobody has written yet, but most broken links come from a move or a slip. "
    "URLs are never fetched, and a target outside the repository is not checked.",
    bad=note(body="See the [retry policy](retry.md)."),
    good={**note(body="See the [retry policy](retry.md)."), "retry.md": concept()},
)


@bundle_check
def links_lead_somewhere(subject: Subject) -> Iterator[Finding]:
    for path, summary in subject.documents.items():
        for reference in summary.references:
            if not subject.exists(reference.path):
                message = f"{one_line(reference.written, 200)} does not exist"
                yield LINK_BROKEN.at(path, message, "Correct the link, or write what it promises.", reference.position)
