"""--fix, mv, index, verify and migrate --okf-version change only what they must, and converge in one run."""

import pytest
from support import concept, load_yaml

NOON = {"OKF_NOW": "2031-05-04T12:00:00Z"}
EVENT = 'by: human:a\n{0}at: "2031-05-04T12:00:00Z"'


def windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def edits(folder, command, files, **options):
    """`files` maps each name to its text, or to its text before and after. Runs as saved on Unix and on Windows."""
    for name, saved in (("unix", str), ("windows", windows)):
        bundle = folder.below(name)
        pairs = {path: content if isinstance(content, tuple) else (content, content) for path, content in files.items()}
        for path, (before, _) in pairs.items():
            if before is not None:
                bundle.write(path, saved(before))
        original = bundle.files()
        assert "okf: error" not in bundle.okf(*command, "--dry-run", **{**options, "status": None}).err
        assert bundle.files() == original
        bundle.okf(*command, **options)
        is_new = {path for path, (before, _) in pairs.items() if before is None and command[0] != "mv"}
        expected = {
            path: after if path in is_new else saved(after) for path, (_, after) in pairs.items() if after is not None
        }
        assert {path: data.decode() for path, data in bundle.files().items()} == expected
        if command[0] != "mv":
            assert bundle.okf(*command, **options).said.count("wrote") == 0
    return bundle


def test_fix(folder):
    before = "\n---\n# mine\nType: 'Note'\nstatus: \"Draft\"  # why\nstaleAfter: 3 May 2126\nsources: {id: s, resource: 'B.md', title: T}\n---\n[a](B.md#x 'T') [b](sub\\c.md) [d](my file.md)[^s] `[a](B.md)`"
    after = "---\n# mine\ntype: 'Note'\nstatus: \"draft\"  # why\nstale_after: \"2126-05-03\"\nsources: {id: s, resource: 'b.md', title: T}\n---\n[a](b.md#x 'T') [b](sub/c.md) [d](my%20file.md)[^s] `[a](B.md)`\n\n[^s]: T\n"
    log = (
        "# Log\n\n### 2026/1/2\n\n* One\n\n\n## 2026-03-04\n* Two",
        "# Log\n\n## 2026-03-04\n* Two\n\n\n## 2026-01-02\n\n* One",
    )
    others = {"b.md": concept(body="# X"), "sub/c.md": concept(), "my file.md": concept()}
    assert edits(folder, ("validate", "--fix"), {"a.md": (before, after), "log.md": log, **others}).findings() == []


def test_fix_guesses_at_nothing_and_respects_ignores(folder):
    unsure = concept(
        "stale_after: 01/02/2126", "generated: { by: a/1, at: 2026-01-01 10:00 }", "status: Draft  # okf-ignore"
    )
    edits(folder, ("validate", "--fix"), {"a.md": unsure, "b.md": concept("a: &s Draft", "status: *s")})
    folder.write("broken/a.md", concept("status: Draft", "a: b: c"))
    folder.okf("validate", "broken", "--fix", status=1)
    assert "Draft" in folder.read("broken/a.md")


def test_no_edit_touches_what_was_published(project):
    project.write("knowledge/old.md", concept("title: Old", body="# Part"))
    project.append(
        project.okf("journal", "new", "x").out.strip(), "[a](/OLD.md) [b](../../old.md#part)\n\n# Citations\n\n* a\n"
    )
    project.publish()
    project.commit()
    published = project.files("knowledge/updates") | project.files("knowledge/journals") | project.views()
    for command in (("validate", "--fix"), ("mv", "old", "new/"), ("index",), ("migrate", "--okf-version", "0.3")):
        project.okf(*command)
    assert project.files("knowledge/updates") | project.files("knowledge/journals") | project.views() == published
    assert project.okf("show", "old", "--format", "json").json["frontmatter"] == {
        "type": "Note",
        "title": "Old",
        "status": "deprecated",
        "superseded_by": "new/old.md",
    }
    assert not project.rules() & {"anchor-broken", "index-incomplete", "path-broken"}
    for source, target in (("updates", "x"), ("new/old.md", "updates/x.md"), ("journals/x", "x"), ("index.md", "x.md")):
        project.okf("mv", source, target, status=1)


