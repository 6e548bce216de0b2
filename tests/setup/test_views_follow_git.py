"""The local views follow the Git commands that run no post-checkout, post-merge or post-rewrite hook."""

import pytest


def goals(folder):
    return folder.statements("goals", "active_goals")


@pytest.fixture
def forked(hooked):
    """On main, beside a branch `topic` that sets a goal."""
    hooked.branch("topic")
    hooked.publish("--set", "goals:a=Alpha")
    hooked.commit()
    hooked.switch("main")
    return hooked


@pytest.mark.parametrize(
    ("bring", "undo"),
    [
        ("git cherry-pick topic", "git revert --no-edit HEAD"),
        ("git format-patch -1 --stdout topic | git am", "git reset --hard HEAD~"),
        ("git cherry-pick -n topic", "git stash"),
    ],
)
def test_a_record_comes_and_goes(forked, bring, undo):
    forked.shell(bring)
    assert goals(forked) == {"a": "Alpha"}
    forked.shell(undo)
    assert goals(forked) == {}
    assert forked.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("option", ["--include-untracked", "--all"])
def test_a_stash_comes_back(hooked, option):
    hooked.publish("--set", "goals:a=Alpha")
    hooked.git("stash", option)
    hooked.git("stash", "pop")
    assert goals(hooked) == {"a": "Alpha"}


def test_a_cherry_pick_names_the_conflict_that_it_makes(forked):
    forked.publish("--set", "goals:a=Other")
    forked.commit()
    assert forked.git("cherry-pick", "topic").err.count("in conflict: goals:a") == 1


def test_an_edited_view_is_kept_and_reported_once(forked):
    forked.git("cherry-pick", "topic")
    forked.edit("knowledge/clineflow_goals.yml", "Alpha", "Beta")
    assert forked.git("switch", "--detach", "HEAD~").err.count("was edited") == 1
    assert forked.git("-C", ".", "switch", "--detach", "topic~").err.count("was edited") == 1
    forked.git("reset", "--hard")
    assert goals(forked) == {"a": "Beta"}


def test_an_abandoned_rebase(hooked):
    for name in ("one", "two"):
        hooked.branch(name, "main")
        hooked.write("a.txt", name)
        hooked.publish("--set", f"goals:{name}=Goal")
        hooked.commit()
    hooked.git("rebase", "one", status=1)
    hooked.git("rebase", "--abort")
    assert goals(hooked) == {"two": "Goal"}
