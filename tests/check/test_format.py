"""The format rules: planted defects with their exact places, valid look-alikes, and files as people save them."""

import unicodedata

import pytest
from support import concept

from okf import limits

BLOCK = "```sql\nSELECT 1\n```"


def computation(*fields, body=f"# Computation\n\n{BLOCK}"):
    return concept(*fields, body=body).replace("Note", "Attested Computation")


def check(folder, content, version="0.2", name="a.md"):
    folder.write("index.md", f'---\nokf_version: "{version}"\n---\n')
    folder.write("b.md", concept(body="# Top level\n\n## Ünï & `code`!\n\n## Twice\n\n## Twice\n\n<a name='Old'></a>"))
    folder.write("assets/my file.png", "")
    folder.write(name, content)
    return [(finding["rule"], finding["line"], finding["column"]) for finding in folder.findings()]


@pytest.mark.parametrize(
    ("content", "rule", "line", "column"),
    [
        ("---\ntype: A\n", "frontmatter-invalid", 1, 1),
        ("---\n- a\n---\n", "frontmatter-invalid", 2, 1),
        (concept("a: 1", "b: { x: 1, x: 2 }"), "frontmatter-invalid", 4, 12),
        ("---\ntitle: A\ntype: ' '\n---\n", "type-missing", 3, 1),
        ("---\ntype: [A]\n---\n", "type-missing", 2, 7),
        (concept("tags: [a, [b]]"), "field-invalid", 3, 11),
        (concept("generated: { by: a/1, at: 2026-02-30T00:00:00Z }"), "timestamp-invalid", 3, 27),
        (concept("generated:", "  by: a/1", "  at: 2026-02-03T10:00:00"), "timestamp-invalid", 5, 7),
        (concept("verified:", "  - by: human:a", "    at: 20260203"), "timestamp-invalid", 5, 9),
        (concept("sources: { resource: 'https://a', last_modified: soon }"), "timestamp-invalid", 3, 50),
        (concept("usage_window: { from: 2026-02-02, to: 2026-02-01 }"), "source-invalid", 3, 39),
        (concept("sources:", "- { resource: a b, usage_count: -1 }"), "source-invalid", 4, 33),
        (concept("sources:", "- { id: s, resource: a b }", "- { id: s, resource: c d }"), "source-invalid", 5, 9),
        (concept("sources: https://example.com"), "source-invalid", 3, 10),
        (concept("generated: 2026-01-01"), "generated-invalid", 3, 12),
        (concept("verified:", "  by: human:a"), "verified-invalid", 3, 1),
        (concept("verified: [{ by: Human:a, at: 2026-01-01 }]"), "actor-invalid", 3, 18),
        (concept("sources: [{ resource: a b, author: finance }]"), "actor-invalid", 3, 36),
        (
            concept(
                "generated: { by: a/1, at: 2026-01-02T00:00:00Z }",
                "verified: { by: human:a, at: 2026-01-02T01:00:00+02:00 }",
            ),
            "verification-outdated",
            4,
            30,
        ),
        (concept("status: archived"), "status-unknown", 3, 9),
        (concept("status: deprecated", "superseded_by: a.md"), "superseded-by-invalid", 4, 16),
        (concept("status: deprecated", "superseded_by: assets"), "superseded-by-invalid", 4, 16),
        (concept("status: deprecated", "superseded_by: gone"), "path-broken", 4, 16),
        (concept("resource: /gone"), "path-broken", 3, 11),
        (concept("sources: [{ resource: notes/gone.md }]"), "path-broken", 3, 23),
        (computation(), "computation-invalid", 2, 7),
        (computation("runtime: x", "parameters: [{ name: a, type: b, required: yes }]"), "computation-invalid", 4, 44),
        (computation("runtime: x", "attester: { resource: gone.py }"), "path-broken", 4, 23),
        (computation("runtime: x", "computation: b.md"), "computation-ambiguous", 9, 1),
        (computation("runtime: x", body=f"# Computation\n\nLater.\n\n# Other\n\n{BLOCK}"), "computation-missing", 6, 1),
        (concept(body="Claim.[^s]"), "footnote-unmatched", 5, 7),
        (concept(body="> - é **[x](gone.md)**"), "link-broken", 5, 9),
        (concept(body="one\n   two ![x](gone.png 'title')"), "link-broken", 6, 8),
        (concept(body="| a | b |\n|---|---|\n| [x](b.md) \\| | a \\| [x](gone.md) |"), "link-broken", 7, 23),
        (concept(body="`[x](gone.md)` [x](gone.md)"), "link-broken", 5, 16),
        (concept(body="## See [x](<gone file.md>) ##"), "link-broken", 5, 8),
        (concept(body="[![x](gone.png)](b.md)"), "link-broken", 5, 2),
        (concept(body="[full][r], [r][] and [r]\n\n [r]: gone.md"), "link-broken", 7, 2),
        (concept("sources: {id: s, resource: a b}", body="A[^s]\n\n[^s]: See [x](/gone)"), "link-broken", 8, 11),
        (concept(body="[x](B.md)"), "link-broken", 5, 1),
        (concept(body="[x](b.md#twice-2)"), "anchor-broken", 5, 1),
        (concept(body="[x](#hidden)\n\n```\n# Hidden\n```"), "anchor-broken", 5, 1),
        (concept(body="# Citations\n\n[1] [x](https://a)"), "legacy-field", 5, 1),
    ],
)
def test_a_defect_is_found_at_its_place(folder, content, rule, line, column):
    assert check(folder, content) == [(rule, line, column)]


