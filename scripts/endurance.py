"""The long fault and merge runs, which are too slow for CI. Usage: endurance.py [KILLS [BRANCHES]]"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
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


if __name__ == "__main__":
    kill_count, branch_count = [*map(int, sys.argv[1:]), *(1000, 50)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        print("merges:", merges(Path(scratch), branch_count), flush=True)
        print("kills:", kills(Path(scratch), kill_count))
