"""Runs the bad and the good example that stand beside each rule."""

import pytest

from okf.check import catalog

RULES = catalog.load().values()


@pytest.mark.parametrize("rule", [rule for rule in RULES if not rule.is_contract], ids=lambda rule: rule.name)
def test_format_rule(rule, folder):
    for name, example in (("bad", rule.bad), ("good", rule.good)):
        for path, content in example.items():
            folder.below(name).write(path, content)
    assert {(f["rule"], f["severity"]) for f in folder.findings("bad")} == {(rule.name, rule.severity)}
    assert folder.findings("good") == []


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.is_contract], ids=lambda rule: rule.name)
@pytest.mark.parametrize("kind", ["bad", "good"])
def test_contract_rule(rule, kind, project):
    project.shell(f"{getattr(rule, kind)}\ngit add -A")
    found = {(finding["rule"], finding["severity"]) for finding in project.findings("--staged")}
    assert (rule.name, rule.severity) in found if kind == "bad" else found == set()
