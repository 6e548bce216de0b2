"""Report Markdown files that cannot be read at all: a wrong encoding, broken frontmatter, or too large a size."""

from collections.abc import Iterator

from okf import limits
from okf.check.context import CheckContext
from okf.check.findings import Finding, Rule
from okf.check.registry import bundle_check
from okf.check.rules._examples import concept, note
from okf.errors import EncodingError, LimitError

ENCODING_INVALID = Rule(
    "encoding-invalid",
    "error",
    "§4",
    "A Markdown file is UTF-8.",
    "Other tools would show a file in another encoding as garbage, or refuse it. A byte-order mark is fine.",
    bad={"note.md": concept("title: Café").encode("cp1252")},
    good=note("title: Café"),
)
FRONTMATTER_INVALID = Rule(
    "frontmatter-invalid",
    "error",
    "§4, §11.1",
    "Frontmatter is a closed YAML mapping with no repeated key.",
    "No consumer can read the concept otherwise, or each reads something different.",
    bad=note("title: Outage: what to do"),
    good=note('title: "Outage: what to do"'),
)
LIMIT_EXCEEDED = Rule(
    "limit-exceeded",
    "error",
    "okf",
    "A file is within okf's limits on size and nesting.",
    "A file past a limit is not checked, and okf never passes what it did not check.",
    bad=note("x-deep: " + "[" * (limits.YAML_DEPTH + 1) + "]" * (limits.YAML_DEPTH + 1)),
    good=note("x-deep: [[]]"),
)


@bundle_check
def files_are_readable(ctx: CheckContext) -> Iterator[Finding]:
    rule_by_error = {EncodingError.__name__: ENCODING_INVALID, LimitError.__name__: LIMIT_EXCEEDED}
    for path, summary in ctx.documents.items():
        if error := summary.error:
            rule = rule_by_error.get(error.kind, FRONTMATTER_INVALID)
            yield rule.at(path, error.message, error.fix, error.position)
