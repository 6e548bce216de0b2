"""okf claims a file by what it is and not by its folder, and makes no name that Windows reserves."""

import json
import os

import pytest
from support import adopt, commands_in, concept

PAGE = concept("title: Alerts", "description: How to read them", body="Zeppelin alerts.")


def tracked(project):
    return project.git("ls-files").out.splitlines()


@pytest.mark.parametrize("name", ["updates/2024-q1.md", "updates/setup/notes.md", "baseline/load.md", "dashboard/a.md"])
def test_a_page_in_one_of_okfs_folders_is_an_ordinary_concept(repository, name):
    path = f"docs/{name}"
    repository.write(path, PAGE)
    project = adopt(repository, "--bundle", "docs")
    assert path in tracked(project)
    assert project.git("check-attr", "linguist-generated", path).out.endswith("unspecified\n")
    assert project.search("zeppelin") == [path]

    project.append(path, "A correction.\n")
    project.okf("record", "restore")
    assert project.read(path) == PAGE + "A correction.\n"
    project.publish()
    project.commit()
    project.okf("mv", path, "docs/moved.md")
    project.publish()
    project.commit()
    assert path not in tracked(project)


@pytest.mark.parametrize(
    "name",
    ["updates/.DS_Store", "updates/setup/Thumbs.db", "updates/setup/snapshots/._a.md", "baseline/schema-1/a.swp"],
)
def test_litter_among_published_files_can_be_deleted(project, name):
    project.write(f"knowledge/{name}", "x")
    project.commit()
    project.git("rm", "-q", f"knowledge/{name}")
    project.publish()
    assert project.findings("--staged") == []


def test_records_snapshots_and_archives_still_cannot_be_deleted(project):
    project.write("knowledge/baseline/schema-1/log.md", "# Log\n")
    project.write("knowledge/baseline/older/clineflow_goals.yml", "version: 1\n")
    project.commit()
    published = {name for name in tracked(project) if name.startswith(("knowledge/updates/", "knowledge/baseline/"))}
    project.git("rm", "-q", *published)
    refused = {finding["path"] for finding in project.findings("--staged") if finding["rule"] == "record-immutable"}
    assert (len(published), refused) == (4, published)


def test_a_page_that_was_never_checked_brings_no_error(project):
    project.write("knowledge/updates/README.md", "No frontmatter.\n")
    project.commit()
    assert {finding["severity"] for finding in project.findings()} == {"warning"}


@pytest.mark.parametrize("name", ["updates/feed.yml", "baseline/load/log.md"])
def test_init_refuses_to_freeze_a_file_that_looks_published(repository, name):
    repository.write(f"docs/{name}", "mine: true\n")
    assert f"docs/{name}" in repository.okf("init", "--bundle", "docs", status=1).err
    assert list(repository.files()) == [f"docs/{name}"]
    (repository / f"docs/{name}").rename(repository / "elsewhere")
    adopt(repository, "--bundle", "docs")


def test_init_says_how_to_keep_editing_docs_journals(repository):
    repository.write("docs/journals/nature.md", "A review.\n")
    assert 'legacy-journal-changed = "off"' in repository.okf("init", "--no-hooks").err
    repository.append("okf.toml", '[rules]\nlegacy-journal-changed = "off"\n')
    repository.commit()
    repository.append("docs/journals/nature.md", "More.\n")
    repository.publish()
    repository.git("add", "-A")
    assert repository.findings("--staged") == []


@pytest.mark.parametrize("command", [("publish", "-m", "Described it"), ("init",)])
def test_a_new_page_beside_the_dashboard_is_committed(hooked, command):
    hooked.okf("dashboard")
    hooked.write("knowledge/dashboard/alerts.md", PAGE)
    assert "knowledge/dashboard/alerts.md" in hooked.okf("doctor", status=1).out
    for advice in commands_in(hooked.okf(*command).err):
        hooked.shell(advice)
    hooked.git("commit", "-m", "Alerts")
    assert [name for name in tracked(hooked) if "/dashboard/" in name] == ["knowledge/dashboard/alerts.md"]
    hooked.okf("doctor")
    assert hooked.okf("init", "--format", "json").json["written"] == []


