"""A redaction leaves every file usable, and the text does not come back in a new record or snapshot."""

import json

import pytest
from support import load_yaml

SECRET = "hunter2pass"


def holders(project, secret=SECRET):
    return {name for name, data in project.files().items() if secret.encode() in data}


def frontmatter(project, path):
    return load_yaml(project.read(path).split("---\n")[1])


def redact_note(project, secret):
    """Publishes and redacts a note, each in a commit of its own. Returns the journal."""
    journal = project.okf("journal", "note", f"The door opens with {secret} at night").out.strip()
    project.publish("--set", f"goals:door=Replace {secret} soon")
    project.commit()
    project.okf("record", "redact", "--text", secret)
    project.commit()
    return journal


@pytest.mark.parametrize("secret", [SECRET, "zq71"])
@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("step", ["retract", "restore", "publish"])
def test_no_step_after_a_revert_republishes_the_secret(project, secret, is_committed, step):
    journal = redact_note(project, secret)
    redaction = project.git("rev-parse", "HEAD").out.strip()
    project.git("revert", "--no-edit" if is_committed else "--no-commit", "HEAD")
    reverted = holders(project, secret)
    if step == "publish":
        assert "is blanked" in project.okf("publish", "-m", "Went on", "--allow-secret").err
        assert holders(project, secret) - project.views().keys() <= reverted - {journal}
    if step == "retract":
        project.okf("record", "retract", "--commit", redaction)
    else:
        project.okf("record", "restore")
    assert holders(project, secret) == set()
    assert "The door opens with [REDACTED] at night" in project.read(journal)
    assert project.errors("--staged") == set()
    saved = (project / ".git/okf/state/saved").rglob("*")
    assert not [file for file in saved if file.is_file() and secret.encode() in file.read_bytes()]


@pytest.mark.parametrize("step", [("restore",), ("retract", "--commit", "HEAD^")])
def test_the_commit_that_leaked_can_be_reverted_after_the_redaction(project, step):
    redact_note(project, SECRET)
    project.git("revert", "--no-commit", "HEAD^", status=1)
    project.okf("sync", status=None)
    project.okf("record", *step)
    assert project.git("ls-files", "--unmerged").out == ""
    assert holders(project) == set()
    assert project.errors("--staged") == set()


def test_a_merge_blanks_the_other_side_without_breaking_its_frontmatter(project):
    journal = project.okf("journal", "new", "db", "--title", "Database").out.strip()
    project.edit(journal, 'description: "Database"', f"description: {SECRET} was it")
    project.okf("journal", "note", f"Log in with {SECRET}")
    project.publish()
    project.commit()
    project.branch("old")
    project.edit(journal, "was it", "was the old one")
    project.publish("--journal", journal, env={"OKF_NOW": "2999-01-01T00:00:00Z"})
    project.commit()
    project.switch("main")
    project.okf("record", "redact", "--text", SECRET)
    project.commit()
    project.git("merge", "old", status=1)
    project.okf("sync")
    assert frontmatter(project, journal)["description"] == "h[REDACTED] was the old one"


def test_restoring_after_a_revert_keeps_notes_written_since(project):
    journal = redact_note(project, SECRET)
    project.git("revert", "--no-commit", "HEAD")
    project.append(journal, "\nThe lock is new.\n")
    project.okf("record", "restore")
    assert holders(project) == set()
    assert project.read(journal).endswith("The lock is new.\n")


def test_a_journal_from_an_older_branch_is_blanked_when_it_is_next_published(project):
    project.okf("journal", "note", f"Log in with {SECRET}")
    project.publish()
    project.commit()
    project.branch("old")
    other = project.okf("journal", "new", "other").out.strip()
    project.okf("journal", "note", f"I tried {SECRET} as well")
    project.publish()
    project.commit()
    project.switch("main")
    project.okf("record", "redact", "--text", SECRET)
    project.commit()
    project.git("merge", "--no-edit", "old")
    merged = holders(project)
    project.publish("--journal", other, "--next", f"Drop {SECRET}")
    assert holders(project) == merged - {other}
    assert "I tried [REDACTED] as well" in project.read(other)


def test_redacted_text_can_be_written_anew_if_it_is_short_or_allowed(project):
    redact_note(project, "zq71")
    assert project.record(project.publish(summary="Room zq71"))["log"]["summary"] == "Room zq71"
    redact_note(project, SECRET)
    assert project.record(project.publish(summary=SECRET))["log"]["summary"] == "[REDACTED]"
    assert project.record(project.publish("--allow-secret", summary=SECRET))["log"]["summary"] == SECRET
    assert project.record(project.publish(summary=SECRET))["log"]["summary"] == SECRET


