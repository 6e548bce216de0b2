"""A move changes where files are, and nothing else: not what Git ignores, not their modes, and not their encoding."""

import json
import os
import stat
import tracemalloc

import pytest
from support import concept

from okf import limits
from okf.bundle import documents

posix = pytest.mark.skipif(os.name == "nt", reason="needs permission bits, symlinks and a POSIX shell")


def plan(folder, *moves, status=0):
    items = [{"verb": "move", "path": old, "to": new, "reason": "Tidier"} for old, new in moves]
    return folder.okf("plan", "new", "--from", "-", stdin=json.dumps(items).encode(), status=status)


def is_ignored(folder, path):
    return folder.git("check-ignore", "-q", path, status=None).status == 0


@pytest.fixture
def team(project):
    project.write("knowledge/team/pay [1].md", concept(body="Private."))
    project.write("knowledge/team/roles.md", concept())
    return project


@posix
@pytest.mark.parametrize(
    ("file", "rule"),
    [
        ("knowledge/.gitignore", "/team/pay*"),
        (".gitignore", "team/"),
        (".git/info/exclude", "knowledge/team/pay*"),
    ],
)
def test_a_move_that_would_expose_an_ignored_file_is_refused_until_it_would_not(team, file, rule):
    team.write(file, f"{team.read(file) if (team / file).exists() else ''}{rule}")
    team.commit()
    before = team.files()
    assert "would not ignore" in plan(team, ("team", "people"), status=1).err
    refusal = team.okf("mv", "team", "people", status=1).err
    assert team.files() == before
    team.shell(refusal.split("`")[1])
    team.okf("mv", "team", "people")
    team.commit()
    assert "Private." in team.read("knowledge/people/pay [1].md")
    assert "pay" not in team.git("ls-files").out


def test_an_ignore_file_in_a_moved_folder_goes_on_working(team):
    team.write("knowledge/team/.gitignore", "/pay*\n")
    team.write("knowledge/team/.gitkeep", "")
    team.commit()
    assert "would not ignore" in team.okf("mv", "team/pay [1].md", "pay.md", status=1).err
    assert "ignore" not in team.okf("mv", "team", "all/people").err
    assert is_ignored(team, "knowledge/all/people/pay [1].md")
    assert (team / "knowledge/all/people/.gitkeep").exists()
    assert not (team / "knowledge/team").exists()


@posix
def test_a_tracked_file_leaves_git_only_on_purpose(team):
    team.write(".gitignore", "drafts/\n")
    team.commit()
    refusal = team.okf("mv", "team/roles.md", "drafts/", status=1).err
    team.shell(refusal.split("`")[1])
    assert "will not be committed" in team.okf("mv", "team/roles.md", "drafts/").err


def test_a_file_that_was_added_in_spite_of_a_rule_stays_in_git(team):
    team.write(".gitignore", "*.pdf\n")
    team.write("knowledge/team/chart.pdf", "Chart")
    team.git("add", "-f", "knowledge/team/chart.pdf")
    team.commit()
    team.okf("mv", "team", "people")
    team.commit()
    assert team.git("ls-files", "*.pdf").out == "knowledge/people/chart.pdf\n"


def test_a_file_does_not_leave_its_filter(team):
    team.write(".gitattributes", "knowledge/team/* filter=crypt\n")
    assert "crypt filter" in team.okf("mv", "team", "people", status=1).err
    team.append(".gitattributes", "knowledge/people/* filter=crypt\n")
    team.okf("mv", "team", "people")


@posix
def test_empty_folders_and_the_modes_of_folders_move_too(team):
    team.below("knowledge/team/empty/inner")
    (team / "knowledge/team").chmod(0o700)
    team.okf("mv", "team", "people")
    assert (team / "knowledge/people/empty/inner").is_dir()
    assert stat.S_IMODE((team / "knowledge/people").stat().st_mode) == 0o700
    assert not (team / "knowledge/team").exists()


@posix
def test_a_folder_can_be_moved_from_inside(team):
    assert "people/roles.md" in team.below("knowledge/team").okf("mv", ".", "../people").out


@pytest.mark.parametrize("name", ["demo.mp4", "dump.md"])
@pytest.mark.parametrize("through_plan", [False, True])
def test_a_large_file_is_moved_without_being_read(project, name, through_plan):
    size = 50 * limits.FILE_BYTES
    os.truncate(project.write(f"knowledge/{name}", "x"), size)
    tracemalloc.start()
    try:
        if through_plan:
            plan(project, (name, "media/"))
        said = project.okf(*(("plan", "apply", "ok") if through_plan else ("mv", name, "media/"))).out
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
    assert said.splitlines()[:2] == [f"wrote knowledge/media/{name}", f"removed knowledge/{name}"]
    assert (project / f"knowledge/media/{name}").stat().st_size == size


