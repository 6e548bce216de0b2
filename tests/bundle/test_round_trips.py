"""What is written is read back, and an edit to a file preserves everything else."""

import difflib

import inputs
from hypothesis import given, settings
from hypothesis import strategies as st
from support import load_yaml

from okf.bundle import edits, frontmatter
from okf.bundle.markdown.outline import parse_markdown
from okf.bundle.yaml import reader, writer
from okf.errors import ParseError
from okf.util import text


@given(st.text())
def test_any_text_is_read_back_from_a_view_unchanged(value):
    written = writer.dump({"a": [{"b": value}]}) + f"c: {writer.flow([value])}\n"
    assert load_yaml(written) == reader.parse_yaml(written).data == {"a": [{"b": value}], "c": [value]}


@settings(max_examples=300)
@given(inputs.bodies.map(text.normalize))
def test_a_links_position_and_span_are_where_it_is_written(body):
    for link in parse_markdown(body).links:
        assert body.split("\n")[link.position.line - 1][link.position.column - 1] in "[!"
        if not set(body[slice(*link.span)]) & set("\\&\0"):
            assert body[slice(*link.span)] == link.target


@settings(max_examples=200)
@given(inputs.frontmatters, inputs.bodies, st.sampled_from([("status",), ("generated", "at")]), st.booleans())
def test_setting_a_field_changes_one_stretch_and_no_other_value(fields, body, keys, crlf):
    before = f"---\n# kept\n{fields}---\n".replace("\n", "\r\n" if crlf else "\n") + body
    try:
        old = frontmatter.read(text.normalize(before)).data
        after = edits.set_field(before.encode(), keys, "new").decode()
    except ParseError:
        return
    new = frontmatter.read(text.normalize(after))
    assert new.get(*keys) == "new"
    assert after.endswith(body)
    assert "# kept" in after
    assert repr({**new.data, keys[0]: 0}) == repr({**old, keys[0]: 0})
    opcodes = difflib.SequenceMatcher(None, before.splitlines(True), after.splitlines(True)).get_opcodes()
    assert sum(kind != "equal" for kind, *_ in opcodes) == 1