def test_mv_rewrites_both_ways_in_each_links_own_manner(folder):
    moved = "[b](./b.md#x) [r](/b.md) [me](a.md#top) [me](#top) ![i][i] [new](later.md) [u](https://a/b.md)\n\n[i]: <pic 1.png> 'T'"
    arrived = "[b](../b.md#x) [r](/b.md) [me](a%20(2).md#top) [me](#top) ![i][i] [new](../later.md) [u](https://a/b.md)\n\n[i]: <../pic 1.png> 'T'".replace(
        "(2)", "%282%29"
    )
    linking = "# X\n\n| [a](a.md) | [a](/a.md?p#top) |\n|-|-|\n\n`[a](a.md)` a.md\n\n[unused]: ./a.md"
    new = "sub/a%20%282%29.md"
    relinked = f"# X\n\n| [a]({new}) | [a](/{new}?p#top) |\n|-|-|\n\n`[a](a.md)` a.md\n\n[unused]: ./{new}"
    files = {
        "a.md": (concept("resource: 'b.md'  # why", "sources: [{ resource: notes on a.md }]", body=moved), None),
        "sub/a (2).md": (
            None,
            concept("resource: '../b.md'  # why", "sources: [{ resource: notes on a.md }]", body=arrived),
        ),
        "b.md": (concept(body=linking), concept(body=relinked)),
        "deep/c.md": (concept("resource: a.md"), concept(f"resource: {new}")),
        "pic 1.png": "",
    }
    assert edits(folder, ("mv", "a.md", "sub/a (2).md"), files).rules() == {"link-broken"}


def test_mv_of_a_folder(folder):
    inner = concept(body="[s](run.sh) [up](../b.md)")
    files = {
        "old/a.md": (inner, None),
        "old/run.sh": ("true", None),
        "x/new/a.md": (None, inner.replace("../", "../../")),
        "x/new/run.sh": (None, "true"),
        "b.md": (
            concept(body="[o](old/) [a](old/a.md) [n](older.md)"),
            concept(body="[o](x/new/) [a](x/new/a.md) [n](older.md)"),
        ),
    }
    edits(folder, ("mv", "old", "x/new"), files)


