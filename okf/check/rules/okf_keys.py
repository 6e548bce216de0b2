"""okf's own frontmatter keys, and what they put into every briefing."""

from collections.abc import Iterator

from okf.bundle import documents, frontmatter, links
from okf.bundle.documents import Document
from okf.check.context import CheckContext
from okf.check.findings import Finding, Rule
from okf.check.registry import bundle_check, document_check
from okf.check.rules._examples import note
from okf.concepts import keys as concepts_keys
from okf.concepts.keys import PREFIX, own_keys, read_keys
from okf.util import globs, schema, text, tokens

_SMALL_BUDGET = {"okf.toml": 'bundle = "."\ncontract.enabled = false\ncontext.always_budget = 5\n'}
_LONG_TEXT = "Every request carries a token, and every token expires within the hour."

OKF_KEY_INVALID = Rule(
    "okf-key-invalid",
    "warning",
    "okf",
    "The keys that begin `x-okf-` have values that okf understands.",
    "okf reads any other value as absent, so the concept is not loaded, ranked or watched as its writer meant.",
    bad=note("x-okf-load: allways"),
    good=note("x-okf-load: always"),
)
ALWAYS_OVER_BUDGET = Rule(
    "always-over-budget",
    "warning",
    "okf",
    "The always-loaded concepts together stay within `context.always_budget`.",
    "Every task pays for that text, and what does not fit into a briefing is only linked.",
    bad={**_SMALL_BUDGET, **note("x-okf-load: always", body=_LONG_TEXT)},
    good={**_SMALL_BUDGET, **note(body=_LONG_TEXT)},
)


@document_check
def own_keys_are_understood(document: Document) -> Iterator[Finding]:
    ours = own_keys(document.fields.data) if PREFIX in document.text else {}
    ours = {key: value for key, value in ours.items() if not documents.is_absent(value)}
    if not ours:
        return
    problems = [(violation.keys, violation.message) for violation in schema.violations("extensions", ours)]
    known = list(schema.load("extensions")["properties"])
    # A later okf may have keys that this one does not, so only a near miss is reported.
    problems += [
        ((key,), f"unknown key {key}{hint}") for key in ours.keys() - known if (hint := _near_miss(key, known))
    ]
    problems += [
        (keys, f"{text.one_line(pattern, 100)} is not a path pattern")
        for keys, pattern in document.entries("x-okf-watches")
        if isinstance(pattern, str) and not globs.is_valid(pattern)
    ]
    for keys, message in problems:
        yield OKF_KEY_INVALID.at(document.path, message, "Correct or remove it.", document.fields.position(keys))


def _near_miss(key: str, known: list[str]) -> str:
    hint = schema.did_you_mean(key.removeprefix(PREFIX), [name.removeprefix(PREFIX) for name in known])
    return hint and schema.did_you_mean(key, known)


@bundle_check
def always_loaded_text_fits(ctx: CheckContext) -> Iterator[Finding]:
    config = ctx.project.config

    def loads_always(path: str) -> bool:
        summary = ctx.summary_of(path)
        if summary is None or summary.anchors is None or not (summary.own_keys or config.always):
            return False
        asks = read_keys(summary.own_keys or {}).always
        is_replaced = summary.deprecated and summary.successor
        return (
            concepts_keys.loads_always(config, config.bundle_prefix + path, asks)
            and not is_replaced
            and path.rpartition("/")[2] not in links.RESERVED_NAMES
        )

    candidates = (path for path, summary in ctx.documents.items() if summary.own_keys or config.always)
    if in_scope := list(filter(loads_always, candidates)):
        ctx.summaries_of_all()
        bodies = {
            path: frontmatter.body(text.decode(ctx.tree.read(path) or b"")) for path in filter(loads_always, ctx.pages)
        }
        sizes = {path: tokens.estimate(body.strip()) for path, body in bodies.items()}
        if (total := sum(sizes.values())) > config.always_budget:
            largest = max(sorted(in_scope), key=sizes.__getitem__)
            message = (
                f"always-loaded text is about {total:,} tokens, over its budget of {config.always_budget:,}; "
                f"this concept has {sizes[largest]:,}"
            )
            fix = "Shorten it, let a concept load on demand, or raise context.always_budget in okf.toml."
            yield ALWAYS_OVER_BUDGET.at(largest, message, fix)
