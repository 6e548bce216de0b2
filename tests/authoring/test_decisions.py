"""Decisions and pitfalls: writing them, their numbers, and what cites them."""

import json
import os
import subprocess

import pytest
from support import commands_in, concept, load_yaml


def decide(folder, title, *more):
    words = ("--title", title, "--decision", f"We chose {title}.", "--rationale", "It works.", *more)
    return folder.okf("decision", "add", *words, "--format", "json").json


def listed(folder, kind="decision", *options):
    return {row["id"]: row for row in folder.okf(kind, "list", *options, "--format", "json").json[f"{kind}s"]}


def land(folder):
    folder.publish()
    folder.commit()


def test_they_are_ordinary_concepts_that_recall_finds(project):
    project.write("src/login.py", "# See PF-001.\n")
    title = 'Use "OIDC": *now* #1'
    path = decide(project, title, "--context", "Staff need @@access.", "--watch", "src/", "--tag", "auth")["path"]
    fields = {
        "title": "Clock skew",
        "area": "Tokens",
        "issue": "Walruses are refused.",
        "impact": "None",
        "resolution": "Wait.",
    }
    pitfall = project.okf("pitfall", "add", "--from", "-", stdin=json.dumps(fields).encode()).out.strip()
    assert (path, pitfall) == (
        "knowledge/decisions/ADR-001-use-oidc-now-1.md",
        "knowledge/pitfalls/PF-001-clock-skew.md",
    )
    _, header, body = project.read(path).split("---\n")
    assert load_yaml(header)["title"] == title
    assert "@@access" in body
    assert [line for line in body.split("\n") if line.startswith("#")] == ["# Context", "# Decision", "# Rationale"]
    assert all(value in project.read(pitfall) for value in fields.values())
    assert project.search("walrus") == [pitfall]
    assert project.search("ADR-001")[0] == path
    assert project.okf("show", "adr-1").out == project.read(path)
    why = project.okf("why", "src/login.py", "--format", "json").json["results"]
    assert {(entry["id"], entry["relation"]) for entry in why} == {("ADR-001", "watches"), ("PF-001", "cited in")}
    briefing = project.briefing("--path", "src/login.py")["text"]
    assert "ADR-001" in briefing
    assert "PF-001" in briefing
    project.publish()
    project.git("add", "-A")
    assert project.findings("--staged") == []


def test_what_is_missing_is_named_or_asked_for(project):
    assert "--rationale" in project.okf("decision", "add", "--title", "A", "--decision", "B", status=2).err
    assert "ratoinale" in project.okf("decision", "add", "--from", "-", stdin=b"ratoinale: x", status=2).err
    decide(project, "Only tried", "--dry-run")
    assert not (project / "knowledge/decisions").exists()
    terminal, other_end = pytest.importorskip("pty").openpty()
    os.write(terminal, b"Clock skew\n\nTokens are refused.\n\nWait.\n")
    done = subprocess.run(
        ["okf", "pitfall", "add"],
        cwd=project.path,
        stdin=other_end,
        stderr=other_end,
        stdout=subprocess.PIPE,
        timeout=60,
    )
    assert "Tokens are refused." in project.read(done.stdout.decode().strip())
    assert decide(project, "Real")["id"] == "ADR-001"


def test_numbers_are_never_reused(project):
    (project / decide(project, "Deleted at once")["path"]).unlink()
    second = decide(project, "Deleted later")
    land(project)
    (project / second["path"]).unlink()
    land(project)
    project.branch("side")
    assert decide(project, "On a branch")["id"] == "ADR-003"
    land(project)
    project.switch("main")
    clone = project.clone("other")
    assert decide(clone, "Elsewhere")["id"] == "ADR-004"
    clone.write("knowledge/notes/by-hand.md", concept("x-okf-id: ADR-0040"))
    assert decide(clone, "After it")["id"] == "ADR-041"


def test_adding_at_once_gives_different_numbers(project):
    words = ["okf", "pitfall", "add", "--issue", "a", "--resolution", "b", "--title"]
    assert [p.wait() for p in [subprocess.Popen([*words, name], cwd=project.path) for name in "abc"]] == [0] * 3
    assert list(listed(project, "pitfall")) == ["PF-001", "PF-002", "PF-003"]


