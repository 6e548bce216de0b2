"""Whatever a page holds, edits converge and a move can be undone."""

import tempfile
from pathlib import Path

import inputs
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import Folder, concept

from okf.bundle import documents, edits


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
        assert bundle.files() == once
        assert once == before or not refused


@settings(max_examples=60)
@given(inputs.bodies)
def test_moving_there_and_back_changes_nothing_but_the_spelling_of_targets(body):
    def without_targets(data):
        page = documents.read("a.md", data)
        return edits.apply(data, [edits.Splice(*link.span, "") for link in page.outline.links])

    assume("[" in body)
    with tempfile.TemporaryDirectory() as scratch:
        bundle = bundle_of(scratch, concept(body=body))
        before = bundle.files()["a.md"]
        broken = [finding["rule"] for finding in bundle.findings() if finding["path"] == "a.md"]
        if bundle.okf("mv", "a.md", "sub/c.md", status=None).status == 0:
            assert [finding["rule"] for finding in bundle.findings() if finding["path"] == "sub/c.md"] == broken
            bundle.okf("mv", "sub/c.md", "a.md")
        assert without_targets(bundle.files()["a.md"]) == without_targets(before)
