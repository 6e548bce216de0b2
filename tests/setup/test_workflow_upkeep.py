"""The workflow keeps working for forks and on today's runners, and installs no stranger's package."""

import re
from importlib import metadata
from types import SimpleNamespace

from support import CHECKOUT

from okf.setup import github_workflow


def test_a_copy_from_an_index_is_not_installed_by_name_and_init_warns_about_forks(repository, monkeypatch):
    monkeypatch.setattr(metadata, "distribution", lambda name: SimpleNamespace(read_text=lambda file: None))
    assert "forks" in repository.okf("init", "--ci", "github").err
    assert "okf-ledger" not in repository.read(github_workflow.PATH)


def test_old_actions_are_pointed_out_but_never_written(hooked):
    hooked.okf("init", "--ci", "github", "--source", "git+https://example.com/okf@0123456")
    for text in (hooked.read(github_workflow.PATH), (CHECKOUT / "action.yml").read_text()):
        assert not re.search(r"checkout@v[1-4]\b|setup-python@v[1-5]\b", text)
    assert hooked.okf("doctor").err == ""
    hooked.edit(github_workflow.PATH, "checkout@v5", "checkout@v4")
    assert "Change them to actions/checkout@v5." in hooked.okf("doctor").err
