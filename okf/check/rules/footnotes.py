"""Footnotes, which attribute claims to sources, and what OKF 0.1 used instead."""

from collections.abc import Iterator

from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.outline import escape_markdown
from okf.bundle.spec import citations_heading, has_legacy_timestamp
from okf.check.findings import Finding, Rule
from okf.check.registry import document_check
from okf.check.rules._examples import note
from okf.util.regex import lazy_compile
from okf.util.schema import did_you_mean
from okf.util.text import one_line

_SOURCE = "sources: { id: runbook, resource: https://example.com/runbook }"

FOOTNOTE_UNMATCHED = Rule(
    "footnote-unmatched",
    "warning",
    "§5.1",
    "A footnote's label is the `id` of a source.",
    "Consumers attribute a claim through the label, and never read the footnote's text.",
    bad=note(_SOURCE, body="Retry three times.[^1]\n\n[^1]: The runbook"),
    good=note(_SOURCE, body="Retry three times.[^runbook]\n\n[^runbook]: The runbook"),
)
FOOTNOTE_UNDEFINED = Rule(
    "footnote-undefined",
    "note",
    "§4.2, §5.1",
    "A footnote that cites a source has a definition.",
    "The attribution holds without one, but readers see the raw brackets.",
    bad=note(_SOURCE, body="Retry three times.[^runbook]"),
    good=note(_SOURCE, body="Retry three times.[^runbook]\n\n[^runbook]: The runbook"),
)
LEGACY_FIELD = Rule(
    "legacy-field",
    "warning",
    "Appendix B",
    "From OKF 0.2 on, a concept has no `timestamp` key and no `# Citations` list.",
    "`generated.at` and `sources` replaced them, and consumers need not read the old forms.",
    bad=note("timestamp: 2026-05-03T09:00:00Z"),
    good=note("generated: { by: writer/1.4, at: 2026-05-03T09:00:00Z }"),
)

# With neither a definition nor a source, `[^a-z]` or `[^,]` is more likely part of a regular expression.
_LIKE_AN_ID = lazy_compile(r"(?!(?:\w-\w)+\w?$)\w[\w.:/-]*")


@document_check
def footnotes_name_sources(document: Document) -> Iterator[Finding]:
    footnotes, fields = document.outline.footnotes, document.fields
    if not footnotes or not document.is_concept or document.version == "0.1":
        return
    sources = {fields.text(*keys, "id") or "": keys for keys, _ in document.entries("sources")}
    defined = {footnote.label.casefold() for footnote in footnotes if footnote.is_definition}
    for label, footnote in {footnote.label: footnote for footnote in reversed(footnotes)}.items():
        is_defined = label.casefold() in defined
        if is_defined and label in sources:
            continue
        shown = one_line(label, 60)
        if label not in sources and (is_defined or _LIKE_AN_ID.fullmatch(label)):
            similar = did_you_mean(label, list(sources)) if len(sources) < 100 else ""
            fix = "Use a source's id as the label, or add a source with this id."
            yield FOOTNOTE_UNMATCHED.at(document.path, f"no source has the id {shown}{similar}", fix, footnote.position)
        elif label in sources:
            title = fields.text(*sources[label], "title") or fields.text(*sources[label], "resource") or label
            end, blocks = len(document.text), document.outline.code_blocks
            gap = "\n" if document.text.endswith("\n") else "\n\n"
            # A fence that is never closed would swallow the definition.
            is_open = bool(blocks) and document.line_starts[blocks[-1].last_line + 1] >= end
            edit = (
                []
                if is_open or document.outline.html
                else [Splice(end, end, f"{gap}[^{label}]: {escape_markdown(title)}\n")]
            )
            yield FOOTNOTE_UNDEFINED.at(
                document.path,
                f"the footnote {shown} has no definition",
                "Add one at the end.",
                footnote.position,
                edit=edit,
            )


@document_check
def nothing_is_left_from_0_1(document: Document) -> Iterator[Finding]:
    if not document.is_concept or document.version == "0.1":
        return
    fix = f"Run `okf migrate --okf-version {document.version}`."
    if has_legacy_timestamp(document):
        yield LEGACY_FIELD.at(
            document.path,
            "timestamp is from OKF 0.1; generated.at replaced it",
            fix,
            document.fields.position(("timestamp",), of_key=True),
        )
    if heading := citations_heading(document):
        yield LEGACY_FIELD.at(
            document.path, "a Citations list is from OKF 0.1; sources replaced it", fix, heading.position
        )
