"""No input causes a traceback, and edits preserve everything else."""

import difflib
import tempfile
from pathlib import Path

import inputs
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import Folder, concept, load_yaml

from okf.bundle import documents, edits, frontmatter
from okf.bundle.markdown import parser
from okf.bundle.yaml import reader, writer
from okf.errors import ParseError
from okf.util import text


@settings(max_examples=300)
@given(
    inputs.pages.map(str.encode) | st.binary(max_size=40),
    st.sampled_from(inputs.PATHS),
    st.sampled_from(documents.KNOWN_VERSIONS),
)
def test_no_input_causes_a_traceback(data, path, version):
    inputs.exercise(data, path, version)


@given(st.text())
def test_any_text_is_read_back_from_a_view_unchanged(value):
    written = writer.dump({"a": [{"b": value}]}) + f"c: {writer.flow([value])}\n"
    assert load_yaml(written) == reader.parse_yaml(written).data == {"a": [{"b": value}], "c": [value]}


@settings(max_examples=300)
@given(inputs.bodies.map(text.normalize))
def test_a_links_position_and_span_are_where_it_is_written(body):
    for link in parser.parse_markdown(body).links:
        assert body.split("\n")[link.position.line - 1][link.position.column - 1] in "[!"
        if link.span and not set(body[slice(*link.span)]) & set("\\&\0"):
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
    assert new.get(*keys) == "new" and after.endswith(body) and "# kept" in after
    assert repr({**new.data, keys[0]: 0}) == repr({**old, keys[0]: 0})
    opcodes = difflib.SequenceMatcher(None, before.splitlines(True), after.splitlines(True)).get_opcodes()
    assert sum(kind != "equal" for kind, *_ in opcodes) == 1


def bundle_of(scratch, page):
    bundle = Folder(Path(scratch))
    for name, content in (
        ("a.md", page),
        ("b.md", concept(body="# X")),
        ("log.md", page),
        ("index.md", "* [B](b.md)\n"),
    ):
        bundle.write(name, content)
    return bundle


@settings(max_examples=60)
@given(inputs.pages, st.sampled_from([("validate", "--fix"), ("index",), ("migrate", "--okf-version", "0.3")]))
def test_edits_converge_in_one_run_or_change_nothing(page, command):
    with tempfile.TemporaryDirectory() as scratch:
        bundle = bundle_of(scratch, page)
        before = bundle.files()
        refused = "okf: error" in bundle.okf(*command, status=None).err
        once = bundle.files()
        bundle.okf(*command, status=None)
        assert bundle.files() == once and (once == before or not refused)


@settings(max_examples=60)
@given(inputs.bodies)
def test_moving_there_and_back_changes_nothing_but_the_spelling_of_targets(body):
    def without_targets(data):
        page = documents.read("a.md", data)
        return edits.apply(data, [edits.Splice(*link.span, "") for link in page.outline.links if link.span])

    assume("[" in body)
    with tempfile.TemporaryDirectory() as scratch:
        bundle = bundle_of(scratch, concept(body=body))
        before = bundle.files()["a.md"]
        broken = [finding["rule"] for finding in bundle.findings() if finding["path"] == "a.md"]
        if bundle.okf("mv", "a.md", "sub/c.md", status=None).status == 0:
            assert [finding["rule"] for finding in bundle.findings() if finding["path"] == "sub/c.md"] == broken
            bundle.okf("mv", "sub/c.md", "a.md")
        assert without_targets(bundle.files()["a.md"]) == without_targets(before)
