"""Git as people use it. Every case has a refusal, so that a check that passes blindly fails here."""

import os

import pytest
from support import Folder, adopt, commands_in, concept, new_repository


def refused(folder, rule, *command, **options):
    assert f"error {rule}" in folder.git(*(command or ("commit", "-m", "X")), status=1, **options).err


def refuses_then_accepts(project, name="docs/a.md", env=None):
    project.write(name, "text\n")
    project.git("add", "-A", ".")
    refused(project, "update-required", env=env)
    project.run("okf", "publish", "-m", "Über", "--set", "goals:a=Größe", env=env)
    assert "okf" not in project.git("commit", "-q", "-m", "Docs", env=env).err
    assert project.statements("goals", "active_goals")["a"] == "Größe"


@pytest.fixture
def documented(hooked):
    hooked.write("docs/a.md", "one\n")
    hooked.write("src/a.py", "one\n")
    hooked.git("add", "-A")
    hooked.git("commit", "-n", "-m", "Files")
    return hooked


def test_commit_all(documented):
    documented.append("docs/a.md", "two\n")
    refused(documented, "update-required", "commit", "-am", "X")
    documented.publish()
    documented.git("commit", "-am", "X")


def test_commit_of_named_paths(documented):
    documented.append("docs/a.md", "two\n")
    documented.append("src/a.py", "two\n")
    documented.publish()
    refused(documented.below("docs"), "update-required", "commit", "-m", "X", "--", "a.md")
    documented.write("knowledge/bad.md", "text\n")
    documented.git("add", "knowledge/bad.md")
    documented.git("commit", "-m", "X", "--", "src/a.py")


def test_amend(hooked):
    hooked.branch("work")
    record = hooked.publish()
    hooked.commit()
    hooked.edit(record, "Update", "Rewritten")
    refused(hooked, "record-immutable", "commit", "-a", "--amend", "--no-edit")


def test_the_first_commit(repository):
    repository.okf("init")
    repository.write("knowledge/bad.md", "text\n")
    repository.git("add", "-A")
    refused(repository, "frontmatter-missing")
    repository.git("rm", "-qf", "knowledge/bad.md")
    repository.git("commit", "-m", "First")


def test_a_commit_that_only_deletes(documented):
    documented.git("rm", "-q", "docs/a.md")
    refused(documented, "update-required")
    documented.shell("git reset -q --hard && git rm -rq knowledge okf.toml")
    refused(documented, "record-immutable")


def test_intent_to_add_is_not_staged(project):
    project.write("knowledge/bad.md", "text\n")
    snapshot = project.record(project.publish())["journal"]["snapshot"]
    project.git("add", "-N", "knowledge/bad.md")
    assert project.findings("--staged", "--all") == []
    project.shell(f"git rm -q --cached {snapshot} && git add -N {snapshot}")
    assert "is missing" in project.findings("--staged")[0]["message"]


def test_a_conflicted_merge(documented):
    documented.branch("other")
    documented.write("src/a.py", "other\n")
    documented.write("docs/b.md", "incoming\n")
    theirs = documented.publish()
    documented.commit()
    documented.switch("main")
    documented.write("src/a.py", "main\n")
    documented.commit()
    documented.git("merge", "other", status=1)
    documented.write("src/a.py", "both\n")
    documented.git("rm", "-qf", theirs)
    refused(documented, "record-immutable", "commit", "-am", "Merge")
    documented.okf("record", "restore")
    documented.append("docs/a.md", "slipped in\n")
    assert documented.rules() - {"view-stale"} == {"update-required"}
    refused(documented, "update-required", "commit", "-am", "Merge")
    documented.git("checkout", "docs/a.md")
    documented.git("commit", "-am", "Merge")


@pytest.mark.parametrize("inside", ["", "services/api"])
def test_a_linked_worktree(repository, tmp_path, inside):
    main = adopt(repository.below(inside))
    repository.git("worktree", "add", "-b", "work", tmp_path / "linked")
    linked = Folder(tmp_path.resolve() / "linked" / inside)
    assert linked.views() == main.views()
    refuses_then_accepts(linked)
    linked.append("docs/a.md", "more\n")
    linked.okf("journal", "note", "Late")
    refused(linked, "journal-unpublished", "commit", "-am", "X")
    assert main.statements("goals", "active_goals") == {}


def test_a_hooks_path_of_the_teams_own(repository):
    repository.git("config", "core.hooksPath", ".githooks")
    refuses_then_accepts(adopt(repository))
    assert str(repository.path) not in repository.read(".githooks/pre-commit")


