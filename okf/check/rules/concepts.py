"""What makes a Markdown file a concept, and a folder a bundle."""

import re
from collections.abc import Iterator

from okf import text
from okf.bundle import edits
from okf.bundle.documents import RESERVED, Document, is_absent
from okf.bundle.names import is_document
from okf.check.findings import Finding, Rule, bundle_check, document_check
from okf.check.rules._examples import note
from okf.check.subject import Subject
from okf.patterns import lazy

FRONTMATTER_MISSING = Rule(
    "frontmatter-missing",
    "error",
    "§3.2, §4",
    "A Markdown file starts with frontmatter.",
    "Without it the file is not a concept, and consumers skip it. This is only a warning in OKF 0.3, and for "
    "README.md, AGENTS.md and their like.",
    bad={"note.md": "# Retry policy\n"},
    good=note(body="# Retry policy"),
)
TYPE_MISSING = Rule(
    "type-missing",
    "error",
    "§3.2, §4.1",
    "Frontmatter has a `type`.",
    "It is the one key that every concept needs; any value will do. It is a warning where `frontmatter-missing` is.",
    bad={"note.md": "---\ntitle: Retry policy\n---\n"},
    good=note("title: Retry policy"),
)
BUNDLE_EMPTY = Rule(
    "bundle-empty",
    "error",
    "§3",
    "A bundle has at least one Markdown file.",
    "A check that looked at nothing must not pass: most likely it was pointed at the wrong folder.",
    bad={"notes.txt": "Retry three times.\n"},
    good=note(body="Retry three times."),
)

_CONVENTIONAL = lazy(
    "(readme|agents?|claude|gemini|skill|contributing|changelog|changes|licen[cs]e|notice|security|support|authors"
    r"|code[_-]of[_-]conduct|governance|maintainers)(\.[\w-]+)?\.md",
    re.IGNORECASE,
)
_LATE_FRONTMATTER = lazy(
    r"^[ \t]*(?:-{3,}|[\u2013\u2014]+-*)[ \t]*\n(?=(?:.*\n){0,30}?[ \t]*(?:type|okf_version)[ \t]*:)",
    re.MULTILINE | re.IGNORECASE,
)


@document_check
def concept_has_a_type(document: Document) -> Iterator[Finding]:
    if document.name in RESERVED or document.is_concept:
        return
    tolerated = document.version >= "0.3" or _CONVENTIONAL.fullmatch(document.name)
    severity = "warning" if tolerated else "error"
    if not document.has_frontmatter:
        fix = "Start it with three lines: ---, `type: Note` and ---."
        absent = FRONTMATTER_MISSING.at(document.path, "the file has no frontmatter, so it is not a concept", fix)
        yield (misplaced_frontmatter(document) or absent)._replace(severity=severity)
        return
    fields, value = document.fields, document.fields.get("type")
    lookalike = next((key for key in fields.data if key != "type" and key.strip().lower() == "type"), None)
    edit = edits.renaming(fields, lookalike, "type") if lookalike and "type" not in fields.data else []
    if lookalike:
        message, fix = f"the key is written {lookalike}, and keys are case-sensitive", "Rename it to type."
        position = fields.position((lookalike,), of_key=True)
    elif is_absent(value) or isinstance(value, str):
        message, fix = "the frontmatter has no type", "Add a line such as `type: Note`."
        position = fields.position(("type",), of_key=True)
    else:
        message, fix, position = "type must be text", "Write one name, as in `type: Note`.", fields.position(("type",))
    yield TYPE_MISSING.at(document.path, message, fix, position, severity=severity, edit=edit)


def misplaced_frontmatter(document: Document) -> Finding | None:
    """For a file whose writer meant it to have frontmatter."""
    path, source = document.path, document.text
    if source.startswith("+++"):
        return FRONTMATTER_MISSING.at(
            path, "the frontmatter is TOML, between +++ lines", "Write it as YAML between --- lines."
        )
    match = _LATE_FRONTMATTER.search(source[:2000])
    above = source[: match.start()] if match else ""
    if not match or above.count("\n") > 6 or "```" in above or "~~~" in above:
        return None
    position = text.position_at(source, match.start())
    if match[0].rstrip() != "---":
        return FRONTMATTER_MISSING.at(
            path, "the frontmatter's first line is not exactly ---", "Write three hyphens, not indented.", position
        )
    if above.strip():
        return FRONTMATTER_MISSING.at(
            path, "there is a title or other text above the frontmatter", "Move that text below it.", position
        )
    message, fix = "there is a blank line above the frontmatter", "Delete it: --- must be the first line."
    return FRONTMATTER_MISSING.at(path, message, fix, position, edit=[edits.Splice(0, match.start(), "")])


@bundle_check
def bundle_has_documents(subject: Subject) -> Iterator[Finding]:
    # A project's records stand for it between changes; a plain folder has to be looked at.
    looked_at_all = subject.scope.documents is None
    if (looked_at_all or not subject.project.config.contract) and not subject.documents and not subject.pages:
        excluded = any(map(is_document, subject.tree.paths()))
        cause = "every Markdown file is excluded" if excluded else "no Markdown file is here"
        yield BUNDLE_EMPTY.at(
            ".", f"there is nothing to check: {cause}", "Name the bundle's folder, or start one with `okf init`."
        )
