"""The native schema checker agrees with the reference one."""

from support import needs_native

from okf.util import schema


@needs_native
def test_the_schema_checkers_agree(project):
    valid = project.record(project.publish("--set", "goals:a=A"))

    def mutations(value):
        yield from (None, True, 1, 3.0, -1, "", "a\n", [], {}, f"{value}\n")
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            for changed in mutations(value[key]):
                yield {**value, key: changed} if isinstance(value, dict) else [*value[:key], changed, *value[key + 1 :]]
            if isinstance(value, dict):
                yield {name: item for name, item in value.items() if name != key}

    reference = schema.validator_for(schema.load("record"))
    verdicts = [(not schema.violations("record", data), reference.is_valid(data)) for data in mutations(valid)]
    assert set(verdicts) == {(True, True), (False, False)}