@pytest.mark.parametrize("version", ["0.2", "0.3"])
@pytest.mark.parametrize(
    "content",
    [
        concept("title: no", "x-a: { on: 12e45678 }", "<<: 1", "owner: [a]", "timestamp: sometimes"),
        concept("title:", "tags: ''", "sources: []", "verified: ~", "status: ''", "stale_after:", "generated:"),
        concept(
            "tags: a, b", "verified: { by: human:a@b.c, at: 2026-01-01T00:00:60z }", "sources: { resource: https://a }"
        ),
        concept(
            "generated: { by: My Tool/1.0, at: '2026-01-01T00:00:00.5-05:00' }",
            "verified: [{ by: team:a, at: 2025-01-01T00:00:00Z }, { by: org:b, at: 2026-01-01T05:00:01Z }]",
        ),
        concept(
            "resource: project.dataset.table",
            "sources: [{ resource: all queries in a.md }, { resource: example.com/a.md }]",
        ),
        concept("status: deprecated", "superseded_by: /b.md", "stale_after: 2000-01-01"),
        concept("runtime: [not a computation]", "description: |", "  text", "  --- inside"),
        concept("title:\tTabbed\ttext\t# comment", "a: &x [1]", "b: *x"),
        concept(body="`[x](no.md)` ``a ` [^n]``\n\n    [x](no.md)\n\n~~~\n# Citations\n[^n] [x](no.md)\n~~~"),
        concept(body="[[b]] \\[x](no.md) m[i][j] [^a-z] [unused]\n\n<!-- [x](no.md) -->\n\n[other]: no.md"),
        concept(body="[a](https://no) <mailto:a@b> [c](//no/x) [d](../outside.md) [e]() [f](#) [g](#top) [h](b.md#L3)"),
        concept(
            body="[a](assets/) [b](/) [c](assets/my%20file.png#x) [d](<assets/my file.png>) [e](./b.md?raw=1) [f](b&#46;md)"
        ),
        concept(
            body="[a](b.md#ünï--code) [b](b.md#%C3%BCn%C3%AF--code) [c](b.md#twice-1) [d](b.md#Old) [e](#setext)\n\nSetext\n---"
        ),
        computation("runtime: x", "parameters: { name: a, type: date }", "executor: { resource: b.md, receipt: id }"),
    ],
)
def test_a_valid_look_alike_raises_no_alarm(folder, content, version):
    assert check(folder, content, version) == []


@pytest.mark.parametrize(
    ("name", "content", "in_0_2", "in_0_3"),
    [
        ("a.md", "# Text\n", "error", "warning"),
        ("README.md", "# Text\n", "warning", "warning"),
        ("log.md", "---\ntitle: Log\n---\n## 2026-01-01\n\n## 2026-01-01\n", None, "error"),
        ("notes/a.md", concept("resource: b.md"), None, "warning"),
        ("a.md", concept("resource: assets/my file.png"), None, "warning"),
        ("a.md", computation("runtime: x", body=f"### Computation\n\n{BLOCK}"), "warning", None),
        ("a.md", computation("runtime: x", body="# Computation\n\n    SELECT 1"), None, "warning"),
        ("log.md", "# Log\n\n<!--\n- todo\n-->\n\n* * *\n\n> ## quoted\n", None, None),
        ("log.md", "# Log\n\n1. Undated\n", "error", "error"),
        ("log.md", "# Log\n\n### May 3, 2026\n", "error", "error"),
        ("a.md", concept("resource: https://a/b c"), None, "warning"),
        ("a.md", concept("title: 'x # okf-ignore-file'", "resource: data/gone.parquet"), "warning", "warning"),
        ("a.md", concept("resource: Node.js", body="<h2>In HTML</h2>\n\n[x](#in-html)"), None, None),
        ("a.md", computation("runtime: x", "computation: assets", body=""), "warning", "warning"),
        (".drafts/a.md", "---\n[", None, None),
    ],
)
def test_the_declared_version_decides(folder, name, content, in_0_2, in_0_3):
    for version, severity in (("0.2", in_0_2), ("0.3", in_0_3)):
        check(folder, content, version, name)
        assert [finding["severity"] for finding in folder.findings()] == ([severity] if severity else [])


