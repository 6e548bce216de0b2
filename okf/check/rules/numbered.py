"""Decisions, pitfalls and feature notes: their form, their numbers, and what cites them."""

import shlex
from collections.abc import Iterable, Iterator, Mapping

from okf.bundle.documents import Document
from okf.check.context import CheckContext, Diff
from okf.check.findings import Finding, Rule
from okf.check.registry import bundle_check, diff_check, document_check
from okf.check.rules._examples import concept, note
from okf.check.summaries import Summary, summarize
from okf.concepts import kinds, numbers
from okf.concepts.numbers import NumberUse
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.paths import Role
from okf.util import schema, text

_ADD = 'okf decision add --title "Use OIDC" --decision "Sign in with OIDC." --rationale "The directory speaks it."'
_PUBLISH = 'okf publish -m "Chose OIDC"'
_FIRST = {"ADR-001-oidc.md": concept("title: OIDC", "x-okf-id: ADR-001", type="Decision")}

KIND_INVALID = Rule(
    "kind-invalid",
    "warning",
    "okf",
    "A concept with an `x-okf-id` passes the schema of its kind, and a feature note is in `features/`.",
    "Otherwise okf cannot list it, or tell when it goes stale.",
    bad=note("title: OIDC", "x-okf-id: PF-001", type="Decision"),
    good=_FIRST,
)
NUMBER_DUPLICATE = Rule(
    "number-duplicate",
    "warning",
    "okf",
    "No two decisions or pitfalls have one number. With `--base`, one that the base has taken is an error.",
    "A citation could mean either. Before the merge, `renumber` can still tell which citations are the branch's own.",
    bad={**_FIRST, "ADR-001-saml.md": concept("title: SAML", "x-okf-id: ADR-001", type="Decision")},
    good={**_FIRST, "ADR-002-saml.md": concept("title: SAML", "x-okf-id: ADR-002", type="Decision")},
)
CITATION_UNKNOWN = Rule(
    "citation-unknown",
    "warning",
    "okf",
    "A changed file cites only decisions and pitfalls that exist.",
    "It applies once the bundle has one of that kind, since until then such a number may be another system's.",
    bad=f'{_ADD}\necho "# See ADR-002." > login.py\n{_PUBLISH}',
    good=f'{_ADD}\necho "# See ADR-001." > login.py\n{_PUBLISH}',
)
CITATION_DEPRECATED = Rule(
    "citation-deprecated",
    "warning",
    "okf",
    "A changed file cites no deprecated decision or pitfall.",
    "Its reason no longer holds. Journals, listings, deprecated concepts and the replacement itself may cite it.",
    bad=f'{_ADD}\n{_ADD} --supersedes ADR-001\necho "# See ADR-001." > login.py\n{_PUBLISH}',
    good=f'{_ADD}\n{_ADD} --supersedes ADR-001\necho "# See ADR-002." > login.py\n{_PUBLISH}',
)


@document_check
def kinds_pass_their_schemas(document: Document) -> Iterator[Finding]:
    kind = kinds.BY_TYPE.get(document.type)
    if kind and document.fields.get("x-okf-id") is not None:
        for violation in schema.violations(kind.name, document.fields.data):
            fix = f"Correct the frontmatter. `okf {kind.name} add` writes the right form."
            yield KIND_INVALID.at(document.path, violation.message, fix, document.fields.position(violation.keys))
        if kind is kinds.FEATURE and not document.path.startswith(kind.folder):
            message = f"a feature note outside {kind.folder} is never checked against the code"
            yield KIND_INVALID.at(document.path, message, f"Move it there with `okf mv FROM {kind.folder}`.")


def _claims(summaries: Mapping[BundlePath, Summary]) -> Iterator[NumberUse]:
    candidates = ((path, s) for path, s in summaries.items() if s.own_keys or "ADR-" in path or "PF-" in path)
    return filter(None, (numbers.number_use(path, s.own_keys or {}, s.deprecated) for path, s in candidates))


def _renumbering(ctx: CheckContext, claim: NumberUse) -> str:
    kind = kinds.BY_PREFIX[claim.number.partition("-")[0]]
    base = f" --base {ctx.target_commit[:12]}" if ctx.target_commit else ""
    return f"Run `okf {kind.name} renumber {shlex.quote(ctx.project.paths.to_project(claim.path))}{base}`."


