"""An edit of several files that is killed at any write is finished or undone by the next command, in Git or not."""

import base64
import errno
import hashlib
import itertools
import json
import os
import shutil
import stat

import pytest
from faults import run_with_fault
from support import Folder, concept

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs fork")


def contents(folder):
    """The mode of each file and folder, and the bytes of each file, apart from Git's and the plan's own."""
    return {
        path.relative_to(folder.path).as_posix(): (
            stat.S_IMODE(path.stat().st_mode),
            path.is_file() and path.read_bytes(),
        )
        for path in folder.path.rglob("*")
        if not {".git", ".okf-plan"} & set(path.parts)
    }


@pytest.fixture(params=["folder", "repository"])
def bundle(request):
    bundle = request.getfixturevalue(request.param)
    bundle.write("index.md", "# Contents\n")
    bundle.write("a.md", concept("status: Draft", body="[b](old/b.md) [run](old/bin/run.sh)"))
    bundle.write("old/b.md", concept("status: Draft", body="[a](../a.md)")).chmod(0o600)
    bundle.write("old/bin/run.sh", "#!/bin/sh\n").chmod(0o755)
    bundle.write("notes", "Plain text.\n")
    bundle.below("old/empty")
    bundle.below("vacant")
    (bundle / "old").chmod(0o700)
    return bundle


def copy_of(folder, target):
    return Folder(shutil.copytree(folder.path, target))


@pytest.mark.parametrize("fault", ["kill", errno.ENOSPC])
@pytest.mark.parametrize(
    "command",
    [("mv", "old", "new"), ("mv", "old", "vacant"), ("index",), ("validate", "--fix"), ("plan", "apply", "ok")],
    ids=" ".join,
)
def test_all_or_nothing_at_every_write(bundle, tmp_path, command, fault):
    if command[0] == "plan":
        moves = (("notes", "notes.txt"), ("a.md", "notes/a.md"), ("old/bin", "old/Bin"))
        items = [{"verb": "move", "path": old, "to": new, "reason": "Tidier"} for old, new in moves]
        bundle.okf("plan", "new", "--from", "-", stdin=json.dumps(items).encode())
    clean = copy_of(bundle, tmp_path / "clean")
    clean.okf(*command, status=None)
    before, after = contents(bundle), contents(clean)
    assert before != after
    for point in itertools.count():
        copy = copy_of(bundle, tmp_path / f"copy{point}")
        if run_with_fault(copy, command, point, fault) is None:
            break
        rerun = copy_of(copy, tmp_path / f"rerun{point}")
        copy.okf("validate", status=None)
        assert contents(copy) in (before, after), point
        if command[0] == "plan":
            status = copy.okf("plan", "show", "--format", "json").json["status"]
            assert status == ("applied" if contents(copy) == after else "pending"), point
        rerun.okf(*command, status=None)
        assert contents(rerun) == after, point
    assert point >= 3


def test_a_kill_while_undoing_a_kill(bundle, tmp_path):
    before = contents(bundle)
    run_with_fault(bundle, ("mv", "old", "new"), 5, "kill")
    assert contents(bundle) != before
    for point in itertools.count():
        copy = copy_of(bundle, tmp_path / f"copy{point}")
        if run_with_fault(copy, ("validate",), point, "kill") is None:
            break
        copy.okf("validate", status=None)
        assert contents(copy) == before, point
    assert point >= 4


def test_a_move_that_the_first_release_left_half_done_is_undone_before_the_next(project):
    pages = {name: concept(body=name).encode() for name in ("a.md", "b.md")}
    for name, data in pages.items():
        project.write(f"knowledge/old/{name}", data)
    project.write("knowledge/new/a.md", pages["a.md"])
    writes = [[f"knowledge/new/{name}", None, hashlib.sha256(data).hexdigest()] for name, data in pages.items()]
    writes += [[f"knowledge/old/{name}", base64.b64encode(data).decode(), None] for name, data in pages.items()]
    project.write(".git/okf/state/pending.json", json.dumps({"writes": writes, "stage": []}))
    project.okf("mv", "old", "new")
    assert project.files("knowledge/new") == {f"knowledge/new/{name}": data for name, data in pages.items()}
    assert not (project / "knowledge/old").exists()


def test_after_a_kill_nothing_ignored_shows_and_git_restore_does_no_harm(repository, tmp_path):
    for name, content in {".gitignore": "pay.*\n", "chart.png": "x", "pay.csv": "1", "pay.md": concept()}.items():
        repository.write(f"old/{name}", content)
    repository.commit()
    moved = {name.replace("old/", "new/"): data for name, data in repository.files().items()}
    for point in itertools.count():
        copy = copy_of(repository, tmp_path / f"copy{point}")
        run_with_fault(copy, ("mv", "old", "new"), point, "kill")
        assert "pay" not in copy.git("status", "--short", "--untracked-files=all").out, point
        if not (copy / "old").exists():
            break
        copy.git("restore", ".")
        copy.okf("mv", "old", "new")
        assert copy.files() == moved, point
    assert point >= 6
