"""What a team asks of its own bundle: schemas for concept types, and ignore comments that make sense."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from okf.bundle import data_files, frontmatter
from okf.bundle.documents import Document
from okf.check import ignores, registry
from okf.check.context import CheckContext
from okf.check.findings import Finding, Rule
from okf.check.registry import bundle_check, document_check
from okf.check.rules._examples import note
from okf.errors import START, OkfError, ParseError
from okf.util import schema, text

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_SET_UP = {
    "okf.toml": 'bundle = "."\ncontract.enabled = false\n\n[types]\nRunbook = "runbook.schema.json"\n',
    "runbook.schema.json": '{"required": ["x-owner"]}\n',
}

SCHEMA_VIOLATION = Rule(
    "schema-violation",
    "error",
    "okf",
    "A concept passes the JSON Schema that `[types]` in `okf.toml` gives for its type.",
    "OKF leaves types open, and a team can close its own. Dates are text, and no `$ref` is ever fetched.",
    bad={**_SET_UP, **note(type="Runbook")},
    good={**_SET_UP, **note("x-owner: payments", type="Runbook")},
)
IGNORE_INVALID = Rule(
    "ignore-invalid",
    "warning",
    "okf",
    "An ignore comment names format rules that exist.",
    "Otherwise it silences nothing. The contract's rules cannot be ignored.",
    bad=note(body="<!-- okf-ignore broken-link -->\nSee the plan."),
    good=note(body="<!-- okf-ignore link-broken -- not written yet -->\nSee [the plan](plan.md)."),
)


@bundle_check
def concepts_pass_their_schemas(ctx: CheckContext) -> Iterator[Finding]:
    for path, summary in ctx.documents.items() if ctx.schemas else ():
        if summary.type in ctx.schemas:
            from referencing.exceptions import Unresolvable

            name = ctx.project.config.types[summary.type]
            fields = frontmatter.read(text.decode(ctx.tree.read(path) or b""))
            try:
                violations = schema.explain(_validator(name, ctx.schemas[summary.type]), fields.data) if fields else []
            except (Unresolvable, RecursionError) as error:
                cause = "never ends" if isinstance(error, RecursionError) else "okf cannot follow"
                raise OkfError(
                    f"{name} has a $ref that {cause}",
                    "Refer only to definitions inside the schema: nothing is ever fetched.",
                ) from None
            for violation in violations:
                position = (
                    fields.position(violation.keys, of_key=violation.keyword == "additionalProperties")
                    if fields
                    else START
                )
                yield SCHEMA_VIOLATION.at(path, violation.message, f"Make the frontmatter agree with {name}.", position)


@cache
def _validator(name: str, data: bytes) -> "Validator":
    from jsonschema import SchemaError

    try:
        document = data_files.read(data, typed_keys=None)
        if not isinstance(document, dict):
            raise ParseError("a schema is a mapping", "Correct it.")
        validator = schema.validator_for(document)
        validator.check_schema(document)
    except ParseError as error:
        raise OkfError(error.describe(name), error.fix) from None
    except SchemaError as error:
        raise OkfError(
            f"{name} is not a valid JSON Schema: {text.one_line(error.message, 200)}", "Correct it."
        ) from None
    return validator


@document_check
def ignore_comments_name_rules(document: Document) -> Iterator[Finding]:
    for comment in ignores.find(document):
        for name in comment.rules:
            rule = registry.load_rules().get(name)
            if rule is None or rule.is_contract:
                what = (
                    f"no rule{schema.did_you_mean(name, list(registry.load_rules()))}"
                    if rule is None
                    else "a contract rule, which cannot be ignored"
                )
                fix = "Name a format rule from `okf rules`. A reason goes after two hyphens."
                yield IGNORE_INVALID.at(document.path, f"{text.one_line(name, 60)} is {what}", fix, comment.position)
