"""`okf reflect`, and the nudge in a briefing."""

import pytest
from support import concept

import okf
from okf.recall import usage

LATER = "2100-01-01T00:00:00Z"


@pytest.fixture
def used(project, monkeypatch):
    """Concepts that were committed long ago, as seen from a later date."""
    for name, fields in {
        "a": (),
        "b": ("x-okf-priority: 4  # mine",),
        "linked": (),
        "cold": ("title: Cold",),
        "colder": ("x-okf-priority: 5",),
        "base": ("x-okf-priority: 1",),
        "always": ("x-okf-load: always",),
        "ended": ("status: deprecated",),
        "rewritten": ("generated: { by: a/1, at: 2099-12-25T00:00:00Z }",),
    }.items():
        project.write(f"knowledge/{name}.md", concept(*fields, body="[a](a.md) [b](b.md)" * (name == "linked")))
    project.commit()
    project.write("knowledge/new.md", concept())
    project.git("add", "-A")
    project.git("commit", "-qm", "New", env={"GIT_COMMITTER_DATE": "2099-12-20T00:00:00Z"})
    project.write("knowledge/uncommitted.md", concept())
    monkeypatch.setenv("OKF_NOW", LATER)
    return project


def read(project, session, *names):
    for name in names:
        usage.log_read(okf.open_project(project.path), f"knowledge/{name}.md", session)


def report(project, *options):
    return project.okf("reflect", *options, "--format", "json").json


def test_the_five_groups(used):
    read(used, "one", "a", "b", "linked", "b")
    assert report(used)["link"] == report(used)["promote"] == []
    read(used, "two", "a", "b", "linked", *["a"] * 22)
    for note in ("How are tokens revoked?", "revoking a token", "Who is on call"):
        used.okf("gap", note)
    for words in ("walrus", "heron"):
        used.okf("search", words)
    used.append("knowledge/a.md", "The heron.\n")
    early = report(used, "--plan")
    assert (early["reads"], early["cold"], early["keep"]) == (29, [], [])
    assert "cold" not in (used.okf("reflect").said + used.okf("plan", "show").out).lower()
    used.okf("plan", "discard")
    read(used, "two", "a")
    found = report(used)
    assert [(entry["count"], entry["notes"][0]) for entry in found["write"]] == [
        (2, "How are tokens revoked?"),
        (1, "Who is on call"),
        (1, "walrus"),
    ]
    assert found["link"] == [{"paths": ["knowledge/a.md", "knowledge/b.md"], "sessions": 2}]
    assert found["promote"] == [{"path": "knowledge/b.md", "priority": 4, "reads": 3}]
    assert [(entry["path"], entry["advice"]) for entry in found["cold"]] == [
        ("knowledge/cold.md", "demote"),
        ("knowledge/colder.md", "retire"),
    ]
    assert [entry["path"] for entry in found["keep"]] == ["knowledge/base.md"]
    before = used.files()
    assert report(used, "--plan")["plan"]["counts"] == {"write": 3, "add": 1, "change": 3}
    assert used.files() == before
    used.okf("reflect", "--plan", status=1)
    used.okf("plan", "apply", "not 2")
    assert "x-okf-priority: 2  # mine" in used.read("knowledge/b.md")
    assert "](b.md)" in used.read("knowledge/a.md")
    assert used.read("knowledge/cold.md") == concept("title: Cold", "x-okf-priority: 4")
    assert "status: deprecated" in used.read("knowledge/colder.md")
    used.okf("plan", "check")
    assert used.errors() == set()
    again = report(used)
    assert again["write"] == again["link"] == again["promote"] == again["cold"] == []


def test_only_what_was_shown_is_marked_as_reviewed(used):
    for session in "12":
        read(used, session, "a", "b")
    used.okf("gap", "Shown")
    assert len(report(used)["link"]) == 1
    used.okf("gap", "Logged during the review")
    assert report(used, "--mark-reviewed") == {"pending_gaps": 1}
    found = report(used, "--mark-reviewed")
    assert ([entry["notes"] for entry in found["write"]], found["link"]) == ([["Logged during the review"]], [])
    assert report(used)["write"] == []


def test_the_nudge(project):
    def nudge(now):
        return project.briefing(env={"OKF_NOW": now})["sections"].get("nudge", [])

    assert nudge(LATER) == []
    for note in "ab":
        project.okf("gap", note, env={"OKF_NOW": "2099-01-01T00:00:00Z"})
    assert nudge("2099-01-14T23:00:00Z") == []
    assert len(nudge("2099-01-15T00:00:00Z")) == 1
    project.okf("gap", "c", env={"OKF_NOW": "2099-01-01T00:00:00Z"})
    (line,) = nudge("2099-01-01T00:00:00Z")
    assert "okf reflect" in line
    assert line.count("\n") == 1
    project.okf("reflect", "--mark-reviewed")
    assert nudge(LATER) == []


@pytest.mark.parametrize(
    ("bundle", "cwd"),
    [("knowledge", "knowledge"), ("knowledge", "knowledge/guides"), ("knowledge", "src"), (".", "."), (".", "guides")],
)
def test_a_plan_edits_the_same_files_from_any_folder(repository, bundle, cwd):
    repository.write("okf.toml", f'bundle = "{bundle}"\n\n[contract]\nenabled = false\n')
    in_bundle, here = repository.below(bundle), repository.below(cwd)
    low = concept("x-okf-priority: 4")
    # The current folder has files of the same names, which must not be mistaken for the ones that were read.
    for place in (here, in_bundle):
        place.write("a.md", concept())
        place.write("b.md", low)
    repository.commit()
    prefix = "" if bundle == "." else f"{bundle}/"
    for session in "123":
        for name in "ab":
            usage.log_read(okf.open_project(repository.path), f"{prefix}{name}.md", session)
    before = repository.files()
    here.okf("gap", "X")
    here.okf("reflect", "--plan")
    here.okf("plan", "apply", "ok")
    changed = {path for path, content in repository.files().items() if content != before.get(path)}
    assert changed == {f"{prefix}{name}" for name in ("wanted/x.md", "a.md", "b.md")}
    assert "](b.md)" in in_bundle.read("a.md")
    assert in_bundle.read("b.md") == concept("x-okf-priority: 2")
