"""Find lessons by asking a language model: build the prompt and schema, retry failures, and cap monthly calls."""

import json
from collections.abc import Iterator, Sequence
from time import sleep
from typing import Any

from okf.errors import OkfError
from okf.learning.lessons import DECISIONS, Learner, Lesson
from okf.learning.llm_backends import BackendError, Schema, select_backend
from okf.learning.settings import Settings, load_prompt
from okf.learning.transcripts import Exchange
from okf.project import user_config
from okf.util import clock, files, schema, secrets

# Small enough for the context of a small local model.
_CHARACTERS_PER_CALL = 8_000
# For the JSON around each exchange in the prompt.
_CHARACTERS_PER_ROW = 50
_MOST_STEPS = 15
_LONGEST_TEXT = 2000
_LONGEST_PAUSE_SECONDS = 30


def split_into_calls(exchanges: Sequence[Exchange]) -> Iterator[list[Exchange]]:
    """Group exchanges, in order, into portions that each fit one call."""
    portion: list[Exchange] = []
    portion_size = 0
    for exchange in exchanges:
        size = len(exchange.user) + len(exchange.assistant) + _CHARACTERS_PER_ROW
        if portion and portion_size + size > _CHARACTERS_PER_CALL:
            yield portion
            portion = []
            portion_size = 0
        portion.append(exchange)
        portion_size += size
    if portion:
        yield portion


def extract(learner: Learner, settings: Settings, exchanges: Sequence[Exchange]) -> list[list[Lesson]]:
    """Return the lessons that the model claims for each exchange. They are not checked against the input yet."""
    findings = _ask_with_retries(learner, settings, exchanges)["findings"]
    return [
        [_to_lesson(finding) for finding in findings if finding["exchange"] == number]
        for number in range(1, len(exchanges) + 1)
    ]


def answer_schema(learner: Learner) -> Schema:
    """Return the JSON Schema for the model's answer."""
    string = {"type": "string"}
    details: Schema
    if learner is DECISIONS:
        details = {"why": string, "instead": string}
    else:
        details = {"steps": {"type": "array", "items": string, "maxItems": _MOST_STEPS}}
    finding = _strict_object(
        exchange={"type": "integer"},
        quote=string,
        kind={"type": "string", "enum": list(learner.kinds)},
        title=string,
        what=string,
        **details,
        confidence={"type": "number"},
    )
    return _strict_object(findings={"type": "array", "items": finding})


def calls_this_month() -> int:
    """Count this month's model calls, over all of the user's projects."""
    count = files.read_state(user_config.folder() / "calls.json").get(_this_month())
    return count if isinstance(count, int) else 0


def _strict_object(**properties: object) -> Schema:
    """Require every property and allow no other, as strict structured output demands."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _build_prompt(learner: Learner, exchanges: Sequence[Exchange]) -> str:
    """Return the learner's instructions, followed by a line of JSON for each exchange."""
    lines = [load_prompt(learner)]
    for number, exchange in enumerate(exchanges, 1):
        row: dict[str, object] = {"exchange": number}
        if learner is DECISIONS and exchange.assistant:
            row["assistant"] = exchange.assistant
        row["user"] = exchange.user
        lines.append(json.dumps(row, ensure_ascii=False))
    return "\n".join(lines) + "\n"


def _ask_with_retries(learner: Learner, settings: Settings, exchanges: Sequence[Exchange]) -> Any:
    """Return an answer that fits the schema, pausing for longer after each failure that may pass."""
    ask = select_backend(settings)
    prompt = _build_prompt(learner, exchanges)
    bounded_schema = answer_schema(learner)
    # A small model otherwise lists findings until it runs out of tokens, and its answer is then cut off.
    bounded_schema["properties"]["findings"]["maxItems"] = len(exchanges)
    attempt = 0
    while True:
        _count_call(settings)
        try:
            answer = ask(settings, prompt, bounded_schema)
            if violations := schema.explain(schema.validator_for(answer_schema(learner)), answer):
                raise BackendError(f"the answer does not fit the schema: {violations[0].message}", pause=0)
            return answer
        except BackendError as failure:
            if failure.pause is None or failure.pause > _LONGEST_PAUSE_SECONDS or attempt == settings.retries:
                fix = (
                    f"The input is kept. Run `okf learn {learner.name}` again, or change [learn] in "
                    f"{user_config.file()}."
                )
                raise OkfError(f"the {settings.backend} back end failed: {secrets.mask(str(failure))}", fix) from None
            sleep(min(failure.pause * 2**attempt, _LONGEST_PAUSE_SECONDS))
            attempt += 1


def _count_call(settings: Settings) -> None:
    """Add one call to this month's count, or refuse if the cap is reached."""
    with files.lock(user_config.folder() / "calls.lock"):
        calls = calls_this_month()
        if calls >= settings.monthly_calls:
            fix = (
                f"The input is kept. Raise monthly_calls under [learn] in {user_config.file()}, or use "
                "the rules back end."
            )
            raise OkfError(f"this month's {settings.monthly_calls:,} model calls are used up", fix)
        files.write(user_config.folder() / "calls.json", files.to_json({_this_month(): calls + 1}))


def _this_month() -> str:
    return clock.format_utc(clock.now())[: len("2020-01")]


def _to_lesson(finding: dict[str, Any]) -> Lesson:
    def clean(words: str) -> str:
        return secrets.mask(words.encode(errors="replace").decode())[:_LONGEST_TEXT]

    texts = {key: clean(finding.get(key, "")) for key in ("kind", "title", "quote", "what", "why", "instead")}
    return Lesson(confidence=finding["confidence"], steps=[clean(step) for step in finding.get("steps", ())], **texts)