@bundle_check
def numbers_are_distinct(ctx: CheckContext) -> Iterator[Finding]:
    if in_scope := {claim.path for claim in _claims(ctx.documents)}:
        for claims in numbers.by_number(_claims(ctx.summaries_of_all())).values():
            # The one that the base has keeps its number.
            first, *others = sorted(
                claims, key=lambda c: (not (ctx.target and ctx.target.has(c.path)), c.path in in_scope)
            )
            for claim in others:
                is_taken = ctx.target and ctx.target.has(first.path) and not ctx.target.has(claim.path)
                message = f"{claim.number} is also the number of {first.path}"
                yield NUMBER_DUPLICATE.at(
                    claim.path, message, _renumbering(ctx, claim), severity="error" if is_taken else ""
                )


@diff_check
def numbers_are_free_in_the_target(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    target = ctx.target
    added = {
        path: s for path, s in ctx.documents.items() if path in change.in_bundle and change.in_bundle[path].old is None
    }
    ours = [claim for claim in _claims(added) if claim.is_own] if target else []
    if target and ours:
        arriving = [
            p
            for p in target.paths()
            if not ctx.tree.has(p) and not any(parent.tree.has(p) for parent in change.parents)
        ]
        pages = (path for path in arriving if ctx.project.paths.bundle_role(path) is Role.CONCEPT)
        theirs = numbers.by_number(
            _claims(
                {path: summarize(path, target.read(path) or b"", ctx.version, ctx.document_checks) for path in pages}
            )
        )
        for claim in ours:
            for other in theirs.get(claim.number, ()):
                message = f"the base has since given {claim.number} to {other.path}"
                yield NUMBER_DUPLICATE.at(claim.path, message, _renumbering(ctx, claim), severity="error")


@diff_check
def citations_are_in_force(ctx: CheckContext, change: Diff) -> Iterator[Finding]:
    if ctx.disabled_rules >= {CITATION_UNKNOWN.name, CITATION_DEPRECATED.name}:
        return
    citing = dict(_citing_files(ctx, change))
    known = numbers.by_number(_claims(ctx.summaries_of_all())) if citing else {}
    in_use = {number.partition("-")[0] for number in known}
    for path, source in citing.items():
        first_places = dict(reversed(list(numbers.find_citations(source))))
        for number, offset in first_places.items():
            prefix, claims = number.partition("-")[0], known.get(number, [])
            kind = kinds.BY_PREFIX[prefix]
            if not claims and prefix in in_use and not _was_its_own(ctx, path, number):
                fix = f"Correct the number; `okf {kind.name} list` shows them."
                yield CITATION_UNKNOWN.at(
                    path, f"there is no {kind.noun} {number}", fix, text.position_at(source, offset)
                )
            elif claims and all(claim.deprecated for claim in claims) and not _may_cite(ctx, path, claims):
                fix = f"Cite what holds now; `okf show {number}` says why it ended."
                yield CITATION_DEPRECATED.at(path, f"{number} is deprecated", fix, text.position_at(source, offset))


def _citing_files(ctx: CheckContext, change: Diff) -> Iterable[tuple[str, str]]:
    """The changed text files that may hold a citation, by their path from the bundle."""
    config = ctx.project.config

    def is_written_by_hand(path: str) -> bool:
        inner = path[len(config.bundle_prefix) :]
        is_ours = config.contract and path.startswith(config.bundle_prefix)
        return not (is_ours and (inner.startswith(layout.IMMUTABLE) or layout.is_view(inner)))

    paths = [path for path, delta in change.in_project.items() if delta.is_file and is_written_by_hand(path)]
    for path, data in zip(paths, change.contents(ctx.project, paths), strict=True):
        if (b"ADR-" in data or b"PF-" in data) and b"\0" not in data and not ctx.is_excluded(path):
            inner = (
                path[len(config.bundle_prefix) :]
                if path.startswith(config.bundle_prefix)
                else ctx.project.paths.as_seen_from_bundle(path)
            )
            yield inner, text.normalize(data.decode(errors="replace"))


def _was_its_own(ctx: CheckContext, path: str, number: str) -> bool:
    summary = ctx.summary_of(path)
    former = (summary.own_keys or {}).get("x-okf-former-ids") if summary else None
    return isinstance(former, list) and number in former


def _may_cite(ctx: CheckContext, path: str, claims: list[NumberUse]) -> bool:
    summary = ctx.summary_of(path)
    replaced = (ctx.summary_of(claim.path) for claim in claims)
    return (
        layout.is_journal(path)
        or path.rpartition("/")[2] in ("index.md", "log.md")
        or any(claim.path == path for claim in claims)
        or bool(summary and summary.deprecated)
        or any(old and old.successor and ctx.destination(old.successor) == path for old in replaced)
    )
