"""A base check folds only the records that bear on the change, and reports what a full fold would."""

import json

import pytest

from okf.records import partial, record, store


def rules_found(project):
    """Return the rules that a base check with no cache reports, having compared its findings with a full fold's."""
    project.shell("rm -rf .git/okf/cache")
    found = project.findings("--base", "main")
    assert not list((project / ".git/okf/cache").glob("fold-*"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partial, "fold_around", lambda tree, _paths, _journals, also: store.load_whole_state(tree, also))
        assert project.findings("--base", "main") == found
    return {finding["rule"] for finding in found}


def as_yaml(stored):
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in stored.items())


LAYOUTS = {
    "usual": lambda stored: json.dumps(stored, indent=2) + "\n",
    "compact": json.dumps,
    "yaml": as_yaml,
    "escaped": lambda stored: json.dumps(stored, indent=2).replace('"size"', '"\\u0073ize"') + "\n",
    "spaced": lambda stored: json.dumps(stored, indent=2).replace('"id": "size"', '"id" :  "size"') + "\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_conflict_with_an_old_record_is_found_however_that_is_laid_out(project, layout):
    project.branch("side")
    project.publish("--set", "goals:size=Small")
    project.commit()
    project.switch("main")
    old = project.publish("--set", "goals:size=Large")
    project.write(old, LAYOUTS[layout](project.record(old)))
    project.commit()
    project.switch("side")
    assert rules_found(project) == {"item-conflict"}
    project.git("merge", "-q", "--no-edit", "main")
    assert rules_found(project) == {"item-conflict"}


def test_old_retractions_allowed_secrets_and_confirmations_still_count(project):
    project.write("login.py", "pass\n")
    project.okf("feature", "add", "login", "--title", "Signing in", "--watch", "login.py")
    project.publish("--allow-secret", summary="The example is password: x7Kq9mZ2pLw4")
    project.okf("record", "retract", project.publish("--set", "goals:size=Large"))
    project.commit()
    project.branch("side")
    project.write("login.py", "exit()\n")
    project.publish("--set", "goals:size=Small", summary="Again password: x7Kq9mZ2pLw4")
    project.commit()
    assert rules_found(project) == {"feature-stale"}
    assert "since this note was confirmed" in project.findings("--base", "main")[0]["message"]


def test_a_copy_of_an_old_record_is_reported(project):
    old = project.publish()
    project.commit()
    project.branch("side")
    project.write(
        old.replace("/general/", "/other/"), project.read(old).replace('"topic": "general"', '"topic": "other"')
    )
    project.commit()
    assert "record-invalid" in rules_found(project)


def test_records_about_other_things_are_not_parsed(project, monkeypatch):
    paths = {}
    for name in ("size", "colour", "shape"):
        project.okf("journal", "new", name)
        paths[name] = project.publish("--set", f"goals:{name}=First", "--close")
    project.commit()
    project.branch("side")
    new = project.publish("--set", "goals:size=Second")
    project.commit()
    project.shell("rm -rf .git/okf/cache")
    parsed, read_record = set(), record.read_record
    monkeypatch.setattr(record, "read_record", lambda path, data: (parsed.add(path), read_record(path, data))[1])
    assert project.findings("--base", "main") == []
    assert {f"knowledge/{path}" for path in parsed} == {new, paths["size"]}
