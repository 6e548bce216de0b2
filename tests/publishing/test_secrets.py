"""Secrets are refused, flagged and redacted."""

import json

import pytest
from fake_secrets import KEY, TOKEN
from support import concept

from okf.util import text


@pytest.mark.parametrize(
    "options",
    [
        ("-m", TOKEN),
        ("-m", "X", "--set", f"goals:a=Line\n{TOKEN}"),
        ("-m", "X", "--next", KEY),
        ("-m", "X", "--run", f"a=echo {TOKEN}"),
    ],
)
def test_publish_refuses_a_secret_without_printing_it(project, options):
    before = project.files()
    said = project.okf("publish", *options, status=1).said
    assert "--allow-secret" in said
    assert TOKEN not in said
    assert "MIIE" not in said
    assert project.files() == before


def test_a_false_alarm_is_allowed_once_and_for_all(hooked):
    hooked.okf("journal", "note", f"An example: {TOKEN}")
    hooked.okf("publish", "-m", "X", status=1)
    hooked.publish("--allow-secret")
    hooked.commit()
    hooked.publish()
    hooked.commit()
    hooked.okf("publish", "-m", TOKEN.replace("a1", "z9"), status=1)


def test_validate_flags_only_a_new_secret_and_never_prints_it(project):
    project.write("knowledge/a.md", concept(body=f"See [it](x/{TOKEN})."))
    project.publish()
    project.git("add", "-A")
    assert ("secret-found", 5, 12) in {(f["rule"], f["line"], f["column"]) for f in project.findings("--staged")}
    assert TOKEN not in project.okf("validate", "--staged", status=1).said
    project.commit()
    project.append("knowledge/a.md", f"\n{KEY.splitlines()[0]} <!-- okf-allow-secret -->\n")
    project.write("knowledge/b.md", concept(body=f"{TOKEN} <!-- okf-allow-secret -->"))
    assert "secret-found" not in project.rules()


@pytest.fixture
def leaked(project):
    project.okf("journal", "note", f"The key is {TOKEN}\n{KEY}")
    record = project.publish("--allow-secret", "--set", f'goals:a=Use "{TOKEN}" now')
    project.publish()
    project.commit()
    project.branch("redact")
    return project, record


def test_redaction_blanks_every_copy_and_passes_the_contract(leaked):
    project, record = leaked
    assert "history still holds" in project.okf("record", "redact", project.record(record)["id"][:8]).err
    everything = b"".join(project.files().values())
    assert TOKEN.encode() not in everything
    assert b"MIIE" not in everything
    assert project.statements("goals", "active_goals") == {"a": 'Use "[REDACTED]" now'}
    assert project.rules("--staged") == project.rules("--staged", severity="warning") == {"record-redacted"}
    project.commit()
    project.okf("record", "redact", "--text", "-", stdin=b"The key is\n")
    project.commit()
    assert project.rules("--base", "main") == {"record-redacted"}
    assert project.findings() == []
    project.git("rm", "-q", record)
    project.okf("record", "restore")
    assert TOKEN.encode() not in b"".join(project.files().values())
    assert project.findings() == []


def test_a_redaction_merges_with_a_branch_that_still_has_the_secret(leaked):
    project, _ = leaked
    project.okf("record", "redact", "--text", TOKEN)
    project.commit()
    project.branch("other", "main")
    project.okf("journal", "new", "other")
    project.publish()
    project.commit()
    project.git("merge", "--no-commit", "redact")
    assert project.errors("--staged") == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("now", "never"),
        ('"[REDACTED]\\" now"', None),
        ('"active_goals"', '"priorities"'),
        ('"supersedes": []', '"supersedes": ["[REDACTED]"]'),
    ],
)
def test_a_redaction_cannot_carry_another_change(leaked, old, new):
    project, record = leaked
    announcing = project.okf("record", "redact", "--text", TOKEN).out.strip()
    honest = text.digest((project / record).read_bytes())
    if new is None:
        project.write(announcing, json.dumps({**project.record(announcing), "okf": {"format": 1}}))
    else:
        project.edit(record, old, new)
        project.edit(announcing, honest, text.digest((project / record).read_bytes()))
    project.git("add", "-A")
    assert "record-immutable" in project.errors("--staged")


def test_text_that_gives_a_record_its_meaning_cannot_be_redacted(leaked):
    project, _ = leaked
    before = project.files()
    project.okf("record", "redact", "--text", "active_goals", status=1)
    project.okf("record", "redact", "--text", "nowhere to be found", status=1)
    assert project.files() == before


def test_redacting_withdraws_an_allowance(leaked):
    project, _ = leaked
    project.okf("record", "redact", "--text", TOKEN)
    project.okf("publish", "-m", TOKEN, status=1)


@pytest.fixture
def passwords(project):
    journal = project.okf("journal", "note", "Start").out.strip()
    project.append(journal, "\nLog in with hunterAAAA or hunterBBBB\n")
    project.publish()
    project.commit()
    project.branch("first")
    project.okf("journal", "resume", journal)
    project.okf("record", "redact", "--text", "hunterAAAA", env={"OKF_NOW": "2020-01-01T00:00:00Z"})
    project.commit()
    project.branch("second", "main")
    project.okf("journal", "resume", journal)
    return project, journal


def test_merging_an_older_branch_does_not_undo_a_redaction(passwords):
    project, journal = passwords
    project.append(journal, "More\n")
    project.publish()
    project.commit()
    project.git("merge", "first", status=1)
    assert "okf record redact" in project.okf("sync").err
    assert "hunterAAAA" not in project.read(journal)
    assert "More" in project.read(journal)


def test_two_redactions_of_one_file_must_both_survive(passwords):
    project, journal = passwords
    project.okf("record", "redact", "--text", "hunterBBBB")
    project.commit()
    project.git("merge", "first", status=1)
    project.okf("sync", status=1)
    assert "hunter" not in project.read(journal)
    project.shell(
        "git checkout --ours knowledge/updates && git add -A && okf publish -m Merged && git commit -m Merged"
    )
    assert project.errors("--base", "first") == {"record-immutable"}
    project.okf("record", "redact", "--text", "hunterAAAA", "--text", "hunterBBBB")
    project.commit()
    assert project.errors("--base", "first") == project.errors("--base", "main") == set()
    assert b"hunter" not in b"".join(project.files().values())
