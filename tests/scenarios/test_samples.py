"""Real bundles that other people wrote."""

import pytest


@pytest.mark.parametrize("in_git", [False, True])
def test_clineflows_own_bundle(sample, in_git):
    project = sample("clineflow-schema3")
    if in_git:
        project.git("init", "-q")
        project.git("add", "-A")
        assert project.errors("--staged") == set()
        project.commit()
    project.okf("sync")
    assert project.errors() == set()
    assert [finding["message"].split()[0] for finding in project.findings() if finding["rule"] == "item-conflict"] == [
        "verification:github-tests"
    ]
    assert [conflict["id"] for conflict in project.ledger("verification")["conflicts"]] == ["github-tests"]
    assert len(project.ledger("timeline")["events"]) == 11


@pytest.mark.parametrize("name", ["acme_retail", "stackoverflow", "tuika"])
def test_plain_bundles_conform_in_and_out_of_git(sample, name):
    bundle = sample(f"okf/{name}")
    before = bundle.files()
    assert bundle.errors() == set()
    bundle.git("init", "-q")
    bundle.git("add", "-A")
    assert bundle.errors("--staged") == set()
    bundle.okf("sync")
    assert bundle.files() == before


@pytest.mark.parametrize("options", [(), ("--discard",)])
def test_sync_refuses_hand_written_ledgers(sample, options):
    project = sample("clineflow-schema1")
    project.git("init", "-q")
    before = project.files()
    assert "okf migrate" in project.okf("sync", *options, status=1).err
    assert project.files() == before