def test_restore_finds_a_redaction_that_was_only_staged(project):
    record = project.publish(summary=f"Used {SECRET}")
    project.commit()
    project.okf("record", "redact", "--text", SECRET)
    project.git("checkout", "HEAD", "--", record)
    project.okf("record", "restore")
    assert holders(project) == set()


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (f"{SECRET} was the old one", "h[REDACTED] was the old one"),
        (SECRET, "h[REDACTED]"),
        (f"It was {SECRET}", "It was [REDACTED]"),
        (f"'{SECRET} was it'", "[REDACTED] was it"),
    ],
)
def test_frontmatter_stays_readable(project, written, read):
    project.branch("work")
    journal = project.okf("journal", "new", "db", "--title", "Database").out.strip()
    project.edit(journal, 'description: "Database"', f"description: {written}")
    project.publish()
    project.okf("journal", "new", "other")
    project.publish()
    project.commit()
    project.okf("record", "redact", "--text", SECRET)
    assert holders(project) == set()
    assert frontmatter(project, journal)["description"] == read
    assert project.errors("--staged") == set()
    project.commit()
    assert project.errors("--base", "main") == set()


def test_a_secret_in_a_list_of_tags_is_blanked(project):
    journal = project.okf("journal", "new", "db").out.strip()
    project.edit(journal, "tags: [", f"tags: [{SECRET}, ")
    project.publish()
    project.commit()
    project.okf("record", "redact", "--text", SECRET)
    assert holders(project) == set()
    assert project.errors("--staged") == set()


@pytest.mark.parametrize("field", ["tenant", "year", "digest"])
def test_a_pin_is_blanked_in_the_text_and_not_in_ids_or_times(project, field):
    project.okf("journal", "new", "door")
    first = project.record(project.publish())
    pin = {"tenant": first["author"]["id"][2:], "year": first["at"], "digest": first["journal"]["sha256"]}[field][:4]
    record = project.publish(summary=f"The code is {pin}")
    project.commit()
    said = project.okf("record", "redact", "--text", pin).err
    assert "stays in" not in said
    assert "still in" not in said
    assert project.record(record)["log"]["summary"] == "The code is [REDACTED]"
    assert project.errors("--staged") == set()


def test_a_secret_that_is_also_an_id_is_blanked_in_the_text_and_named(project):
    record = project.publish("--set", f"goals:{SECRET}=Replace {SECRET}")
    assert f"the text stays in {record}" in project.okf("record", "redact", "--text", SECRET).err
    assert project.statements("goals", "active_goals") == {SECRET: "Replace [REDACTED]"}


def test_a_secret_of_several_lines_is_blanked_where_a_note_indented_it(project):
    journal = project.okf("journal", "note", "Codes: first-a1\nsecond-b2").out.strip()
    project.publish()
    project.okf("record", "redact", "--text", "-", stdin=b"first-a1\r\nsecond-b2\r\n")
    assert "Codes: [REDACTED]\n" in project.read(journal)
    assert holders(project, "second-b2") == set()


def test_an_asset_that_holds_the_secret_is_named(project):
    project.publish(summary=f"Used {SECRET}")
    project.write("knowledge/run.log", f"login {SECRET}\n".encode("utf-16"))
    assert "also in knowledge/run.log" in project.okf("record", "redact", "--text", SECRET).err


def test_a_published_file_past_the_size_limit_is_not_cut_short(project):
    project.publish(summary=f"Used {SECRET}")
    large = project.write("knowledge/baseline/old/log.md", f"{SECRET}\n" + "A line\n" * 700_000)
    size = large.stat().st_size
    assert "baseline/old/log.md" in project.okf("record", "redact", "--text", SECRET).err
    assert large.stat().st_size == size


def test_standard_input_is_utf8_in_every_locale(project):
    record = project.publish(summary="It is pässwörd")
    project.write("leak.txt", "\ufeffpässwörd\r\n")
    project.shell("okf record redact --text - < leak.txt", env={"PYTHONIOENCODING": "cp1252"})
    assert json.loads(project.read(record))["log"]["summary"] == "It is [REDACTED]"
    assert "UTF-8" in project.okf("record", "redact", "--text", "-", stdin=b"p\xe4sswort", status=2).err
