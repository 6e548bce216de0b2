"""Branches that are open while the bundle moves keep their work, however they meet the move."""

import pytest
from support import concept

MINE = {"old": "From before", "mine": "My goal"}


def move(project, to="kb", source="knowledge"):
    settings = project.read("okf.toml")
    project.append("okf.toml", '[rules]\nrecord-immutable = "off"\n')
    project.commit("Allow the move")
    (project / to).parent.mkdir(exist_ok=True)
    project.git("mv", source, to)
    project.write("okf.toml", settings.replace(f'"{source}', f'"{to}'))
    project.publish(summary="Moved")
    return project.commit("Move")


def goals(project):
    shown = project.okf("show", "goals", "--format", "json").json
    return {entry["id"]: entry["statement"] for entry in shown["active_goals"]}


def finish(project):
    """Run `okf sync`, and end whatever Git has under way."""
    while True:
        project.okf("sync")
        project.git("add", "-A")
        if not (project / ".git/rebase-merge").exists():
            return project.commit()
        project.git("rebase", "--continue", status=None)


@pytest.fixture(params=["general", "login"])
def parted(hooked, request):
    """Git leaves a new topic's files in the old folder, and reports a conflict for those of a topic that it knows."""
    hooked.publish("--set", "goals:old=From before")
    hooked.commit()
    hooked.branch("open")
    hooked.okf("journal", "new", request.param)
    hooked.write("knowledge/notes/mine.md", concept("title: Mine", "description: Mine."))
    hooked.publish("--set", "goals:mine=My goal")
    hooked.commit()
    hooked.switch("main")
    return hooked


@pytest.mark.parametrize(
    "meeting",
    [
        "git switch open; git merge main",
        "git switch open; git rebase main",
        "git switch open; git merge --squash main",
        "git switch -c next; git merge open",
        "git switch -c next; git merge --squash open",
        "git switch -c next; git cherry-pick open",
    ],
)
def test_an_open_branch_keeps_its_work(parted, meeting):
    move(parted)
    parted.shell(meeting, status=None)
    finish(parted)
    assert goals(parted) == MINE
    assert (parted / "kb/notes/mine.md").is_file()
    assert not parted.files("knowledge")
    assert parted.errors("--base", "main") == parted.errors() == set()


def test_a_pull_request_from_before_the_move_fails_and_so_does_its_merge_commit(parted):
    move(parted, "docs/kb")
    parted.switch("open")
    assert parted.errors("--base", "main") == {"bundle-moved"}
    parted.branch("merged", "main")
    said = parted.git("-c", "merge.directoryRenames=false", "merge", "open").said
    assert "okf sync" in said
    assert parted.errors("--base", "main") == {"bundle-moved"}
    assert "bundle-moved" in parted.rules(severity="warning")


def test_the_move_fails_while_the_base_has_work_that_it_lacks(parted):
    parted.branch("moving")
    move(parted)
    parted.switch("main")
    parted.git("merge", "moving~")
    parted.git("merge", "open")
    parted.switch("moving")
    assert parted.errors("--base", "main") == {"bundle-moved"}
    parted.git("merge", "main", status=None)
    finish(parted)
    assert goals(parted) == MINE
    assert parted.errors("--base", "main") == set()


def test_a_merge_across_the_move_may_not_drop_or_change_a_record(parted):
    move(parted)
    parted.switch("open")
    parted.git("merge", "--no-commit", "main", status=None)
    parted.okf("sync")
    parted.git("add", "-A")
    assert parted.errors("--staged") == set()
    [record] = [name for name, data in parted.files("kb/updates").items() if b'"My goal"' in data]
    parted.edit(record, "My goal", "Another goal")
    parted.git("add", "-A")
    assert "record-immutable" in parted.errors("--staged")
    parted.git("rm", "-qf", record)
    assert "record-immutable" in parted.errors("--staged")
    parted.okf("record", "restore")
    assert parted.errors("--staged") == set()
    assert goals(parted) == MINE


