"""Kills, full disks, races and hostile branches: nothing is lost, and the next command just works."""

import errno
import itertools
import json
import os
import shutil
import subprocess

import pytest
from faults import KILLED, run_with_fault
from support import Folder, write_schema_1

posix = pytest.mark.skipif(os.name == "nt", reason="needs fork and symlinks")
GOALS = "knowledge/clineflow_goals.yml"


def publishing(project):
    project.publish("--set", "goals:a=Old")
    project.commit()
    project.okf("journal", "note", "My own words")
    project.edit(GOALS, "priorities: []", "priorities: [Edited in]")
    return ("publish", "-m", "New", "--set", "goals:a=New")


def published(project):
    assert project.statements("goals", "active_goals") == {"a": "New"}
    assert list(project.statements("goals", "priorities").values()) == ["Edited in"]
    assert any(b"My own words" in data for data in project.files("knowledge/journals").values())


def redoing(project):
    project.publish("--set", "goals:a=Wrong", "--set", "priorities:b=Edited in")
    project.okf("journal", "note", "My own words")
    return ("publish", "--redo", "--set", "goals:a=New")


def syncing(project):
    project.okf("journal", "note", "My own words")
    journal = project.record(project.publish("--set", "goals:a=New", "--set", "priorities:b=Edited in"))["journal"][
        "path"
    ]
    project.commit()
    for name in (*project.views(), journal):
        (project / name).unlink()
    return ("sync",)


def migrating(project):
    project.shell("git rm -rq . && git clean -fdxq")
    write_schema_1(project)
    project.commit()
    return ("migrate",)


def migrated(project):
    assert list(project.statements("goals", "active_goals").values()) == ["Ship sign-on"]
    assert "Ship sign-on" in project.read("knowledge/baseline/schema-1/clineflow_goals.yml")
    assert GOALS not in project.git("ls-files").out


def redacting(project):
    project.okf("journal", "note", "The code is 8271")
    project.publish("--set", "goals:a=Use 8271!")
    project.commit()
    return ("record", "redact", "--text", "8271!", "--text", "is 8271")


def redacted(project):
    assert project.statements("goals", "active_goals") == {"a": "Use [REDACTED]"}
    assert b"is 8271" not in b"".join(project.files().values())


def records(project):
    return {name for name in project.files("knowledge") if "/updates/" in name and name.endswith(".yml")}


@posix
@pytest.mark.parametrize("fault", ["kill", errno.ENOSPC])
@pytest.mark.parametrize(
    ("prepare", "verify"),
    [(publishing, published), (redoing, published), (syncing, published), (migrating, migrated), (redacting, redacted)],
)
def test_a_fault_at_every_write(project, tmp_path, prepare, verify, fault):
    command = prepare(project)
    before = project.files()
    for point in itertools.count():
        copy = Folder(shutil.copytree(project.path, tmp_path / f"copy{point}"))
        status = run_with_fault(copy, command, point, fault)
        if status is None:
            break
        assert status in ((KILLED,) if fault == "kill" else (0, 2)), point
        assert not [name for name in copy.files() if name.endswith("okf-tmp")]
        copy.okf("status")
        took_effect = records(copy) != records(project)
        assert took_effect or status != 0, f"an acknowledged record was lost at write {point}"
        if not took_effect:
            assert command == ("sync",) or copy.files() == before, point
            copy.okf(*command)
        copy.okf("sync")
        verify(copy)
        assert copy.errors("--staged", "--all") == set(), point
    assert point >= 8


@posix
def test_a_read_only_file_system(project):
    before = project.files()
    assert run_with_fault(project, ("publish", "-m", "X"), 0, errno.EROFS) == 2
    assert project.files() == before
    for command in ("validate", "status", "sync"):
        assert run_with_fault(project, (command,), 0, errno.EROFS) in (None, 0)
    project.publish()


def test_a_locked_index_does_not_lose_the_record(project):
    project.write(".git/index.lock", "")
    result = project.okf("publish", "-m", "X")
    (project / ".git/index.lock").unlink()
    project.shell(result.err.split("`")[-2])
    assert result.out.strip() in project.git("ls-files").out
    assert project.findings("--staged") == []


def test_damaged_local_state_stops_nothing(project):
    project.publish("--set", "goals:a=A")
    project.okf("validate")
    views = project.views()
    for junk in (b"\x00junk", b"", b'{"views": 3, "writes": [1], "main": 7}'):
        for file in (*(project / ".git/okf").rglob("*"), project / ".git/okf/state/pending.json"):
            if not file.is_dir():
                file.write_bytes(junk)
        project.okf("sync")
        assert project.views() == views
        assert project.findings() == []
    project.publish()


def test_twenty_publishers_at_once(project):
    commands = [
        ["okf", "publish", "-m", f"Update {n}", "--set", f"goals:g{n}=G", "--set", f"priorities:last={n}"]
        for n in range(20)
    ]
    running = [subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True) for command in commands]
    paths = [process.communicate()[0].strip() for process in running]
    assert [process.returncode for process in running] == [0] * 20
    assert sorted(project.record(path)["okf"]["seq"] for path in paths) == list(range(2, 22))
    assert len(project.statements("goals", "active_goals")) == 20
    assert project.findings("--staged") == project.findings() == []


@pytest.mark.parametrize("key", ["path", "snapshot"])
@pytest.mark.parametrize(
    "target",
    [
        "../outside/journals/a/b.md",
        "/outside/journals/a/b.md",
        ".git/hooks/journals/a.md",
        "src/app.py",
        "knowledge/journals/..\\..\\..\\b.md",
        "C:/journals/a/b.md",
    ],
)
def test_a_record_cannot_point_outside_the_bundle(project, tmp_path, key, target):
    path = project.publish()
    record = project.record(path)
    project.write(path, json.dumps({**record, "journal": {**record["journal"], key: target}}))
    project.okf("sync", status=1)
    assert project.errors() == {"record-invalid"}
    assert [entry.name for entry in tmp_path.iterdir()] == ["repository"]
    assert not (project / "src").exists()


@posix
@pytest.mark.parametrize(
    "link",
    [
        "knowledge",
        "knowledge/topics",
        "knowledge/journals",
        "knowledge/journals/setup",
        "knowledge/updates",
        "knowledge/log.md",
        "knowledge/index.md",
        "okf.toml",
    ],
)
def test_a_symlink_is_never_followed(project, folder, link):
    folder.write("private.md", "---\nCANARY\n")
    folder.write("x/private.yml", "CANARY: [")
    before = folder.files()
    place = project / link
    target = folder.path if place.is_dir() else folder / "private.md"
    shutil.rmtree(place) if place.is_dir() else place.unlink()
    place.symlink_to(target)
    commands = [
        ("sync",),
        ("sync", "--discard"),
        ("hook", "post-merge"),
        ("validate",),
        ("publish", "-m", "X"),
        ("init",),
        ("show", "private"),
        ("record", "restore"),
    ]
    for command in commands:
        said = project.okf(*command, status=None).said
        assert "CANARY" not in said
        assert "private." not in said
    assert folder.files() == before