def test_a_sparse_checkout(documented):
    documented.git("sparse-checkout", "set", "--sparse-index", "src", "docs")
    assert not (documented / "knowledge/updates").exists()
    documented.append("src/a.py", "two\n")
    documented.git("commit", "-am", "Code")
    assert documented.findings("--staged", "--all") == []
    documented.append("docs/a.md", "two\n")
    refused(documented, "update-required", "commit", "-am", "Docs")
    for command in (("sync",), ("publish", "-m", "X"), ("validate",)):
        assert "sparse-checkout add -- knowledge" in documented.okf(*command, status=2).err
    documented.git("sparse-checkout", "add", "knowledge")
    refuses_then_accepts(documented)


@pytest.mark.parametrize("option", ["--index-version=4", "--split-index"])
def test_other_index_formats(hooked, option):
    hooked.git("update-index", *option.split("="))
    refuses_then_accepts(hooked)


def test_sha256(tmp_path):
    project = adopt(new_repository(tmp_path / "r", "--object-format=sha256"))
    project.branch("work")
    refuses_then_accepts(project)
    project.git("rm", "-rq", "knowledge/updates/setup")
    project.git("commit", "-n", "-m", "X")
    assert project.errors("--base", "main") == {"record-immutable"}


def test_a_detached_head(hooked):
    hooked.git("checkout", "-q", "--detach")
    refuses_then_accepts(hooked)


def test_two_projects_in_a_monorepo(repository):
    api, web = adopt(repository.below("services/api")), adopt(repository.below("web app"))
    repository.branch("work")
    repository.write("docs/top.md", "no project's business\n")
    repository.commit()
    repository.git("branch", "-f", "main")
    api.publish()
    refuses_then_accepts(web)
    api.git("rm", "-rq", "knowledge/updates/setup")
    refused(repository, "record-immutable")
    assert web.findings("--staged") == []
    repository.git("commit", "-n", "-m", "X")
    assert {finding["path"].split("/knowledge")[0] for finding in repository.findings("--base", "main")} == {
        "services/api"
    }
    clone = repository.clone("clone")
    clone.okf("init")
    assert not (clone / "okf.toml").exists()
    assert clone.below("web app").views() == web.views()


def test_a_hint_from_the_top_of_a_monorepo_works(repository):
    adopt(repository.below("web app"), "--no-hooks").write("docs/a.md", "text\n")
    repository.git("add", "-A")
    repository.shell(commands_in(repository.findings("--staged")[0]["fix"])[0])
    assert repository.findings("--staged") == []


def test_autocrlf(project):
    project.publish("--set", "goals:b=B")
    project.commit()
    clone = project.clone("clone", "--config", "core.autocrlf=true")
    clone.okf("init")
    assert all(b"\r\n" in data for data in clone.files("knowledge/updates").values())
    assert clone.views() == project.views()
    assert clone.findings() == []
    clone.okf("journal", "resume", "general")
    clone.okf("journal", "note", "From Windows")
    refuses_then_accepts(clone)
    project.git("pull", clone.path)
    project.okf("sync")
    assert project.findings() == []
    assert project.views() == clone.views()


@pytest.mark.parametrize(
    "env", [{}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}], ids=["utf-8", "ascii"]
)
def test_accents_and_spaces_in_paths(tmp_path, env):
    project = adopt(new_repository(tmp_path / "my répo").below("süb dir"))
    project.write("knowledge/naïve plan.md", concept(body="[itself](na%C3%AFve%20plan.md)"))
    refuses_then_accepts(project, "docs/größe 日本.md", env)
    project.write("knowledge/bäd [1].md", "text\n")
    project.git("add", "-A")
    assert "süb dir/knowledge/bäd [1].md:1:1" in project.git("commit", "-m", "X", status=1, env=env).err


@pytest.mark.parametrize("synthetic_merge", [False, True])
def test_a_base_that_has_moved_on(project, synthetic_merge):
    project.branch("work")
    project.write("docs/a.md", "text\n")
    project.commit()
    project.switch("main")
    project.write("knowledge/bad.md", "main's own problem\n")
    project.publish()
    project.commit()
    project.shell("git checkout -q --detach main && git merge --no-ff work" if synthetic_merge else "git switch work")
    assert project.rules("--base", "main") == {"update-required"}
    project.publish()
    project.commit()
    assert project.findings("--base", "main") == []


def test_an_all_zero_base(project):
    assert "--base origin/main" in project.okf("validate", "--base", "0" * 40, status=2).err


def test_a_hook_of_another_repository_does_not_leak_in(project, tmp_path):
    other = new_repository(tmp_path / "other")
    project.write("docs/a.md", "text\n")
    project.git("add", "-A")
    env = {"GIT_DIR": os.fspath(other / ".git"), "GIT_INDEX_FILE": os.fspath(other / ".git/index")}
    assert project.errors("--staged", env=env) == {"update-required"}
