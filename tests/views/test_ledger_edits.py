"""Editing a ledger is a way to publish."""

import json
import re
import shutil

import pytest
from support import adopt, commands_in

GOALS = "knowledge/clineflow_goals.yml"
SESSION = "knowledge/clineflow_last_session.yml"


def take_out(project, name):
    content = project.read(GOALS)
    entry = re.search(rf"  - id: {name}\n.*\n.*\n", content)[0]
    project.write(GOALS, content.replace(entry, ""))
    return entry


@pytest.fixture
def goals(project):
    project.publish(*(f"--set=goals:{name}=Goal {name}" for name in "abcd"), "--next", "First step")
    project.commit()
    return project


def test_each_kind_of_edit_becomes_a_change(goals):
    goals.edit(GOALS, "Goal a", "Reworded")
    take_out(goals, "b")
    moved = take_out(goals, "c")
    goals.edit(GOALS, "completed_goals: []\n", f"completed_goals:\n{moved}")
    goals.edit(GOALS, "priorities: []", "priorities:\n  - Ship it\n  - {id: mine, statement: 1.10}")
    goals.edit(SESSION, "next_recommended_step: First step", "next_recommended_step: Second step")
    assert len(goals.record(goals.publish())["ledger_changes"]) == 5
    assert goals.statements("goals", "active_goals") == {"a": "Reworded", "d": "Goal d"}
    assert goals.statements("goals", "completed_goals") == {"c": "Goal c"}
    assert set(goals.statements("goals", "priorities").values()) == {"Ship it", "1.10"}
    assert goals.ledger("last_session")["next_recommended_step"] == "Second step"
    assert goals.findings() == []
    assert goals.record(goals.publish())["ledger_changes"] == []
    assert GOALS not in goals.git("ls-files").out


def test_a_ledger_rewritten_by_a_program_is_understood(goals):
    data = goals.ledger("goals")
    data["active_goals"][0] = "Goal a"
    data["priorities"].append("New")
    data["updated_at"] = "2031-01-01T00:00:00Z"
    goals.write(GOALS, "\ufeff" + json.dumps(data, indent=1).replace("\n", "\r\n"))
    assert [change["statement"] for change in goals.record(goals.publish())["ledger_changes"]] == ["New"]


def test_a_teammates_newer_change_is_never_undone(goals):
    goals.okf("init")
    teammate = goals.clone("teammate")
    teammate.publish(
        "--set", "goals:a=Theirs", "--set", "goals:b=Newer", "--set", "goals:e=Added", "--unset", "goals:c"
    )
    teammate.commit()
    goals.edit(GOALS, "Goal a", "Mine")
    edited = goals.read(GOALS)
    assert "okf publish" in goals.git("pull", teammate.path).err
    assert "--discard" in goals.okf("sync", status=1).err
    assert goals.read(GOALS) == edited
    assert "conflict" in goals.okf("publish", "-m", "Mine").err
    assert goals.statements("goals", "active_goals") == {"b": "Newer", "d": "Goal d", "e": "Added"}
    assert {version["statement"] for version in goals.ledger("goals")["conflicts"][0]["versions"]} == {"Mine", "Theirs"}


def test_an_omitted_entry_is_not_a_removed_one(goals):
    goals.append("okf.toml", "[caps]\nentries = 2\n")
    goals.okf("sync")
    take_out(goals, "d")
    goals.publish()
    assert [entry["id"] for entry in goals.okf("show", "goals", "--format", "json").json["active_goals"]] == [
        "a",
        "b",
        "c",
    ]
    goals.edit(GOALS, "priorities: []", "priorities: [{id: a, statement: Unseen}]")
    assert "--set priorities:a=" in goals.okf("publish", "-m", "X", status=1).err


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [
        (GOALS, "priorities: []", "priorities: []\nrisks: [Late]", "risks"),
        (GOALS, "priorities: []", "priorities: []  # ask about this", "comment"),
        (GOALS, "priorities: []", "priorities:\n  - Fix bug #12", "quotes"),
        (GOALS, "priorities: []", "priorities:\n  - Note: unquoted", "quotes"),
        (GOALS, "priorities: []", "priorities: [", "invalid YAML"),
        (GOALS, "priorities: []", "priorities: Ship", "not a list"),
        (GOALS, "id: b", "id: a", "twice"),
        (GOALS, "id: b", "id: B b", "id"),
        (GOALS, "statement: Goal a", "statement: Goal a\n    owner: me", "owner"),
        (GOALS, "active_goals:", "goals_now:", "active_goals"),
        (GOALS, "conflicts: []", "conflicts: [x]", "okf resolve"),
        (SESSION, "latest_change: Update", "latest_change: Other", "latest_change"),
        ("knowledge/clineflow_timeline.yml", "summary: Update", "summary: Other", "timeline"),
        ("knowledge/log.md", "Update log", "My log", "log.md"),
    ],
)
def test_an_edit_that_cannot_be_expressed_is_refused_by_name(goals, path, old, new, named):
    goals.edit(path, old, new)
    before = goals.files()
    said = goals.okf("publish", "-m", "X", status=1).err
    assert path in said
    assert named in said
    assert goals.files() == before
    saved = goals.okf(*commands_in(said)[-1].split()[1:]).err.split()[-1]
    assert goals.read(saved).encode() == before[path]
    goals.publish()


