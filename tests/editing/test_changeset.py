"""A change set never loses or overwrites a file, and commits exactly what it previews."""

import json
import os
import stat

import pytest
from support import concept

from okf import limits
from okf.editing.changeset import ChangeSet
from okf.editing.move import move
from okf.errors import Refusal
from okf.project.discovery import open_bundle

needs_modes = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


@pytest.fixture
def bundle(project):
    project.write("knowledge/a.md", concept(body="See [b](sub/b.md) and [run](sub/run.sh)."))
    project.write("knowledge/sub/b.md", concept(body="Back to [a](../a.md)."))
    project.write("knowledge/sub/run.sh", "#!/bin/sh\n").chmod(0o755)
    project.write("knowledge/sub/z.txt", "Last.\n")
    return project


def prepare_move(folder, source, target):
    return move(open_bundle(folder.path), source, target, folder.path)


def apply_moves(folder, *moves):
    items = [{"verb": "move", "path": old, "to": new, "reason": "Tidier"} for old, new in moves]
    folder.okf("plan", "new", "--from", "-", stdin=json.dumps(items).encode())
    folder.okf("plan", "apply", "ok")


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


def snapshot(folder):
    """Each file's bytes, mode and time, which also shows a file that was rewritten and then put back."""
    return {
        name: (data, mode(folder / name), (folder / name).stat().st_mtime_ns) for name, data in folder.files().items()
    }


def assert_refused_untouched(folder, changes):
    before = snapshot(folder)
    with pytest.raises(Refusal, match="changed while okf was working"):
        changes.commit()
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", ["a.md", "sub/b.md", "sub/z.txt"])
def test_a_file_that_changes_after_it_was_read_stops_every_write(bundle, name):
    changes = prepare_move(bundle, "sub", "other")
    bundle.append(f"knowledge/{name}", "Typed meanwhile.\n")
    assert_refused_untouched(bundle, changes)


@pytest.mark.parametrize("name", ["a.md", "sub/b.md", "sub/z.txt"])
def test_a_file_that_is_removed_after_it_was_read_stays_removed(bundle, name):
    changes = prepare_move(bundle, "sub", "other")
    (bundle / "knowledge" / name).unlink()
    assert_refused_untouched(bundle, changes)


def test_a_change_between_reading_and_editing_is_noticed(bundle):
    changes = ChangeSet(open_bundle(bundle.path))
    data = changes.tree.read("a.md")
    bundle.append("knowledge/a.md", "Typed meanwhile.\n")
    changes.write_in_bundle("a.md", data + b"More.\n")
    assert_refused_untouched(bundle, changes)


@pytest.mark.parametrize("question", ["has", "exists", "read"])
@pytest.mark.parametrize("path", ["new.md", "new/deep.md"])
def test_a_file_that_appears_after_its_name_was_found_free_is_not_overwritten(bundle, question, path):
    changes = ChangeSet(open_bundle(bundle.path))
    assert not getattr(changes.tree, question)(path)
    bundle.write(f"knowledge/{path}", "Mine.\n")
    changes.write_in_bundle(path, b"Generated.\n")
    assert_refused_untouched(bundle, changes)


def test_a_file_that_appears_at_the_target_of_a_move_is_not_overwritten(bundle):
    changes = prepare_move(bundle, "a.md", "c.md")
    bundle.write("knowledge/c.md", "Mine.\n")
    assert_refused_untouched(bundle, changes)


@pytest.mark.parametrize("target", ["knowledge/a.md", "knowledge/sub/b.md"])
def test_a_move_never_replaces_a_file(bundle, target):
    with pytest.raises(Refusal, match="already exists"):
        ChangeSet(open_bundle(bundle.path)).move("knowledge/a.md", target)


