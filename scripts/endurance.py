"""The long fault and merge runs, which are too slow for CI. Usage: endurance.py [KILLS [BRANCHES [STEPS]]]"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import model
from support import SCRIPTS, adopt, new_repository

choose = random.Random(1)


def isolate(home):
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
    )
    os.environ |= {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
    os.environ["PATH"] = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"


def kills(folder, wanted):
    """SIGKILL for a real process: half at any moment, half within milliseconds of its first write."""
    tally = Counter()
    while tally["killed"] < wanted:
        project, acknowledged = adopt(new_repository(folder / f"kills{tally['runs']}"), "--no-hooks"), []
        started = time.monotonic()
        project.run("okf", "publish", "-m", "Timing")
        duration = time.monotonic() - started
        for _ in range(min(50, wanted - tally["killed"])):
            tally["runs"] += 1
            word = f"word-{tally['runs']}-end"
            project.okf("journal", "note", word)
            command = ["publish", "-m", "Update", "--set", f"goals:g={word}"]
            if choose.random() < 0.2:
                project.publish()
                command, word = ["record", "redact", "--text", word], ""
            process = subprocess.Popen(
                ["okf", *command], cwd=project.path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            aimed = choose.random() < 0.5
            while aimed and process.poll() is None and not (project / ".git/okf/state/pending.json").exists():
                time.sleep(0.0005)
            time.sleep(choose.uniform(0, 0.02 if aimed else duration))
            process.send_signal(signal.SIGKILL)
            acknowledged += process.communicate()[0].split()
            tally["killed"] += process.returncode < 0
            tally["inside a transaction"] += (project / ".git/okf/state/pending.json").exists()
            project.okf("sync")
            journal = project.record(project.publish())["journal"]["path"]
            assert word in project.read(journal) and all((project / path).exists() for path in acknowledged)
            assert not any(name.endswith("okf-tmp") for name in project.files())
            assert project.errors() == project.errors("--staged") == set()
            project.commit()
    return dict(tally)


def merges(folder, count):
    project = adopt(new_repository(folder / "merges"), "--no-hooks")
    names = [f"branch{number}" for number in range(count)]
    for name in names:
        project.branch(name, "main")
        for _ in range(3):
            project.publish("--set", f"goals:g{choose.randrange(20)}={choose.choice('XY')}")
            project.commit()
    ways = ["git merge -q {0}", "git merge -q --squash {0} && git commit -qm {0}", "git cherry-pick main..{0}"]
    results = []
    for order in range(3):
        project.branch(f"all{order}", "main")
        for name in choose.sample(names, count):
            project.shell(choose.choice(ways).format(name))
        project.okf("sync")
        assert project.errors("--base", "main") == set()
        results.append(project.views())
    stored = [json.loads(data) for name, data in project.files("knowledge/updates").items() if name.endswith(".yml")]
    assert results[0] == results[1] == results[2]
    assert model.outcome_in_views({"goals": project.okf("show", "goals", "--format", "json").json}) == model.outcome(
        stored
    )
    return {"branches": count, "records": len(stored), "orders": len(results)}


def goals_of(project):
    shown = project.okf("show", "goals", "--format", "json").json
    assert not shown["conflicts"]
    return {entry["id"]: entry["statement"] for entry in shown["active_goals"]}


def move_bundle(project, old, new):
    settings = project.read("okf.toml")
    project.append("okf.toml", '[rules]\nrecord-immutable = "off"\n')
    project.commit()
    (project / new).parent.mkdir(exist_ok=True)
    project.git("mv", old, new)
    project.write("okf.toml", settings.replace(f'"{old}', f'"{new}'))
    project.publish()
    project.commit()


def land(project, branch):
    """Bring a branch into main in one of four ways, with nothing but `okf sync` to settle what Git leaves."""
    ways = ("git merge {0}", "git merge --squash {0}", "git switch {0}; git merge main", "git rebase main {0}")
    project.shell(choose.choice(ways).format(branch), status=None)
    project.okf("sync")
    if (project / ".git/rebase-merge").exists():
        project.git("rebase", "--continue")
    project.commit()
    project.shell("landed=$(git rev-parse HEAD); git switch main; git merge --ff-only $landed")


def history(folder, steps):
    """Bundle moves under open branches, reverts of reverts and wrong clocks, in a random order and behind the hooks."""
    project, bundle = adopt(new_repository(folder / "history")), "knowledge"
    expected, waiting, tally = {}, [], Counter()
    for step in range(steps):
        kind = choose.choice(["branch", "branch", "land", "move", "reverts", "slow clock"])
        goal, word = f"g{choose.randrange(5)}", f"word-{step}"
        start = project.git("rev-parse", "HEAD").out.strip()
        if kind == "branch":
            project.branch(word)
            project.okf("journal", "new", choose.choice(["general", word]))
            project.publish("--set", f"goals:{word}={word}")
            project.commit()
            project.switch("main")
            waiting.append((word, bundle))
        elif kind == "land":
            if not waiting:
                continue
            branch, its_bundle = waiting.pop(choose.randrange(len(waiting)))
            land(project, branch)
            expected[branch] = branch
            tally["landed after a move"] += its_bundle != bundle
        elif kind == "move":
            old, bundle = bundle, choose.choice([f"kb{step}", f"notes/kb{step}"])
            move_bundle(project, old, bundle)
            start = "HEAD~"
        elif kind == "reverts":
            project.publish("--set", f"goals:{goal}={word}")
            project.commit()
            count = choose.randrange(1, 5)
            for _ in range(count):
                project.git("revert", "--no-commit", "HEAD", status=None)
                project.okf("record", "retract", "--commit", "HEAD")
                project.commit()
            if count % 2 == 0:
                expected[goal] = word
        else:
            slow = {"OKF_NOW": (datetime.now(UTC) - timedelta(hours=choose.choice([1, 20, 72, 9000]))).isoformat()}
            options = ("-m", "Slow", "--set", f"goals:{goal}={word}", "--next", word)
            result = project.okf("publish", *options, env=slow, status=None)
            if result.status:
                assert "clock" in result.err and not project.git("status", "--porcelain").out
                tally["refused"] += 1
            else:
                project.commit()
                assert project.okf("status", "--format", "json").json["journal"]["next"] == word
                expected[goal] = word
        tally[kind] += 1
        assert goals_of(project) == expected, (step, kind)
        assert project.errors("--base", start) == project.errors() == set(), (step, kind)
        assert all(name.startswith(f"{bundle}/") for name in project.files() if "--t-" in name), (step, kind)
    return dict(tally)


if __name__ == "__main__":
    kill_count, branch_count, step_count = [*map(int, sys.argv[1:]), *(1000, 50, 200)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        print("history:", history(Path(scratch), step_count), flush=True)
        print("merges:", merges(Path(scratch), branch_count), flush=True)
        print("kills:", kills(Path(scratch), kill_count))
