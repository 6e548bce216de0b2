"""The usage log."""

import subprocess
import sys

from support import Folder, concept

from okf import limits


def at(time):
    return {"OKF_NOW": f"2030-01-01T{time}:00Z"}


def test_reads_and_gaps_are_logged_and_never_committed(project):
    project.write("knowledge/a.md", concept())
    project.commit()
    project.okf("show", "a", env=at("09:00"))
    project.okf("show", "goals", env=at("09:01"))
    project.okf("gap", "Nothing on", "ghp_" + "a1b2c3d4e5f6" * 3, env=at("09:20"))
    project.okf("search", "walrus", env=at("09:40"))
    project.okf("show", "knowledge/a.md", env=at("11:00"))
    project.okf("show", "a.md", env={"OKF_SESSION": "named"})
    reads, gaps = project.usage(), project.usage("gaps")
    assert [event["subject"] for event in reads] == ["knowledge/a.md"] * 3
    assert reads[0]["at"] == "2030-01-01T09:00:00Z"
    assert [(event["kind"], event["subject"]) for event in gaps] == [
        ("gap", "Nothing on [REDACTED]"),
        ("search", "walrus"),
    ]
    assert reads[0]["session"] == gaps[1]["session"] != reads[1]["session"] != reads[2]["session"] == "named"
    assert len(project.okf("gap", "--format", "json").json["gaps"]) == 2
    assert project.git("status", "--porcelain").out == ""


def test_it_can_be_switched_off(project):
    project.write("knowledge/a.md", concept())
    for env in ({"OKF_NO_USAGE": "1"}, {}):
        project.okf("show", "a", env=env) if env else project.append("okf.toml", "[usage]\nenabled = false\n")
        project.okf("show", "a", env=env)
        project.okf("search", "walrus", env=env)
        project.okf("gap", "Something", env=env, status=1)
    assert not (project / ".git/okf/state/usage").exists()


def test_it_is_bounded_and_outlives_damage(project, monkeypatch):
    monkeypatch.setattr(limits, "USAGE_BYTES", 2000)
    project.write("knowledge/a.md", concept())
    project.okf("gap", "Kept")
    for _ in range(40):
        project.okf("show", "a")
    assert (project / ".git/okf/state/usage/reads.jsonl").stat().st_size <= 2000
    assert project.usage()[-1]["number"] == 40
    project.append(".git/okf/state/usage/gaps.jsonl", '[1]\n{"number": "x"}\n{"number": 2, "at')
    project.okf("gap", "Added")
    assert [gap["note"] for gap in project.okf("gap", "--format", "json").json["gaps"]] == ["Kept", "Added"]


def test_writers_in_several_worktrees_lose_nothing(project):
    project.git("worktree", "add", "-q", "../second")
    script = "import okf; from okf.recall import usage; p = okf.open_project(); [usage.log_read(p, 'a.md') for _ in range(50)]"
    places = [project, Folder(project.path.parent / "second")] * 2
    assert [p.wait() for p in [subprocess.Popen([sys.executable, "-c", script], cwd=f.path) for f in places]] == [0] * 4
    assert [event["number"] for event in project.usage()] == list(range(1, 201))