@pytest.mark.parametrize("name", ["export.csv", ".private/token"])
def test_other_files_beside_the_dashboard_are_reported_and_not_exposed(project, name):
    project.write("knowledge/dashboard/alerts.md", PAGE)
    project.write(f"knowledge/dashboard/{name}", "x")
    for command in (("publish", "-m", "Described it"), ("init", "--no-hooks")):
        assert f"knowledge/dashboard/{name}" in project.okf(*command).err
        project.git("check-ignore", f"knowledge/dashboard/{name}")
    project.edit("knowledge/.gitignore", "/dashboard/\n# END okf\n", "# END okf\n/dashboard/\n")
    assert "dashboard" not in project.okf("init", "--no-hooks").said


def test_a_bundle_at_the_root_does_not_hide_source_code(repository):
    repository.write("dashboard/index.html", "Our app")
    repository.write("dashboard/app.js", "")
    assert {"dashboard/index.html", "dashboard/app.js"} <= set(tracked(adopt(repository, "--bundle", ".")))


@pytest.mark.parametrize("name", ["topics/networking/index.md", "clineflow_my notes.yml"])
def test_a_file_that_is_named_like_a_view_is_reported(project, name):
    project.write(f"knowledge/{name}", "# Ours\n")
    [add] = commands_in(project.okf("publish", "-m", "Wrote it").err)
    project.shell(add)
    assert f"knowledge/{name}" in tracked(project)
    assert project.okf("publish", "-m", "Again").err == ""


@pytest.mark.parametrize(
    ("typed", "topic"), [("aux", "aux-1"), ("COM1", "com1-1"), ("Nul.", "nul-1"), ("com10", "com10")]
)
def test_a_reserved_topic_gets_another_folder_and_is_found_by_its_name(project, typed, topic):
    assert project.okf("journal", "new", typed).out.startswith(f"knowledge/journals/{topic}/")
    assert project.publish("--journal", typed, summary="Ports").startswith(f"knowledge/updates/{topic}/")
    assert "Ports" in project.okf("log", "--topic", typed).out


def test_concepts_and_imports_avoid_reserved_names(project):
    project.write("src/a.py", "")
    project.okf("feature", "add", "prn", "--title", "Printing", "--watch", "src/a.py", "--description", "Prints")
    entities = [{"name": name, "entityType": "Pattern", "observations": ["Seen"]} for name in ("Aux", "Other")]
    relations = [{"from": "Other", "to": "Aux", "relationType": "uses"}]
    project.write("con.json", json.dumps({"entities": entities, "relations": relations}))
    project.okf("import", "ukb", "con.json")
    project.write("docs/journals/2024-01-02-lpt1.md", "# Port\n")
    project.okf("import", "journals")
    names = project.files("knowledge")
    assert {"knowledge/features/prn-1.md", "knowledge/insights/con-1/aux-1.md"} <= set(names)
    assert any(name.startswith("knowledge/journals/lpt1-1/") for name in names)
    assert "link-broken" not in project.rules()


def test_a_new_bundle_cannot_have_a_reserved_name(repository):
    assert "Windows reserves the name aux" in repository.okf("init", "--bundle", "docs/aux", status=2).err
    assert repository.files() == {}


@pytest.mark.skipif(os.name == "nt", reason="a name cannot have a colon there")
def test_a_name_with_a_colon_is_in_the_project(repository):
    repository.write("Q: why.md", PAGE)
    project = adopt(repository, "--no-hooks", "--bundle", ".")
    project.okf("verify", "Q: why.md", "--by", "reviewer/1")
    project.okf("mv", "Q: why.md", "A: because.md")
    assert "reviewer/1" in project.read("A: because.md")


def test_the_commit_hook_names_a_page_that_the_dashboard_rule_hides(hooked):
    hooked.write("knowledge/dashboard/alerts.md", PAGE)
    said = hooked.git("commit", "--allow-empty", "-m", "Alerts").said
    assert "knowledge/dashboard/alerts.md" in said
    for command in commands_in(said):
        hooked.shell(command)
    hooked.git("commit", "-m", "Alerts")
    assert "knowledge/dashboard/alerts.md" in tracked(hooked)
    assert "view-edited" not in hooked.rules()