def test_a_plan_does_not_parse_a_page_again_for_each_move(folder, monkeypatch):
    for number in range(30):
        folder.write(f"n{number}.md", concept(body=f"[next](n{(number + 1) % 30}.md) [hub](hub.md)"))
    folder.write("hub.md", concept(body=" ".join(f"[n](n{number}.md)" for number in range(30))))
    plan(folder, *((f"n{number}.md", f"notes{number % 2}/") for number in range(30)))
    parsed, read = [], documents.read
    monkeypatch.setattr(documents, "read", lambda path, *rest: parsed.append(path) or read(path, *rest))
    folder.okf("plan", "apply", "ok")
    assert parsed.count("hub.md") == 1
    assert "[next](../notes0/n0.md) [hub](../hub.md)" in folder.read("notes1/n29.md")


def test_a_plan_that_could_never_be_applied_is_refused_when_it_is_made(folder):
    folder.write("a.md", concept())
    folder.write("b.md", concept())
    assert "item 2: a.md already exists" in plan(folder, ("a.md", "c.md"), ("b.md", "a.md"), status=1).err


@pytest.mark.parametrize(
    ("template", "encoding"),
    [
        ("---\na: b: c\n---\n\n[a]({})\n", "utf-8"),
        ("---\ntype: Note\n\n[a]({})\n", "utf-8"),
        ("\n---\ntype: Note\n---\n\n[a]({})\n", "utf-8"),
        ("Café [a]({})\r\n", "cp1252"),
        ("\ufeffCafé [a]({})\r\n", "utf-16-le"),
    ],
)
def test_an_unreadable_page_stops_no_move_and_has_its_links_rewritten(folder, template, encoding):
    folder.write("a.md", concept())
    folder.write("bad.md", template.format("a.md").encode(encoding))
    folder.okf("mv", "a.md", "b.md")
    assert folder.files()["bad.md"] == template.format("b.md").encode(encoding)
    folder.okf("mv", "bad.md", "sub/")
    assert folder.files()["sub/bad.md"] == template.format("../b.md").encode(encoding)


def test_a_path_that_cannot_be_rewritten_is_named(folder):
    folder.write("a.md", concept())
    folder.write("fields.md", concept("resource: a.md", "a: b: c"))
    folder.write("legacy.md", b"Caf\xe9 [a](a.md)\n")
    folder.write("unrelated.md", concept("a: b: c"))
    said = folder.okf("mv", "a.md", "été.md").err
    assert [name for name in ("fields.md", "legacy.md", "unrelated.md") if name in said] == ["fields.md", "legacy.md"]
    assert folder.files()["legacy.md"] == b"Caf\xe9 [a](a.md)\n"


def test_links_from_outside_the_bundle_are_rewritten_or_named(project):
    project.write("knowledge/a.md", concept())
    project.write("README.md", "[A](knowledge/a.md#x) [A](/knowledge/a.md) [other](a.md)\n")
    project.write("other/okf.toml", "")
    project.write("other/notes.md", "[A](../knowledge/a.md)\n")
    said = project.okf("mv", "knowledge/a.md", "knowledge/b.md").err
    assert project.read("README.md") == "[A](knowledge/b.md#x) [A](/knowledge/b.md) [other](a.md)\n"
    assert project.read("other/notes.md") == "[A](../knowledge/a.md)\n"
    assert "other/notes.md links to what moves" in said


@posix
def test_a_colon_in_a_name_is_no_drive(folder):
    folder.write("Q: why.md", concept())
    folder.okf("mv", "Q: why.md", "A: because.md")
    assert list(folder.files()) == ["A: because.md"]


@pytest.mark.parametrize("target", ["aux.md", "con/a.md"])
def test_a_name_that_windows_reserves_is_refused(folder, target):
    folder.write("a.md", concept())
    assert "Windows reserves" in folder.okf("mv", "a.md", target, status=1).err


@posix
def test_a_symlink_to_what_moves_is_named(folder):
    folder.write("old/a.md", concept())
    (folder / "alias.md").symlink_to("old/a.md")
    said = folder.okf("mv", "old", "new").err
    assert "alias.md is a symlink" in said
    assert "Point it to new/a.md." in said
