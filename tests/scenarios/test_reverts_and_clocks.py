"""Reverts of reverts, wrong clocks, amends and Git's settings neither hide a change nor block one."""

import pytest
from support import commands_in

LATER = {"OKF_NOW": "2031-05-04T12:00:00Z"}
SLOW = {"OKF_NOW": "2031-05-01T12:00:00Z"}


def revert(project):
    project.git("revert", "--no-commit", "HEAD", status=None)
    said = project.okf("record", "retract", "--commit", "HEAD").err
    project.commit()
    return said


def next_step(project):
    return project.ledger("last_session")["next_recommended_step"]


def test_each_revert_of_a_revert_swaps_the_items(hooked):
    hooked.publish("--set", "goals:sso=SAML", "--set", "goals:gone=Dropped later")
    hooked.commit()
    hooked.publish("--set", "goals:sso=OIDC", "--set", "goals:new=New", "--unset", "goals:gone", "--next", "Log out")
    hooked.commit()
    for _ in range(2):
        revert(hooked)
        assert hooked.statements("goals", "active_goals") == {"sso": "SAML", "gone": "Dropped later"}
        assert next_step(hooked) is None
        revert(hooked)
        assert hooked.statements("goals", "active_goals") == {"sso": "OIDC", "new": "New"}
        assert next_step(hooked) == "Log out"
    assert hooked.errors("--base", "HEAD~4") == set()


def test_a_retraction_that_followed_a_plain_revert_can_be_reverted(hooked):
    hooked.publish("--set", "goals:sso=OIDC")
    hooked.commit()
    hooked.git("revert", "--no-edit", "HEAD")
    hooked.okf("record", "retract", "--commit", "HEAD~")
    hooked.commit()
    revert(hooked)
    assert hooked.statements("goals", "active_goals") == {"sso": "OIDC"}


def test_reverting_a_commit_that_published_and_retracted_brings_nothing_back(hooked):
    hooked.okf("record", "retract", hooked.publish("--set", "goals:sso=OIDC"))
    hooked.commit()
    revert(hooked)
    assert hooked.statements("goals", "active_goals") == {}


def test_undoing_a_retraction_keeps_a_newer_version_and_says_how_to_replace_it(project):
    record = project.publish("--set", "goals:sso=It's OIDC", "--set", "goals:other=Other")
    project.okf("record", "retract", record)
    project.publish("--set", "goals:sso=SAML")
    [undo] = commands_in(project.okf("record", "retract", record, status=1).err)
    [replace] = commands_in(project.shell(undo).err)
    assert project.statements("goals", "active_goals") == {"sso": "SAML", "other": "Other"}
    project.shell(replace)
    assert project.statements("goals", "active_goals")["sso"] == "It's OIDC"


def test_a_slow_clock_is_refused_and_writes_nothing(project):
    project.publish("--next", "First", env=LATER)
    project.commit()
    before = project.files()
    for options in ((), ("--next", "Second")):
        assert "clock" in project.okf("publish", "-m", "Two", *options, env=SLOW, status=1).err
    assert project.files() == before
    project.publish("--next", "Second", env=LATER)
    assert next_step(project) == "Second"


def test_a_slow_clock_is_mentioned_where_the_record_still_counts(project):
    project.publish("--set", "goals:sso=SAML", env=LATER)
    project.commit()
    project.branch("other")
    assert "clock" in project.okf("publish", "-m", "Two", "--set", "goals:sso=OIDC", env=SLOW).err
    assert project.statements("goals", "active_goals") == {"sso": "OIDC"}


def test_a_fast_clock_does_not_freeze_its_journal(project):
    project.branch("work")
    for step in ("First", "Again"):
        project.publish("--next", step, env=LATER)
    project.commit()
    [retract] = commands_in(project.okf("publish", "-m", "Two", "--next", "Second", env=SLOW, status=1).err)
    project.shell(retract, env=SLOW)
    project.publish("--next", "Second", env=SLOW)
    project.commit()
    assert next_step(project) == "Second"
    assert project.errors("--base", "main", env=SLOW) == set()


def test_only_an_amend_of_a_commit_with_a_record_passes_on_the_base_branch(hooked):
    hooked.write("docs/a.md", "Frist\n")
    hooked.publish()
    hooked.commit()
    hooked.write("docs/a.md", "First\n")
    hooked.git("commit", "-am", "--amend", status=1)
    assert "warning update-required" in hooked.git("commit", "-a", "--amend", "--no-edit").err
    hooked.write("app.txt", "Code\n")
    hooked.commit()
    hooked.write("docs/a.md", "Second\n")
    hooked.git("commit", "-a", "--amend", "--no-edit", status=1)


@pytest.mark.parametrize("file", [".gitmodules", ".git/config"])
def test_an_ignored_submodule_needs_a_record_too(project, file):
    project.write(".gitmodules", '[submodule "guide"]\npath = docs/guide\nurl = ./unused\n')
    project.git("config", "--file", file, "submodule.guide.ignore", "all")
    project.commit()
    project.below("docs/guide")
    pin = 'git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),docs/guide"'
    project.shell(f"{pin}; git commit -qm Pin --allow-empty; git switch -qc bump; {pin}")
    assert project.errors("--staged") == {"update-required"}
    project.git("commit", "-qm", "Bump", "--allow-empty")
    assert project.errors("--base", "main") == {"update-required"}
    assert project.record(project.publish())["okf"]["files"] == ["docs/guide"]


@pytest.mark.parametrize("typed", ["Ticket #41", "Ticket #", "Ticket # Generated by okf"])
def test_a_ledger_entry_is_not_cut_at_a_hash(project, typed):
    project.publish("--set", "goals:first=Close ticket #41")
    project.edit("knowledge/clineflow_goals.yml", "priorities: []", f"priorities:\n  - {typed}")
    assert "quotes" in project.okf("publish", "-m", "Edit", status=1).err
    project.edit("knowledge/clineflow_goals.yml", f"- {typed}", f'- "{typed}"')
    project.publish()
    assert list(project.statements("goals", "priorities").values()) == [typed]


def test_a_huge_view_is_refused_and_kept(project, monkeypatch):
    monkeypatch.setattr("okf.limits.VIEW_BYTES", 1 << 20)
    project.append("knowledge/clineflow_goals.yml", "x" * (2 << 20))
    before = project.files()
    assert "too large" in project.okf("sync", "--discard", status=2).err
    assert project.files() == before