def test_a_plain_bundle_outside_git(folder):
    folder.write("index.md", "# Contents\n")
    folder.write("decisions/index.md", "# Decisions\n")
    assert [decide(folder, title)["id"] for title in "AB"] == ["ADR-001", "ADR-002"]
    folder.write("note.md", concept(body="ADR-002"))
    assert "ADR-002-b.md" in folder.read("decisions/index.md")
    assert folder.findings() == []
    assert [row["citations"] for row in listed(folder).values()] == [0, 1]


def test_deprecating_and_superseding(project):
    old, new, _ = (decide(project, title)["path"] for title in ("SAML", "OIDC", "LDAP"))
    project.append(old, "My own line.\n")
    project.okf("decision", "supersede", "ADR-001", "2")
    project.okf("decision", "deprecate", "ADR-003", "--reason", "It is gone")
    settled = project.files()
    project.okf("decision", "supersede", "ADR-001", "ADR-002")
    project.okf("decision", "deprecate", "ADR-003", "--reason", "It is gone")
    for words, status in ((("2", "2"), 1), (("2", "3"), 1), (("2", "9"), 2)):
        project.okf("decision", "supersede", *words, status=status)
    assert project.files() == settled
    assert "My own line." in project.read(old)
    assert list(listed(project)) == ["ADR-002"]
    assert listed(project, "decision", "--all")["ADR-001"]["superseded_by"] == "ADR-002"
    assert project.search("SAML")[:2] == [new, old]
    decide(project, "Passkeys", "--supersedes", "ADR-002")
    project.publish()
    assert list(listed(project)) == ["ADR-004"]
    assert project.findings() == []


def test_a_moved_one_keeps_its_number(project):
    path = decide(project, "OIDC")["path"]
    project.okf("journal", "note", f"See [it](/{path.removeprefix('knowledge/')}).")
    project.okf("mv", path, "knowledge/auth/oidc.md")
    project.write("login.py", "# ADR-001\n")
    project.publish()
    assert (project / path).exists()
    assert project.findings() == []
    assert [row["path"] for row in listed(project, "decision", "--all").values()] == ["knowledge/auth/oidc.md"]


def test_citations_are_counted_and_checked_in_changed_files(project):
    project.write("old.py", "# ADR-077, before there were any\n")
    project.git("add", "-A")
    assert project.findings("--staged") == []
    decide(project, "SAML")
    decide(project, "OIDC", "--supersedes", "ADR-001")
    project.okf("journal", "note", "Dropped ADR-001 for ADR-002.")
    land(project)
    project.write("src/a.py", "x = 1\r\n# ADR-1, ADR-002 and ADR-009, ADR-009\r\n# XADR-5 PF-123 ADR-0002\r\n")
    project.write("src/b.bin", b"\0ADR-008")
    project.git("add", "-A")
    found = project.run("okf", "validate", "--staged", "--format", "json").json["findings"]
    assert [(f["rule"], f["severity"], f["path"], f["line"], f["column"]) for f in found] == [
        ("citation-deprecated", "warning", "src/a.py", 2, 3),
        ("citation-unknown", "warning", "src/a.py", 2, 22),
    ]
    project.commit()
    assert project.rules("--base", "HEAD~") == {"citation-deprecated", "citation-unknown"}
    # Twice in the code, twice in the one that it replaced, and in the journal's title, description and note.
    assert listed(project)["ADR-002"]["citations"] == 7
    project.append("okf.toml", '[ignore]\n"src/**" = ["citation-unknown", "citation-deprecated"]\n')
    project.append("src/a.py", "#\n")
    assert project.findings() == []


