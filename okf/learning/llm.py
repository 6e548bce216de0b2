"""The extractor that asks a model: the prompt, the schema of the answer, retries, and the monthly cap."""

import json
from collections.abc import Iterator, Sequence
from time import sleep
from typing import Any

from okf.errors import OkfError
from okf.learning import llm_backends, settings
from okf.learning.lessons import DECISIONS, Learner, Lesson
from okf.learning.settings import Settings
from okf.learning.transcripts import Exchange
from okf.project import user_config
from okf.util import clock, files, schema, secrets

# Small enough for the context of a small local model.
_CHARACTERS_PER_CALL = 8_000
_MOST_STEPS = 15
_LONGEST_PAUSE = 30


def split_into_calls(exchanges: Sequence[Exchange]) -> Iterator[list[Exchange]]:
    portion: list[Exchange] = []
    for exchange in exchanges:
        if portion and sum(len(e.user) + len(e.assistant) + 50 for e in (*portion, exchange)) > _CHARACTERS_PER_CALL:
            yield portion
            portion = []
        portion.append(exchange)
    yield from [portion] if portion else []


def extract(learner: Learner, chosen: Settings, exchanges: Sequence[Exchange]) -> list[list[Lesson]]:
    """What the model claims for each exchange. None of it is checked against the input yet."""
    ask, shape = llm_backends.select_backend(chosen), answer_schema(learner)
    rows = (
        {"exchange": n, **({"assistant": e.assistant} if learner is DECISIONS and e.assistant else {}), "user": e.user}
        for n, e in enumerate(exchanges, 1)
    )
    prompt = f"{settings.load_prompt(learner)}\n" + "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    # A small model otherwise lists findings until it runs out of tokens, and its answer is then cut off.
    bounded = {**shape, "properties": {"findings": {**shape["properties"]["findings"], "maxItems": len(exchanges)}}}
    attempt = 0
    while True:
        _count_call(chosen)
        try:
            answer = ask(chosen, prompt, bounded)
            for violation in schema.explain(schema.validator_for(shape), answer):
                raise llm_backends.BackendError(f"the answer does not fit the schema: {violation.message}", pause=0)
            return [
                [_finding(e) for e in answer["findings"] if e["exchange"] == n] for n in range(1, len(exchanges) + 1)
            ]
        except llm_backends.BackendError as failure:
            if failure.pause is None or failure.pause > _LONGEST_PAUSE or attempt == chosen.retries:
                fix = (
                    f"The input is kept. Run `okf learn {learner.name}` again, or change [learn] in "
                    f"{user_config.file()}."
                )
                raise OkfError(f"the {chosen.backend} back end failed: {secrets.mask(str(failure))}", fix) from None
            sleep(min(failure.pause * 2**attempt, _LONGEST_PAUSE))
            attempt += 1


def answer_schema(learner: Learner) -> dict[str, Any]:
    """Every property is required and no other allowed, which is what strict structured output asks for."""

    def closed(**properties: object) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    words = {"type": "string"}
    own = (
        {"why": words, "instead": words}
        if learner is DECISIONS
        else {"steps": {"type": "array", "items": words, "maxItems": _MOST_STEPS}}
    )
    kind = {"type": "string", "enum": list(learner.kinds)}
    finding = closed(
        exchange={"type": "integer"},
        quote=words,
        kind=kind,
        title=words,
        what=words,
        **own,
        confidence={"type": "number"},
    )
    return closed(findings={"type": "array", "items": finding})


def calls_this_month() -> int:
    count = files.read_state(user_config.folder() / "calls.json").get(clock.format_utc(clock.now())[:7])
    return count if isinstance(count, int) else 0


def _count_call(chosen: Settings) -> None:
    with files.lock(user_config.folder() / "calls.lock"):
        if (made := calls_this_month()) >= chosen.monthly_calls:
            fix = (
                f"The input is kept. Raise monthly_calls under [learn] in {user_config.file()}, or use "
                "the rules back end."
            )
            raise OkfError(f"this month's {chosen.monthly_calls:,} model calls are used up", fix)
        files.write(user_config.folder() / "calls.json", files.to_json({clock.format_utc(clock.now())[:7]: made + 1}))


def _finding(entry: dict[str, Any]) -> Lesson:
    def clean(words: str) -> str:
        return secrets.mask(words.encode(errors="replace").decode())[:2000]

    texts = {key: clean(entry.get(key, "")) for key in ("kind", "title", "quote", "what", "why", "instead")}
    return Lesson(confidence=entry["confidence"], steps=[clean(step) for step in entry.get("steps", ())], **texts)
