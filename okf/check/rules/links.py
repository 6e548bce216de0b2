"""Links and path fields that lead nowhere."""

from collections.abc import Iterator

from okf.bundle import links
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.check.context import CheckContext
from okf.check.findings import Finding, Rule
from okf.check.registry import bundle_check, document_check
from okf.check.rules._examples import concept, declaring, note
from okf.check.summaries import NOT_A_LINK, Reference
from okf.util.regex import lazy_compile
from okf.util.schema import did_you_mean, dotted_path
from okf.util.text import one_line

_SPACED = {"retry policy.md": concept()}

LINK_BROKEN = Rule(
    "link-broken",
    "warning",
    "§6, §6.1",
    "A link leads to a file or folder that exists.",
    "OKF allows a link to knowledge that nobody has written yet, but most broken links come from a move or a slip. "
    "URLs are never fetched, and a target outside the repository is not checked.",
    bad={**note(body="See the [retry policy](Retry.md)."), "retry.md": concept()},
    good={**note(body="See the [retry policy](retry.md)."), "retry.md": concept()},
)
ANCHOR_BROKEN = Rule(
    "anchor-broken",
    "warning",
    "§6.1",
    "What follows `#` in a link is a heading of that file, as GitHub spells it, or an HTML `id`.",
    "The reader lands at the top of the file instead.",
    bad=note(body="See [below](#retries).\n\n# Retries & back-off"),
    good=note(body="See [below](#retries--back-off).\n\n# Retries & back-off"),
)
PATH_BROKEN = Rule(
    "path-broken",
    "warning",
    "§6.2",
    "A path field leads to a file that exists.",
    "It starts at the file's folder, or with `/` at the bundle's root; OKF 0.2 also tries the root. A `resource` that "
    "does not look like a file's name is taken for a description.",
    bad={**declaring("0.3"), "notes/retry.md": concept("resource: retry.sql"), "retry.sql": "SELECT 1\n"},
    good={**declaring("0.3"), "notes/retry.md": concept("resource: /retry.sql"), "retry.sql": "SELECT 1\n"},
)
TARGET_UNENCODED = Rule(
    "target-unencoded",
    "warning",
    "§6",
    "A space in a link's target, and in OKF 0.3 in a path field, is written `%20`.",
    "With a bare space Markdown sees no link; that is reported if the file exists. Angle brackets are fine.",
    bad={**note(body="See the [policy](retry policy.md)."), **_SPACED},
    good={**note(body="See the [policy](retry%20policy.md)."), **_SPACED},
)

# The top of a page, a line of its source, and a footnote.
_ALWAYS_THERE = lazy_compile(r"top|l[0-9]+(?:c[0-9]+)?(?:-l[0-9]+(?:c[0-9]+)?)?|fn(?:ref)?[-:].*|:~:.*")


@bundle_check
def references_lead_somewhere(ctx: CheckContext) -> Iterator[Finding]:
    for path, summary in ctx.documents.items():
        for reference in summary.references:
            destination = ctx.destination(reference)
            if destination is None:
                if reference.must_exist:
                    yield _broken(ctx, path, reference)
            elif (
                reference.field
                and " " in reference.written
                and (ctx.version >= "0.3" or reference.field == NOT_A_LINK)
                and not destination.startswith("..")
            ):
                edit = _replacing(reference, reference.written.replace(" ", "%20"))
                yield TARGET_UNENCODED.at(
                    path, f"{reference.field} has a space in it", "Write it as %20.", reference.position, edit=edit
                )
            elif (
                reference.field == "computation"
                and not destination.startswith("..")
                and ctx.tree.paths(f"{destination}/")
            ):
                yield PATH_BROKEN.at(
                    path, "computation is a folder", "Name the file that holds it.", reference.position
                )
            elif reference.fragment:
                yield from _broken_anchor(ctx, path, reference, destination)


def _broken(ctx: CheckContext, path: str, reference: Reference) -> Finding:
    shown = one_line(reference.written, 200)
    rule, message = (PATH_BROKEN, f"{reference.field} is {shown}, which") if reference.field else (LINK_BROKEN, shown)
    meant = _meant(ctx, path, reference)
    fix = f"Write {one_line(meant, 200)}." if meant else "Correct the target, or write what it promises."
    return rule.at(
        path, f"{message} does not exist", fix, reference.position, edit=_replacing(reference, meant) if meant else []
    )


def _meant(ctx: CheckContext, path: str, reference: Reference) -> str | None:
    """The target, if it is wrong only in its case, its backslashes, or in lacking the `/` of a path from the root."""
    written = reference.written.replace("\\", "/")
    spellings = [written, f"/{written}"] if reference.from_root else [written]
    for spelling in spellings:
        destination = links.resolve(path, spelling)
        names = ctx.by_folded_name.get(destination.path.casefold(), []) if destination else []
        if len(names) == 1:
            return links.retarget(spelling, path, names[0])
    return None


def _broken_anchor(ctx: CheckContext, path: str, reference: Reference, destination: str) -> Iterator[Finding]:
    target, fragment = ctx.summary_of(destination), reference.fragment.lower().removeprefix("user-content-")
    # What `okf mv` leaves behind has none of the headings that journals link to.
    if (
        target
        and target.anchors is not None
        and not target.successor
        and fragment not in ctx.anchors_of(destination)
        and not _ALWAYS_THERE.fullmatch(fragment)
    ):
        where = "this file" if ctx.stored_as(destination) == path else one_line(destination, 200)
        similar = did_you_mean(fragment, list(target.anchors)) if len(target.anchors) < 100 else ""
        message = f"{where} has no heading #{one_line(reference.fragment, 100)}"
        yield ANCHOR_BROKEN.at(path, message, f"Name a heading that it has{similar}.", reference.position)


def _replacing(reference: Reference, target: str) -> list[Splice]:
    return [Splice(*reference.span, target)] if reference.span else []


@document_check
def urls_are_encoded(document: Document) -> Iterator[Finding]:
    fields = document.fields
    places = (
        [("resource",), *((*keys, "resource") for keys, _ in document.entries("sources"))]
        if document.version >= "0.3"
        else []
    )
    for keys in places if document.is_concept else ():
        value = fields.get(*keys)
        if isinstance(value, str) and value.startswith(("https://", "http://")) and " " in value.strip():
            fix = "Write it as %20, or move the words after the URL into title."
            yield TARGET_UNENCODED.at(
                document.path, f"{dotted_path(keys)} has a space in it", fix, fields.position(keys)
            )