def test_review(project):
    project.write("src/here.py", "# ADR-001 ADR-004\n")
    for title, more in (("Fine", ()), ("Forgotten", ()), ("Draft", ("--draft",)), ("Ended", ())):
        project.okf(
            "decision",
            "add",
            "--title",
            title,
            "--decision",
            "In src/here.py.",
            "--rationale",
            "R",
            *more,
            env={"OKF_NOW": "2020-01-01T00:00:00Z"},
        )
    decide(project, "src/gone.py")
    project.okf("decision", "deprecate", "4")
    result = project.okf("decision", "review", "--format", "json").json["decisions"]
    reasons = {entry["id"]: " ".join(entry["reasons"]) for entry in result}
    expected = {"ADR-002": "nothing cites", "ADR-003": "draft", "ADR-004": "src/here.py:1", "ADR-005": "src/gone.py"}
    assert reasons.keys() == expected.keys()
    assert all(part in reasons[name] for name, part in expected.items())
    project.shell(commands_in(project.okf("decision", "review").err)[0])
    assert "ADR-002" not in project.okf("decision", "review").out


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("pasted", [False, True])
def test_two_branches_pick_one_number(project, merged, pasted):
    project.write("src/app.py", b"# ADR-001 of some other system\r\n# caf\xe9\r\n")
    project.commit()
    mine = project.clone("mine")
    mine.branch("work")
    theirs = decide(project, "Theirs")["path"]
    project.write("src/theirs.py", "# ADR-001\n")
    land(project)
    path = decide(mine, "Mine")["path"]
    mine.write("src/app.py", (mine / "src/app.py").read_bytes() + b"# ADR-001, not ADR-0011\r\n")
    mine.write("knowledge/note.md", concept(body="[ADR-001](decisions/ADR-001-mine.md)"))
    journal = mine.okf("journal", "note", "Wrote ADR-001.").out.strip()
    mine.publish("--set", "confirmed:mine=As ADR-001 says")
    mine.commit()
    mine.git("fetch", "-q")
    if merged:
        mine.git("merge", "-q", "origin/main")
        mine.append("knowledge/note.md", "Unlike [ADR-001](decisions/ADR-001-theirs.md), as ADR-001 says.\n")
        land(mine)
    (clash,) = [f for f in mine.findings("--base", "origin/main") if f["rule"] != "citation-unknown"]
    assert (clash["rule"], clash["severity"], clash["path"]) == ("number-duplicate", "error", path)
    published = mine.files("knowledge/updates")
    result = mine.shell(commands_in(clash["fix"])[0]) if pasted else mine.okf("decision", "renumber")
    assert "specification:mine" in result.err
    assert mine.files("knowledge/updates") == published
    assert (
        mine / "src/app.py"
    ).read_bytes() == b"# ADR-001 of some other system\r\n# caf\xe9\r\n# ADR-002, not ADR-0011\r\n"
    assert "[ADR-002](decisions/ADR-002-mine.md)" in mine.read("knowledge/note.md")
    assert "Wrote ADR-002" in mine.read(journal)
    assert load_yaml(mine.read("knowledge/decisions/ADR-002-mine.md").split("---")[1])["x-okf-former-ids"] == [
        "ADR-001"
    ]
    assert not (mine / path).exists()
    land(mine)
    assert mine.errors("--base", "origin/main") == set()
    mine.git("merge", "-q", "origin/main")
    assert mine.read("src/theirs.py") == "# ADR-001\n"
    assert mine.read(theirs) == project.read(theirs)
    assert not merged or "Unlike [ADR-001](decisions/ADR-001-theirs.md), as ADR-001" in mine.read("knowledge/note.md")
    assert mine.okf("decision", "renumber", "--format", "json").json["renumbered"] == {}


def test_a_duplicate_that_is_already_merged_keeps_the_citations_as_they_are(project):
    for name in "ab":
        project.write(f"knowledge/decisions/ADR-001-{name}.md", concept("x-okf-id: ADR-001"))
    project.write("knowledge/note.md", concept(body="ADR-001, and [it](decisions/ADR-001-b.md)"))
    land(project)
    (finding,) = project.findings()
    assert finding["severity"] == "warning"
    project.okf("decision", "renumber", "ADR-001", status=1)
    project.shell(commands_in(finding["fix"])[0])
    assert "ADR-001, and [it](decisions/ADR-002-b.md)" in project.read("knowledge/note.md")


def test_several_that_cite_each_other_are_renumbered_together(project):
    mine = project.clone("mine")
    mine.branch("work")
    for folder in (project, mine):
        decide(folder, f"{folder.path.name} a", "--context", "Before ADR-002.")
        decide(folder, f"{folder.path.name} b", "--context", "After ADR-001.")
        land(folder)
    mine.git("fetch", "-q")
    assert mine.okf("decision", "renumber", "--format", "json").json["renumbered"] == {
        "ADR-001": "ADR-003",
        "ADR-002": "ADR-004",
    }
    assert "Before ADR-004." in mine.okf("show", "ADR-003").out
    assert "After ADR-003." in mine.okf("show", "ADR-004").out