def test_renumbering_never_replaces_a_file(project):
    project.write("knowledge/old/ADR-001-cache.md", "---\ntype: Decision\ntitle: Cache\nx-okf-id: ADR-001\n---\n")
    project.write("knowledge/old/ADR-002-cache.md", "---\ntype: Note\nx-okf-id: PF-001\n---\n\nMine.\n")
    before = project.files()
    assert "already exists" in project.okf("decision", "renumber", "ADR-001", status=1).err
    assert project.files() == before


@needs_modes
def test_a_moved_file_keeps_its_mode(bundle):
    (bundle / "knowledge/sub/b.md").chmod(0o600)
    bundle.okf("mv", "sub", "one/two")
    assert mode(bundle / "knowledge/one/two/run.sh") == 0o755
    assert "(../../a.md)" in bundle.read("knowledge/one/two/b.md")
    assert mode(bundle / "knowledge/one/two/b.md") == 0o600


@needs_modes
def test_a_file_that_a_plan_moves_twice_keeps_its_mode(bundle):
    bundle.write("knowledge/tool.sh", "#!/bin/sh\n").chmod(0o750)
    apply_moves(bundle, ("tool.sh", "sub/"), ("sub", "other"))
    assert mode(bundle / "knowledge/other/tool.sh") == 0o750
    assert mode(bundle / "knowledge/other/run.sh") == 0o755
    assert not (bundle / "knowledge/sub").exists()


def test_two_moves_in_a_row_come_to_one(bundle):
    changes = ChangeSet(open_bundle(bundle.path))
    changes.move("knowledge/a.md", "knowledge/b.md")
    changes.move("knowledge/b.md", "knowledge/c.md")
    assert changes.moves["knowledge/a.md"] == "knowledge/c.md"
    assert [write.path for write in changes.writes] == ["knowledge/c.md", "knowledge/a.md"]


def test_a_plan_can_give_a_moved_files_name_to_a_folder(bundle):
    bundle.write("knowledge/notes", "Plain text.\n")
    apply_moves(bundle, ("notes", "notes.txt"), ("a.md", "notes/a.md"))
    assert bundle.read("knowledge/notes.txt") == "Plain text.\n"
    assert "(../sub/b.md)" in bundle.read("knowledge/notes/a.md")


def test_a_rename_that_only_changes_case_removes_the_old_name_first(bundle):
    content = bundle.read("knowledge/a.md")
    assert bundle.okf("mv", "a.md", "A.md").out.splitlines()[0] == "removed knowledge/a.md"
    assert [name for name in bundle.files() if name.lower() == "knowledge/a.md"] == ["knowledge/A.md"]
    assert bundle.read("knowledge/A.md") == content
    assert "(../A.md)" in bundle.read("knowledge/sub/b.md")


def test_commit_does_what_the_preview_shows(bundle):
    before = bundle.files()
    changes = prepare_move(bundle, "sub", "one/two")
    previewed = {f"knowledge/{path}": changes.tree.read(path) for path in changes.tree.paths()}
    dry_run = bundle.okf("mv", "sub", "one/two", "--dry-run", "--format", "json").json
    assert bundle.files() == before
    assert bundle.okf("mv", "sub", "one/two", "--format", "json").json == dry_run
    after = bundle.files()
    assert bundle.files("knowledge") == previewed
    assert set(dry_run["written"]) == {name for name in after if after[name] != before.get(name)}
    assert set(dry_run["removed"]) == before.keys() - after.keys()


@pytest.mark.parametrize("through_plan", [False, True])
def test_an_asset_over_the_size_limit_is_moved_whole(bundle, through_plan):
    data = b"x" * limits.FILE_BYTES + b"and the end"
    bundle.write("knowledge/big.bin", data)
    if through_plan:
        apply_moves(bundle, ("big.bin", "sub/"))
    else:
        changes = ChangeSet(open_bundle(bundle.path))
        assert len(changes.tree.read("big.bin")) < len(data)
        changes.move("knowledge/big.bin", "knowledge/sub/big.bin")
        changes.commit()
    assert (bundle / "knowledge/sub/big.bin").read_bytes() == data
    assert not (bundle / "knowledge/big.bin").exists()