def test_the_version_is_compared_as_text(folder):
    folder.write("log.md", "---\na: b\n---\n")
    for written, rules in (("0.2", set()), ("0.20", {"version-unknown", "log-frontmatter", "value-unquoted"})):
        folder.write("index.md", f"---\nokf_version: {written}\n---\n")
        assert folder.rules() == rules


def test_an_index_answers_for_folders_that_have_none(folder):
    for name in ("specs/a.md", "specs/b.md", "linked/c.md", "absent/d.md", "own/e.md"):
        folder.write(name, concept())
    folder.write("own/index.md", "* [E](e.md)\n")
    folder.write("index.md", "* [A](specs/a.md)\n* [Linked](linked/)\n* [Own](own/index.md)\n")
    assert [(f["severity"], f["message"].split()[-1]) for f in folder.findings()] == [
        ("warning", "specs/b.md"),
        ("note", "absent/"),
    ]


CLEAN = concept(
    "title: Café",
    "generated:",
    "  by: a/1",
    "  at: 2026-01-01T00:00:00Z",
    "status: old",
    body="# A\n\n[x](#a) [y](café.md) [z](gone.md)",
)
SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "spaces after the fences": lambda text: text.replace("---\n", "--- \t\n"),
    "quoted time": lambda text: text.replace("2026-01-01T00:00:00Z", "'2026-01-01T00:00:00Z'"),
    "flow style": lambda text: text.replace("generated:\n  by: a/1\n", "generated: {\n  by: a/1,\n").replace(
        "00Z", "00Z }"
    ),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_how_a_file_was_saved_changes_nothing(folder, saved):
    name = unicodedata.normalize("NFD", "café.md")
    assert check(folder, saved(CLEAN), name=name) == [("status-unknown", 7, 9), ("link-broken", 12, 22)]


@pytest.mark.parametrize("saved", list(SAVED.values())[:4], ids=list(SAVED)[:4])
def test_nor_does_it_for_a_projects_own_files(project, saved):
    record = project.publish("--set", "goals:a=Café")
    views = project.views()
    for name in ("okf.toml", record):
        project.write(name, saved(project.read(name)))
    project.okf("sync")
    assert project.views() == views
    assert project.findings() == []
    journal = project.record(project.publish())["journal"]["path"]
    project.write(journal, saved(project.read(journal)))
    project.okf("journal", "note", "More")
    project.publish()
    assert project.findings() == []


def test_a_record_may_be_real_yaml(project):
    path = project.publish("--set", "goals:123=1.10")
    views, stored = project.views(), project.okf("show", path).out
    project.write(path, stored.replace('"', ""))
    project.okf("sync")
    assert project.views() == views


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode("utf-16-be"), "UTF-16"),
        (CLEAN.encode("cp1252"), "legacy encoding"),
        ("\n" + CLEAN, "blank line above"),
        ("# Title\n\n" + CLEAN, "title"),
        (CLEAN.replace("  by", "\tby"), "tab"),
        (CLEAN.replace("type:", "Type:"), "Type"),
        (CLEAN.replace("Café", "Café: the plan"), "colon"),
        (CLEAN.replace("Café", "@Café"), "quoted"),
        (CLEAN.replace("type: ", "type:\u00a0"), "no-break space"),
        (CLEAN.replace("2026-01-01T00:00:00Z", "01/02/2026"), "01/02/2026"),
        (CLEAN.replace("T00:00:00Z", " 09:30"), "no offset"),
    ],
)
def test_a_message_names_the_cause(folder, content, cause):
    folder.write("a.md", content)
    assert any(cause in finding["message"] for finding in folder.findings())


@pytest.mark.parametrize(
    "content",
    [
        concept(body="x" * limits.FILE_BYTES),
        concept("a: " + "x" * limits.FRONTMATTER_CHARACTERS),
        concept("a: " + "[" * 10_000),
        concept("a: [" + "1," * limits.YAML_ITEMS + "]"),
        concept("a0: &a0 [x]", *(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(30))),
        concept("a0: &a0 [x]", *(f"a{n + 1}: &a{n + 1} [*a{n}]" for n in range(60))),
        concept(body=">" * 10_000 + " [x](gone.md)"),
        concept(body="- a\n" * limits.MARKDOWN_LINES),
        concept(body="[" * (limits.MARKDOWN_MARKS + 1)),
    ],
    ids=["file", "frontmatter", "depth", "items", "alias width", "alias depth", "quotes", "lines", "marks"],
)
def test_input_past_a_limit_is_a_finding(folder, content):
    folder.write("a.md", content)
    assert folder.rules() == {"limit-exceeded"}
