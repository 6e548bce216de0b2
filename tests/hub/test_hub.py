"""The hub, insights, and sharing them."""

import asyncio
import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters, stdio_client
from support import SCRIPTS, Folder, adopt, commands_in, concept, new_repository

from okf.hub import ukb_entities, ukb_file
from okf.search import pages

RETRY = (
    "--title",
    "Retry budget",
    "--problem",
    "Retries multiply an outage across services.",
    "--solution",
    "Cap retries at a tenth of calls.",
)


@pytest.fixture(autouse=True)
def home(isolated, tmp_path, monkeypatch):
    monkeypatch.setenv("OKF_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def billing(tmp_path):
    billing = adopt(new_repository(tmp_path / "billing"), "--no-hooks")
    billing.write("knowledge/guides/invoices.md", concept("title: Invoices", body="A walrus pays."))
    billing.publish("--set", "goals:pay=Pay the walrus", summary="Billed the walrus")
    billing.commit()
    billing.okf("hub", "add", "--team", "Money")
    return billing


def found(folder, *words):
    return sorted(
        result["id"] for result in folder.okf("search", "--all-projects", *words, "--format", "json").json["results"]
    )


def members(folder):
    return {row["id"]: row for row in folder.okf("hub", "list", "--format", "json").json["projects"]}


def entity(name, said, at="2020-01-01T00:00:00Z"):
    return {"name": name, "entityType": "CodingInsight", "observations": [said], "metadata": {"last_updated": at}}


def test_nothing_is_registered_unasked(project, home):
    project.okf("insight", "add", *RETRY)
    project.okf("context", "retry")
    project.okf("dashboard")
    project.okf("search", "--all-projects", "retry", status=1)
    assert members(project) == {}
    assert not home.exists()


def test_one_project_reaches_another(project, billing, folder):
    folder.write("note.md", concept(body="Another walrus."))
    project.okf("hub", "add", folder.path)
    names = found(project, "walrus")
    assert {"default:folder/note", "money:billing/guides/invoices", "money:billing/goals:pay"} < set(names)
    for name in names:
        assert "walrus" in project.okf("show", name).out
    assert found(project, "walrus", "--team", "default") == ["default:folder/note"]
    project.okf("show", "money:billing/../../repository/knowledge/index", status=1)
    project.okf("hub", "remove", "folder")
    assert "default:folder/note" not in found(project, "walrus")
    assert list(members(project)) == ["money:billing"]


def test_it_follows_the_files_and_can_be_rebuilt(billing, home):
    clone = billing.clone("elsewhere")
    clone.write("knowledge/new.md", concept(body="heron"))
    clone.git("rm", "-q", "knowledge/guides/invoices.md")
    clone.commit()
    assert found(clone, "heron") == []
    billing.git("pull", "-q", clone.path, "main")
    assert found(clone, "heron") == ["money:billing/new"]
    assert found(clone, "invoices") == []
    for damage in (lambda file: file.unlink(), lambda file: file.write_bytes(b"junk" * 999)):
        damage(home / "hub.sqlite")
        assert found(clone, "heron") == ["money:billing/new"]
    (home / "projects.json").write_text("{")
    clone.okf("hub", "add", status=2)
    assert (home / "projects.json").read_text() == "{"
    assert clone.okf("context", "heron").err == ""


def test_clones_and_worktrees_count_once_and_namesakes_twice(billing, tmp_path):
    billing.git("worktree", "add", "-q", "../worktree")
    copies = [billing.clone("clone"), billing.clone("shallow", "--depth", "1"), Folder(tmp_path / "worktree")]
    assert [copy.okf("hub", "add").out for copy in copies] == ["money:billing\n"] * 3
    namesake = adopt(new_repository(tmp_path / "other/billing"), "--no-hooks")
    assert namesake.okf("hub", "add", "--team", "money").out == "money:billing-2\n"
    namesake.okf("hub", "add", "--name", "billing", status=1)
    shutil.rmtree(billing.path)
    assert found(namesake, "invoices") == ["money:billing/guides/invoices"]
    copies[1].path.rename(tmp_path / "moved")
    namesake.okf("hub", "add", tmp_path / "moved")
    assert members(namesake)["money:billing"]["path"] == str(tmp_path / "moved")


def test_a_moved_or_broken_project_stops_no_other(project, billing, tmp_path):
    project.write("knowledge/a.md", concept(body="invoices"))
    project.okf("hub", "add")
    billing.path.rename(tmp_path / "moved")
    result = project.okf("search", "--all-projects", "invoices")
    assert "money:billing" in result.err
    assert "billing" not in result.out
    assert not members(project)["money:billing"]["available"]
    project.okf("hub", "export", "--team", "money", status=1)
    assert project.okf("hub", "add", tmp_path / "moved").out == "money:billing\n"
    assert len(found(project, "invoices")) == 2
    (tmp_path / "moved/okf.toml").write_text("[")
    assert found(project, "invoices") == ["default:repository/a"]


def test_concurrent_writers(folder):
    for number in range(5):
        folder.write(f"{number}/a.md", concept(body="walrus"))
    running = [subprocess.Popen(["okf", "hub", "add", str(number)], cwd=folder.path) for number in range(5)]
    assert [process.wait() for process in running] == [0] * 5
    assert len(found(folder, "walrus")) == 5


def test_insights(project, billing):
    billing.okf("insight", "add", *RETRY, "--category", "core-system-pattern", "--significance", "8")
    billing.okf(
        "insight",
        "add",
        "--title",
        "Jitter",
        "--problem",
        "Clients wake together.",
        "--solution",
        "Randomise waits.",
        "--relation",
        "builds on=retry-budget",
    )
    billing.publish()
    assert billing.findings() == []
    assert "(retry-budget.md)" in billing.read("knowledge/insights/jitter.md")
    rows = billing.okf("insight", "list", "--format", "json").json["insights"]
    assert [(row["id"], row["category"], row["significance"]) for row in rows] == [
        ("jitter", "transferable-pattern", 5),
        ("retry-budget", "core-system-pattern", 8),
    ]
    (line,) = project.briefing("retry an outage")["sections"]["other_projects"]
    assert "money:billing/insights/retry-budget" in line
    assert "other_projects" not in {
        **project.briefing("colour of the footer calls")["sections"],
        **billing.briefing("retry an outage")["sections"],
    }
    similar = (
        "--title",
        "Cap your retries",
        "--problem",
        "An outage is multiplied by retries across services.",
        "--solution",
        "Cap them at a tenth of all calls.",
    )
    for adder in (project, billing):
        assert "tenth" in adder.shell(commands_in(adder.okf("insight", "add", *similar, status=1).err)[0]).out
    project.okf("insight", "add", *similar, "--anyway")
    export = billing.okf("hub", "export", "--team", "money").json
    assert export["relations"] == [{"from": "Jitter", "to": "Retry budget", "relationType": "builds on"}]
    assert {key: export["entities"][1][key] for key in ("entityType", "significance", "solution")} == {
        "entityType": "CoreSystemPattern",
        "significance": 8,
        "solution": {"description": RETRY[-1]},
    }


def test_an_export_is_stable_kept_current_and_overwrites_nothing(billing, folder):
    billing.okf("insight", "add", *RETRY)
    folder.write("team.json", json.dumps({"entities": [entity("Theirs", "heron")]}))
    refusal = folder.okf("hub", "export", "--team", "money", "team.json", status=1)
    folder.shell(commands_in(refusal.err)[0])
    folder.okf("hub", "export", "--team", "money", "team.json", "--keep-current")
    first = folder.read("team.json")
    assert folder.okf("hub", "list", env={"OKF_NOW": "2999-01-01T00:00:00Z"}).err == ""
    assert folder.read("team.json") == first
    assert [entry["name"] for entry in json.loads(first)["entities"]] == ["Retry budget", "Theirs"]
    assert str(billing.path) not in first
    billing.edit("knowledge/insights/retry-budget.md", "\nCap retries at a tenth", "\nCap retries at a fifth")
    folder.okf("hub", "list")
    assert "a fifth" in folder.read("team.json")
    folder.edit("team.json", "a fifth", "by hand")
    assert "by hand" in folder.read(folder.okf("hub", "list").err.rpartition("saved as ")[2].strip())
    folder.okf("hub", "export", "--team", "money", "team.json", "--no-keep-current")
    billing.append("knowledge/insights/retry-budget.md", "Use ghp_" + "a1b2c3d4e5f6" * 3)
    folder.okf("hub", "export", "--team", "money", "team.json", status=1)
    assert "ghp_" not in folder.read("team.json")


@pytest.fixture
def outdated_export(billing, folder):
    """The content of team.json, which is kept current and no longer matches the insight."""
    billing.okf("insight", "add", *RETRY)
    folder.okf("hub", "export", "--team", "money", "team.json", "--keep-current")
    billing.edit("knowledge/insights/retry-budget.md", "\nCap retries at a tenth", "\nCap retries at a fifth")
    return folder.read("team.json")


def test_reading_the_hub_never_exports(project, folder, outdated_export):
    assert found(project, "fifth") == ["money:billing/insights/retry-budget"]
    project.okf("search", "--team", "money", "fifth")
    project.okf("show", "money:billing/insights/retry-budget")
    project.okf("context", "retry budget")
    project.okf("dashboard", "--all-projects")
    assert folder.read("team.json") == outdated_export


def test_the_mcp_search_never_exports(project, folder, outdated_export):
    async def search():
        command = str(SCRIPTS / "okf")
        server = StdioServerParameters(command=command, args=["mcp"], cwd=project.path, env=dict(os.environ))
        async with Client(stdio_client(server)) as client:
            return await client.call_tool("search", {"query": "fifth", "team": "money"})

    assert len(asyncio.run(search()).structured_content["results"]) == 1
    assert folder.read("team.json") == outdated_export


@pytest.mark.parametrize("command", [("hub", "add"), ("insight", "add", *RETRY, "--anyway")], ids=["hub", "insight"])
def test_adding_refreshes_an_export(project, folder, outdated_export, command):
    project.okf(*command)
    assert "a fifth" in folder.read("team.json")


@pytest.mark.parametrize("content", ["{", '{"format": 99}', None], ids=["damaged", "later", "a folder"])
def test_an_unusable_list_of_projects_does_not_fail_insight_add(project, home, content):
    Folder(home).write("projects.json" if content else "projects.json/file", content or "")
    assert "projects.json" in project.okf("insight", "add", *RETRY).err
    assert "a tenth" in project.read("knowledge/insights/retry-budget.md")
    assert "projects.json" in project.okf("hub", "list", status=2).err


def test_an_imported_file_is_followed_and_the_newest_copy_wins(folder):
    for name, said, at in (("a", "old walrus", "2020-01-01T00:00:00Z"), ("b", "new walrus", "2020-01-01T00:00:00.5Z")):
        folder.write(f"{name}.json", json.dumps({"entities": [entity("Same", said, at)], "metadata": {"team": "ui"}}))
        result = folder.okf("hub", "import", f"{name}.json")
    assert "ui:a/same" in result.err
    assert "old walrus" in folder.okf("show", "ui:a/same").out
    assert folder.okf("hub", "export", "--team", "ui").json["entities"][0]["observations"] == ["new walrus"]
    folder.write("a.json", json.dumps({"entities": [entity("Same", "heron", "2021-01-01T00:00:00Z")]}))
    assert found(folder, "heron") == ["ui:a/same"]
    assert folder.okf("hub", "export", "--team", "ui").json["entities"][0]["observations"] == ["heron"]
    folder.write("a.json", "<<<<<<< HEAD\n")
    assert "a.json" in folder.okf("search", "--all-projects", "walrus").err


def test_importing_again_takes_what_is_newer_but_keeps_edits(project):
    def bring(said, at):
        project.write(
            "ui.json",
            json.dumps(
                {"entities": [entity(name, said, at) for name in ("Kept", "Edited")], "relations": [{"from": "Nobody"}]}
            ),
        )
        return [entry["path"] for entry in project.okf("import", "ukb", "ui.json", "--format", "json").json["skipped"]]

    assert bring("first", "2020-01-01T00:00:00Z") == ["relations[0]"]
    project.append("knowledge/insights/ui/edited.md", "- Mine\n")
    assert bring("second", "2021-01-01T00:00:00Z") == ["relations[0]", "ui-edited"]
    assert len(bring("older", "2019-01-01T00:00:00Z")) == 3
    project.okf("hub", "add")
    assert [e["observations"] for e in project.okf("hub", "export", "--team", "default").json["entities"]] == [
        ["first", "Mine"],
        ["second"],
    ]


WORDS = st.text("ab _*\\[]:#-`\n<é", max_size=8)
NAMES = WORDS.filter(str.strip)
VALUES = WORDS | st.integers(0, 12) | st.dictionaries(WORDS, WORDS | st.lists(WORDS, max_size=2), max_size=2)
OPTIONAL = {"entityType": WORDS, "significance": VALUES, "problem": VALUES, "quick_reference": VALUES, "id": WORDS}
OBSERVATIONS = st.lists(WORDS | st.fixed_dictionaries({"content": VALUES, "date": WORDS}), max_size=3)


@settings(max_examples=300)
@given(
    st.fixed_dictionaries({"name": NAMES}, optional={**OPTIONAL, "observations": OBSERVATIONS}),
    st.lists(st.tuples(NAMES, NAMES), max_size=2),
)
def test_any_entity_survives_being_a_concept(original, ends):
    relations = [
        {"from": original["name"], "to": to, "relationType": kind, "id": n} for n, (to, kind) in enumerate(ends)
    ]
    export = ukb_file.read(json.dumps({"entities": [original], "relations": relations}).encode())
    ((*_, path, data),) = ukb_entities.to_concepts(export, "", "process:test")
    assert ukb_entities.to_entity(pages.read(path, data, "0.2", "")) == (
        original,
        relations,
    )
    assert ukb_entities.is_unedited(data)


@pytest.mark.parametrize("name", ["ui", "resi"])
@pytest.mark.parametrize("through", ["project", "hub"])
def test_the_real_exports_survive(project, sample, name, through):
    source = sample("ukb") / f"{name}.json"
    if through == "project":
        project.okf("import", "ukb", source)
        project.publish()
        assert project.findings() == []
        project.okf("hub", "add", "--team", name)
    else:
        project.okf("hub", "import", source)
    before, after = json.loads(source.read_text()), project.okf("hub", "export", "--team", name).json
    for key in ("entities", "relations"):
        assert sorted(json.dumps(e, sort_keys=True) for e in after[key]) == sorted(
            json.dumps(e, sort_keys=True) for e in before[key]
        )
    assert after["metadata"]["total_relations"] == len(before["relations"])