def test_a_branch_without_records_passes_and_takes_its_ledger_edit_along(hooked):
    hooked.branch("open")
    hooked.write("app.txt", "a\n")
    hooked.commit()
    hooked.switch("main")
    hooked.write("app.txt", "b\n")
    move(hooked)
    hooked.switch("open")
    assert hooked.errors("--base", "main") == set()
    hooked.edit("knowledge/clineflow_goals.yml", "priorities: []", "priorities: [Ship it]")
    hooked.git("merge", "main", status=1)
    hooked.write("app.txt", "c\n")
    hooked.git("add", "app.txt")
    assert hooked.errors("--staged") == set()
    hooked.okf("sync", status=1)
    assert not hooked.files("knowledge")
    assert hooked.record(hooked.publish())["ledger_changes"][0]["statement"] == "Ship it"


def test_sync_leaves_other_files_and_other_bundles_where_they_are(parted):
    move(parted)
    parted.write("knowledge/README.md", "The bundle is in kb now.\n")
    parted.shell("mkdir -p tests/data; cp -R kb/updates tests/data")
    parted.commit()
    fixtures = parted.files("tests")
    parted.git("-c", "merge.directoryRenames=false", "merge", "open")
    assert "knowledge/notes/mine.md" in parted.okf("sync").err
    assert goals(parted) == MINE
    assert set(parted.files("knowledge")) == {"knowledge/README.md", "knowledge/notes/mine.md"}
    assert parted.files("tests") == fixtures


def test_a_commit_is_retracted_by_its_own_records_across_the_move(hooked):
    hooked.publish("--set", "goals:old=From before")
    before = hooked.commit()
    moved = move(hooked)
    assert len(hooked.record(hooked.okf("record", "retract", "--commit", moved).out.strip())["retracts"]) == 1
    assert goals(hooked) == {"old": "From before"}
    hooked.okf("record", "retract", "--commit", before)
    assert goals(hooked) == {}


def test_an_unpublished_journal_follows_a_move_that_is_pulled(hooked):
    hooked.branch("moving")
    move(hooked)
    hooked.switch("main")
    hooked.okf("journal", "note", "Not published yet")
    assert "okf sync" in hooked.git("merge", "moving").said
    hooked.okf("sync")
    assert not hooked.files("knowledge")
    assert "Not published yet" in hooked.read(hooked.record(hooked.publish())["journal"]["snapshot"])


def test_a_symlink_in_the_old_place_is_left_alone(project):
    project.git("mv", "knowledge", "kb")
    (project / "knowledge").symlink_to("kb")
    project.edit("okf.toml", '"knowledge"', '"kb"')
    before = project.files("kb")
    project.okf("sync")
    assert project.files("kb") == before


def test_a_move_that_is_rebased_onto_new_records_fails_until_they_follow(parted):
    parted.branch("moving")
    move(parted)
    parted.switch("main")
    parted.git("merge", "moving~")
    parted.git("merge", "open")
    parted.git("-c", "merge.directoryRenames=false", "rebase", "main", "moving")
    assert parted.errors("--base", "main") == {"bundle-moved"}
    finish(parted)
    assert goals(parted) == MINE
    assert parted.errors("--base", "main") == set()


def test_a_move_in_one_step_is_refused_with_the_way_to_do_it(hooked):
    hooked.git("mv", "knowledge", "kb")
    hooked.edit("okf.toml", '"knowledge"', '"kb"')
    assert 'record-immutable = "off"' in hooked.git("commit", "-am", "Move", status=1).said


def test_redo_does_not_take_a_moved_record_for_an_uncommitted_one(project):
    project.git("mv", "knowledge", "kb")
    project.edit("okf.toml", '"knowledge"', '"kb"')
    before = project.files("kb/updates")
    project.okf("publish", "--redo", "-m", "Moved", status=1)
    assert project.files("kb/updates") == before


@pytest.mark.parametrize(
    "meeting", ["switch open; git merge --no-commit main", "switch -c next; git merge --no-commit open"]
)
def test_a_page_that_no_record_covers_follows_the_bundle(hooked, meeting):
    hooked.branch("open")
    hooked.write("knowledge/guides/new.md", concept("title: New", "description: New."))
    hooked.shell("git add -A; git commit -qm Page --no-verify")
    hooked.switch("main")
    move(hooked)
    hooked.shell(f"git {meeting}")
    stranded = [found["path"] for found in hooked.findings("--staged") if found["rule"] == "bundle-moved"]
    assert stranded == ["knowledge/guides/new.md"]
    hooked.okf("sync")
    assert (hooked / "kb/guides/new.md").is_file()
    assert not hooked.files("knowledge")
    assert "bundle-moved" not in hooked.rules("--staged")