@pytest.mark.parametrize(
    "command",
    [
        ("mv", "a.md", "bad.md"),
        ("verify", "bad.md", "--by", "a/1"),
        ("migrate", "--okf-version", "0.3"),
        ("index",),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_the_edit(folder, command):
    folder.write("a.md", concept())
    folder.write("bad.md", concept("a: b: c", body="[a](a.md)"))
    folder.write("index.md", "---\n[\n---\n" if command == ("index",) else "")
    before = folder.files()
    folder.okf(*command, status=1)
    assert folder.files() == before


def test_index_keeps_prose_frontmatter_and_hand_written_entries(folder):
    top = "---\nokf_version: '0.2' # ours\n---\n\nProse with a [link](a.md).\n\n* [Mine](b.md) - in my words\n"
    for name in ("a", "b", "sub/c", "sub/deep/d"):
        folder.write(f"{name}.md", concept(f"title: '[{name}]'", "description: About *it*"))
    folder.write("old.md", concept("status: deprecated"))
    folder.write("new one.md", concept())
    folder.write("index.md", windows(top + "* [Gone](gone.md) - was here\n\nThe end."))
    folder.okf("index", "--check", status=1)
    assert "was here" in folder.okf("index").err
    assert folder.read("index.md").startswith(windows(top + "\nThe end.\n"))
    assert "* [new one](new%20one.md)\r\n* [sub](sub/index.md)\r\n" in folder.read("index.md")
    assert "* [\\[sub/c\\]](c.md) - About \\*it\\*\n* [deep](deep/index.md)\n" in folder.read("sub/index.md")
    assert folder.findings() == []
    folder.okf("index", "--check")
    folder.edit("sub/c.md", "About", "Now about")
    folder.edit("sub/index.md", "* [deep]", "\nTyped inside the block.\n\n* [deep]")
    (folder / "new one.md").unlink()
    folder.okf("index")
    assert "Now about" in folder.read("sub/index.md")
    assert "Typed inside" in folder.read("sub/index.md")
    assert folder.findings() == []
    folder.okf("index", "--check")


def test_fix_completes_an_index_without_making_files(folder):
    for name in ("a.md", "b.md", "sub/c.md"):
        folder.write(name, concept())
    folder.write("index.md", "* [A](A.md)\n")
    assert folder.findings("--fix") == []
    assert len(folder.files()) == 4
    assert folder.read("index.md").count("(a.md)") == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x: 1 # c", "x: 1 # c\nverified:\n  - " + EVENT.format("    ")),
        ("verified:\nx: 1", "verified:\n  - " + EVENT.format("    ") + "\nx: 1"),
        ("verified: []", 'verified: [{ by: "human:a", at: "2031-05-04T12:00:00Z" }]'),
        (
            "verified: {by: a/1, at: 2020-01-01} # c",
            'verified: [{by: a/1, at: 2020-01-01}, { by: "human:a", at: "2031-05-04T12:00:00Z" }] # c',
        ),
        (
            "verified:\n  by: a/1 # c\n  at: 2020-01-01\n# d",
            "verified:\n  - by: a/1 # c\n    at: 2020-01-01\n  - " + EVENT.format("    ") + "\n# d",
        ),
        (
            "verified:\n- { by: a/1, at: 2020-01-01 }",
            'verified:\n- { by: a/1, at: 2020-01-01 }\n- { by: "human:a", at: "2031-05-04T12:00:00Z" }',
        ),
    ],
)
def test_verify(folder, before, after):
    edits(folder, ("verify", "a", "--by", "human:a"), {"a.md": (concept(before), concept(after))}, env=NOON)


def test_verify_ends_staleness_and_names_nobody(project):
    project.write("knowledge/a.md", concept("stale_after: 2020-01-01"))
    assert "still stale" in project.okf("verify", "knowledge/a.md").err
    project.okf("verify", "a", "--stale-after", "2126-01-01")
    assert "by: human:t-" in project.read("knowledge/a.md")
    assert "concept-stale" not in project.rules()
    project.okf("verify", "a", "--by", "someone", status=2)


def test_migrating_from_0_1_to_0_3(folder):
    old = concept(
        "timestamp: '2026-01-02T03:04:05Z' # c",
        body="Claim [1], not `[1]`.\n\n# Citations\n\n[1] [Guide](https://a/g), page 2\n[2] An interview",
    )
    sources = "sources:\n  - id: citation-1\n    resource: https://a/g\n    title: Guide, page 2\n  - id: citation-2\n    resource: An interview"
    new = concept(
        "generated: { by: \"process:unknown\", at: '2026-01-02T03:04:05Z' } # c",
        sources,
        body="Claim [^citation-1], not `[1]`.\n\n[^citation-1]: [Guide](https://a/g), page 2",
    )
    query = concept(
        "runtime: x", "attester: { resource: run.py }", body="# Computation\n\n    SELECT 1\n      FROM t\n\nAfter"
    ).replace("Note", "Attested Computation")
    files = {
        "index.md": ("---\nokf_version: 0.1\n---\n", '---\nokf_version: "0.3"\n---\n'),
        "a.md": (old, new),
        "b.md": (
            concept("timestamp: 2026-01-02T03:04:05Z", "generated: { by: a/1 }"),
            concept('generated: { by: a/1, at: "2026-01-02T03:04:05Z" }'),
        ),
        "sub/q.md": (
            query,
            query.replace("run.py", "/run.py").replace("    SELECT 1\n      FROM t", "```\nSELECT 1\n  FROM t\n```"),
        ),
        "run.py": "",
        "log.md": ("---\ntitle: Log\n---\n# Log\n", "<!--\ntitle: Log\n-->\n# Log\n"),
    }
    bundle = edits(folder, ("migrate", "--okf-version", "0.3"), files)
    assert bundle.findings() == []
    bundle.okf("migrate", "--okf-version", "0.2", status=1)


