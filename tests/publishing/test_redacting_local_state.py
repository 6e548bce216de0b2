"""`record redact` also takes a secret out of okf's own folders in the Git directory."""

import gzip
import json
import os

import pytest
from support import Folder, concept

SECRET = 'hünter"2-opens-it'
# The part that no way of escaping the secret changes.
TELLTALE = b"2-opens-it"


def holders(project):
    """The files in the Git directory that hold the secret and are okf's."""
    found = []
    for file in (project / ".git").rglob("*"):
        name = file.relative_to(project.path).as_posix()
        if file.is_file() and "/okf/" in name:
            data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            if TELLTALE in data:
                found.append(name)
    return sorted(found)


def propose(folder, **item):
    plan = {"items": [{"path": "knowledge/a.md", "reason": "It helps", **item}]}
    folder.okf("plan", "new", "--from", "-", stdin=json.dumps(plan).encode())


def redact(folder, *options, **expected):
    return folder.okf("record", "redact", "--text", SECRET, *options, **expected)


@pytest.fixture
def leaked(project):
    project.write("knowledge/a.md", concept(body="The gate is green."))
    project.okf("journal", "note", f"The staging password is {SECRET} until March")
    project.publish("--set", f"goals:a=Replace {SECRET}", "--set", "goals:b=Paint the gate")
    project.commit()
    return project


def test_no_copy_is_left_and_the_plan_still_checks_and_applies(leaked):
    leaked.publish(summary=f"Used {SECRET}")
    leaked.publish("--redo")
    leaked.okf("gap", f"Who knows {SECRET}?")
    leaked.search("staging")
    propose(leaked, verb="add", text=f"First try {SECRET}.")
    leaked.okf("plan", "discard")
    propose(leaked, verb="add", text=f"Log in with {SECRET}.")
    before = holders(leaked)
    names = {name.rpartition("/")[2] for name in before}
    assert {"baseline.json.gz", "plan.json", "plan.md", "previous.md", "gaps.jsonl", "search.sqlite"} <= names
    assert any("/saved/" in name for name in before)

    assert "baseline.json.gz" in redact(leaked, "--dry-run").err
    assert holders(leaked) == before
    assert ".git/okf" not in redact(leaked).err
    assert holders(leaked) == []
    assert leaked.usage("gaps")[0]["subject"] == "Who knows [REDACTED]?"
    leaked.okf("plan", "check")
    leaked.okf("plan", "apply", "ok")
    leaked.okf("plan", "check")
    assert "Log in with [REDACTED]." in leaked.read("knowledge/a.md")


def test_an_approved_removal_stays_approved(leaked):
    leaked.append("knowledge/a.md", f"Open it with {SECRET} on port 8080.\n")
    propose(leaked, verb="remove", old=f"Open it with {SECRET} on port 8080.")
    leaked.okf("plan", "apply", "ok")
    assert ".git/okf/state/plan/removed.json" in holders(leaked)
    redact(leaked)
    assert holders(leaked) == []
    leaked.okf("plan", "check")


def test_a_plan_that_quotes_the_secret_from_a_concept_is_named_and_still_applies(leaked):
    leaked.append("knowledge/a.md", f"Open it with {SECRET} on port 8080.\n")
    propose(leaked, verb="remove", old=f"Open it with {SECRET} on port 8080.")
    assert "stays in .git/okf/state/plan" in redact(leaked).err
    leaked.okf("plan", "apply", "ok")
    leaked.okf("plan", "check")
    assert SECRET not in leaked.read("knowledge/a.md")


def test_another_worktree_is_cleaned_but_for_its_copy_of_the_ledgers(leaked):
    other = Folder(leaked.path.parent / "other")
    leaked.git("worktree", "add", "-q", "-b", "other", other.path)
    other.okf("sync")
    other.search("staging")
    propose(other, verb="add", text="It creaks.")
    left = ".git/worktrees/other/okf/state/rendered.json"
    assert left in redact(leaked).err
    assert holders(leaked) == [left]
    other.okf("plan", "check")
    leaked.commit()
    other.git("merge", "-q", "main")
    other.okf("sync")
    other.okf("plan", "apply", "ok")
    other.okf("plan", "check")
    assert holders(leaked) == []


def test_an_unpublished_ledger_edit_does_not_publish_the_secret_again(leaked):
    leaked.edit("knowledge/clineflow_goals.yml", "Paint the gate", "Oil the gate")
    assert ".git/okf/state/rendered.json" in redact(leaked).err
    leaked.publish()
    assert leaked.statements("goals", "active_goals") == {"a": "Replace [REDACTED]", "b": "Oil the gate"}
    assert holders(leaked) == []


def test_only_prose_is_blanked_and_what_cannot_be_is_named(project):
    project.okf("journal", "note", "The code is 82718")
    project.publish()
    kept = {"count": 182718, "digest": "ab82718cdef01234", "path": "a82718.md"}
    memory = project.write(".git/okf/state/learn/x/memory.json", json.dumps({**kept, "pending": [["Use 82718"]]}))
    memory.chmod(0o600)
    mode = os.stat(memory).st_mode
    project.write(".git/okf/state/learn/x/log", "It was 82718\n")
    project.write(".git/okf/state/usage/gaps.jsonl", '{"subject": "82718"}\n{"subject": "half 82718')
    project.write(".git/okf/state/plan/baseline.json.gz", "damaged")
    said = project.okf("record", "redact", "--text", "82718").err
    assert json.loads(memory.read_text()) == {**kept, "pending": [["Use [REDACTED]"]]}
    assert os.stat(memory).st_mode == mode
    assert project.read(".git/okf/state/learn/x/log") == "It was [REDACTED]\n"
    assert project.read(".git/okf/state/usage/gaps.jsonl") == '{"subject": "[REDACTED]"}\n{"subject": "half [REDACTED]'
    assert "memory.json" in said
    assert "baseline.json.gz" in said


def test_a_secret_of_several_lines_is_blanked_in_a_plans_diff(project):
    secret = f"first-half-of-the-key\nsecond-half-{TELLTALE.decode()}"
    project.write("knowledge/a.md", concept(body="The gate is green."))
    project.append(project.okf("journal", "note", "Start").out.strip(), f"\n{secret}\n")
    project.publish()
    propose(project, verb="add", text=secret)
    project.okf("record", "redact", "--text", secret)
    assert holders(project) == []


def test_a_copy_that_is_only_local_is_named_and_left(project):
    project.okf("gap", f"Who knows {SECRET}?")
    assert "gaps.jsonl" in redact(project, status=1).err
    assert holders(project) == [".git/okf/state/usage/gaps.jsonl"]
