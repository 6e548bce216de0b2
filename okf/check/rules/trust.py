"""Who wrote and confirmed a concept, and whether that still holds."""

from collections.abc import Iterator

from okf.bundle import edits
from okf.bundle.documents import Document, is_absent
from okf.bundle.spec import _SCHEMES, is_actor
from okf.check.context import CheckContext
from okf.check.findings import Finding, Rule
from okf.check.registry import bundle_check, document_check
from okf.check.rules._examples import declaring, note
from okf.check.rules.fields import SUCCESSOR_INVALID
from okf.check.rules.timestamps import instant
from okf.util import clock
from okf.util.schema import KeyPath, dotted_path
from okf.util.text import one_line

_GENERATED = "generated: { by: writer/1.4, at: 2026-05-03T09:00:00Z }"

ACTOR_INVALID = Rule(
    "actor-invalid",
    "warning",
    "§7",
    "An actor is `producer/version` or `scheme:id`.",
    "Trust depends on the form: only `human:` makes a concept human-reviewed.",
    bad=note("generated: { by: the nightly job }"),
    good=note("generated: { by: process:nightly }"),
)
VERIFICATION_OUTDATED = Rule(
    "verification-outdated",
    "warning",
    "§5.3",
    "A concept that was verified has a verification as recent as its content.",
    "Nobody has confirmed the text as it is now. OKF 0.3 counts it as unverified; in 0.2 this is a note.",
    bad={**declaring("0.3"), **note(_GENERATED, "verified: { by: process:nightly, at: 2026-05-01T09:00:00Z }")},
    good={**declaring("0.3"), **note(_GENERATED, "verified: { by: process:nightly, at: 2026-05-04T09:00:00Z }")},
)
CONCEPT_STALE = Rule(
    "concept-stale",
    "warning",
    "§5.5",
    "A concept is not past its `stale_after`.",
    "Its writer asked for it to be checked again by then. A deprecated concept needs no check.",
    bad=note("stale_after: 2020-01-01"),
    good=note("stale_after: 2126-01-01"),
)


@document_check
def actors_follow_the_convention(document: Document) -> Iterator[Finding]:
    fields = document.fields
    places: list[tuple[KeyPath, object, str]] = [(("generated",), fields.data.get("generated"), "by")]
    places += [(keys, event, "by") for keys, event in document.entries("verified")]
    places += [(keys, source, "author") for keys, source in document.entries("sources")]
    for holder_keys, holder, key in places if document.is_concept else ():
        value = holder.get(key) if isinstance(holder, dict) else None
        if value is not None and not is_actor(value) and not is_absent(value):
            keys = (*holder_keys, key)
            scheme, _, name = value.partition(":") if isinstance(value, str) else ("", "", "")
            meant = f"{scheme.lower()}:{name.strip()}" if scheme.lower() in _SCHEMES and name.strip() else None
            fix = f"Write {one_line(meant, 80)}." if meant else "Write human:ID, team:ID, process:ID or TOOL/VERSION."
            message = f"{dotted_path(keys)} is {one_line(str(value), 60)}, which is not an actor"
            yield ACTOR_INVALID.at(
                document.path,
                message,
                fix,
                fields.position(keys),
                edit=edits.replace_scalar(fields, keys, meant) if meant else [],
            )


@document_check
def verification_is_current(document: Document) -> Iterator[Finding]:
    events = [keys for keys, _ in document.entries("verified") if document.fields.get(*keys, "by")]
    if not events or not document.is_concept:
        return
    changed = instant(document, ("generated", "at"))
    times = [(moment, keys) for keys in events if (moment := instant(document, (*keys, "at")))]
    if changed and times and (latest := max(times, key=lambda time: time[0]))[0] < changed:
        message = (
            f"the latest verification, {clock.format_utc(latest[0])}, "
            f"is older than the content, {clock.format_utc(changed)}"
        )
        fix = "Check the concept again, then run `okf verify CONCEPT`."
        severity = "warning" if document.version >= "0.3" else "note"
        yield VERIFICATION_OUTDATED.at(
            document.path, message, fix, document.fields.position((*latest[1], "at")), severity=severity
        )


@bundle_check
def concepts_are_fresh(ctx: CheckContext) -> Iterator[Finding]:
    now = clock.format_utc(clock.now())
    for path, summary in ctx.documents.items():
        if summary.stale_after and now >= summary.stale_after and not summary.deprecated:
            fix = "Check it, then run `okf verify CONCEPT --stale-after DATE`; or deprecate it."
            yield CONCEPT_STALE.at(
                path, f"this concept has been stale since {summary.stale_after}", fix, summary.stale_position
            )


@bundle_check
def successors_lead_on(ctx: CheckContext) -> Iterator[Finding]:
    def following(path: str) -> str | None:
        summary = ctx.summary_of(path)
        return ctx.destination(summary.successor) if summary and summary.successor else None

    # Each concept is walked once, so that a long chain costs no more than its length.
    in_circle: dict[str, bool] = {}
    for path, summary in ctx.documents.items():
        if summary.successor is None:
            continue
        trail: list[str] = []
        step: str | None = path
        while step and step not in in_circle:
            in_circle[step] = False
            trail.append(step)
            step = following(step)
        in_circle |= dict.fromkeys(trail[trail.index(step) :] if step in trail else (), True)
        target, position = following(path), summary.successor.position
        if not summary.deprecated:
            yield SUCCESSOR_INVALID.at(
                path,
                "superseded_by means nothing unless status is deprecated",
                "Set `status: deprecated`, or remove it.",
                position,
            )
        elif in_circle[path]:
            yield SUCCESSOR_INVALID.at(
                path, "following superseded_by leads back to this concept", "Point it at what is current.", position
            )
        elif target and not target.startswith("..") and _is_no_concept(ctx, target):
            yield SUCCESSOR_INVALID.at(
                path,
                f"{one_line(target, 200)} is not a concept",
                "Point it at the concept that replaces this one.",
                position,
            )


def _is_no_concept(ctx: CheckContext, path: str) -> bool:
    summary = ctx.summary_of(path)
    return not path.endswith(".md") or (summary is not None and summary.anchors is not None and not summary.type)