def test_a_new_order_is_refused_rather_than_dropped(goals):
    goals.edit(GOALS, "priorities:", take_out(goals, "a") + "priorities:")
    assert "order" in goals.okf("publish", "-m", "X", status=1).err


def test_an_edit_belongs_to_its_branch(goals):
    goals.branch("work")
    goals.publish("--set", "goals:e=Only here")
    goals.commit()
    goals.edit(GOALS, "Only here", "Edited")
    goals.switch("main")
    goals.okf("sync", status=1)
    goals.shell(commands_in(goals.okf("publish", "-m", "X", status=1).err)[0])
    goals.branch("carried-over")
    goals.publish()
    assert goals.statements("goals", "active_goals")["e"] == "Edited"


def test_a_committed_view_can_be_edited_in_a_fresh_clone(repository):
    project = adopt(repository, "--no-hooks", "--views", "committed")
    project.publish("--set", "goals:a=A")
    project.commit()
    clone = project.clone("clone")
    clone.edit(GOALS, "statement: A", "statement: B")
    clone.git("add", "-A")
    assert clone.errors("--staged") == {"view-stale"}
    clone.publish()
    assert clone.statements("goals", "active_goals") == {"a": "B"}
    assert clone.findings("--staged") == []


def test_an_edit_is_never_guessed_at_without_its_original(goals):
    goals.edit(GOALS, "Goal a", "Mine")
    teammate = goals.clone("teammate")
    teammate.publish("--set", "goals:e=Added")
    teammate.commit()
    goals.git("pull", teammate.path)
    shutil.rmtree(goals / ".git/okf")
    assert "--set" in goals.okf("publish", "-m", "X", status=1).err


def test_an_edit_and_a_redo(goals):
    goals.publish("--set", "goals:a=Tpyo", "--set", "goals:b=Kept", summary="Mine")
    goals.edit(GOALS, "Tpyo", "Typo")
    assert goals.record(goals.okf("publish", "--redo").out.strip())["log"]["summary"] == "Mine"
    assert goals.statements("goals", "active_goals") == {"a": "Typo", "b": "Kept", "c": "Goal c", "d": "Goal d"}


@pytest.mark.parametrize("theirs", ["goals:a=Newer", "goals:e=Added"])
def test_an_old_copy_without_its_header_undoes_nothing(goals, theirs):
    copy = goals.ledger("goals")
    goals.publish("--set", theirs, env={"OKF_NOW": "2031-01-01T00:00:00Z"})
    goals.write(GOALS, json.dumps({**copy, "priorities": ["Mine"]}))
    assert "older view" in goals.okf("publish", "-m", "X", status=1).err


def test_an_edit_outlives_its_merged_branch(goals):
    goals.branch("work")
    goals.publish()
    goals.commit()
    goals.edit(GOALS, "Goal a", "Edited")
    goals.shell("git switch main && git merge work && git branch -d work")
    goals.publish()
    assert goals.statements("goals", "active_goals")["a"] == "Edited"


def test_a_hand_written_file_where_git_ignores_views_is_pointed_out(project):
    project.write("knowledge/topics/billing/index.md", "# Billing\n")
    [finding] = project.findings("--staged")
    project.shell(commands_in(finding["fix"])[0])
    assert project.findings("--staged") == []