def test_a_citations_section_with_prose_is_left_and_reported(folder):
    content = concept(body="# Citations\n\nThese matter:\n\n* https://a")
    folder.write("a.md", content)
    assert "a.md:7:1" in folder.okf("migrate", "--okf-version", "0.2").err
    assert folder.read("a.md") == content


@pytest.mark.parametrize("name", ["acme_retail", "stackoverflow", "tuika"])
def test_real_bundles_survive_every_edit(sample, name):
    bundle = sample(f"okf/{name}")
    original, rules = bundle.files(), bundle.rules()
    bundle.okf("index")
    bundle.okf("validate", "--fix")
    for path in sorted(path for path in original if "/" in path and not path.endswith("index.md"))[:6]:
        bundle.okf("mv", path, "moved/away/")
        assert bundle.rules() - {"index-incomplete"} == rules
        bundle.okf("mv", f"moved/away/{path.rpartition('/')[2]}", path)
    # A link that had to become ../ on the way has no ./ to keep.
    assert {path: data.replace(b"(./", b"(") for path, data in bundle.files().items()} == {
        path: data.replace(b"(./", b"(") for path, data in original.items()
    }
    bundle.okf("migrate", "--okf-version", "0.3")
    assert bundle.rules() == rules


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("Smith (see https://a/z)", {"resource": "https://a/z", "title": "Smith (see https://a/z)"}),
        ('**[Bold](https://a/b_(c)?d&amp;e "T")**', {"resource": "https://a/b_(c)?d&e", "title": "Bold"}),
        ("[B](<my b.md>)", {"resource": "my%20b.md", "title": "B"}),
        ("`https://a/c`", {"resource": "https://a/c"}),
    ],
)
def test_a_citation_is_read_as_markdown(folder, line, source):
    folder.write("a.md", concept("timestamp: >-", "  2026-01-01", "generated:", body=f"Citations\n===\n\n* {line}"))
    folder.okf("migrate", "--okf-version", "0.2")
    fields = load_yaml(folder.read("a.md").split("---\n")[1])
    assert fields == {"type": "Note", "generated": {"by": "process:unknown", "at": "2026-01-01"}, "sources": [source]}


@pytest.mark.parametrize("text", ["m[1]", "https://a/?q=[1]"])
def test_a_number_that_may_be_no_citation_stops_the_conversion(folder, text):
    content = concept(body=f"{text}\n\n# Citations\n\n[1] https://a")
    folder.write("a.md", content)
    assert "may or may not" in folder.okf("migrate", "--okf-version", "0.2").err
    assert folder.read("a.md") == content


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (("index",), "index.md", "<!-- okf index: rebuilt -->\n\n* [Mine](a.md) - kept\n"),
        (("index",), "index.md", "* [A](index.md)\n\n```\nopen\n"),
        (
            ("migrate", "--okf-version", "0.3"),
            "c.md",
            concept(body="# Computation\n\n>     SELECT 1").replace("Note", "Attested Computation"),
        ),
    ],
)
def test_an_edit_that_could_do_harm_is_refused(folder, command, name, content):
    folder.write("a.md", concept())
    folder.write(name, content)
    before = folder.files()
    assert name in folder.okf(*command, status=1).err
    assert folder.files() == before


def test_what_only_looks_repairable_is_left(folder):
    log = "## 2026-01-01\n\n* Old\n\n## 2026-02-01\n\n* New\n\n---\nFooter\n"
    edits(folder, ("validate", "--fix"), {"a.md": concept(body="[docs](see README.md)"), "log.md": log}, status=1)
    edits(
        folder.below("second"),
        ("index",),
        {"b.md": concept(), "index.md": "* [B](B.md) - my words\n* [C](c.md)\n\n  More.\n"},
    )
