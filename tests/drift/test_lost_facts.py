"""What counts as a lost fact."""

import os
from pathlib import Path

import mutations
import pytest
from support import concept

from okf.drift import lost_facts


def lost(before, after):
    sides = [side if isinstance(side, dict) else {"a.md": side} for side in (before, after)]
    return [(loss.line, *loss.words) for loss in lost_facts.find_losses(*sides)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("Wait 30 seconds.", "Wait some seconds.", (1, "30")),
        ("Needs 3.11 now.", "Needs 3.12 now.", (1, "3.11")),
        ("It is in src/app/main.py now.", "It is in the app now.", (1, "src/app/main.py")),
        ("Run `make` now.", "Run it now.", (1, "make")),
        ("Set max_age or --force.", "Set max_age.", (1, "--force")),
        ("Use `->` here.", "Use it here.", (1, "`->`")),
        ("```sh\nls -l\ncd x\n```", "```sh\nls -l\n```", (3, "cd", "x")),
        ("The scheduler restarts workers daily.", "The scheduler runs daily.", (1, "restarts", "workers")),
        ("Ask the platform team.", "Ask the team.", (1, "platform")),
        ("Do not do it.", "Do do it.", (1, "not")),
        ("We never retry.", "We retry.", (1, "never")),
        ("It isn't safe.", "It is safe.", (1, "isn't")),
        (
            "Tokens do not expire here.\n\nKeys do expire there.",
            "Tokens do expire here.\n\nKeys do not expire there.",
            (1, "not"),
        ),
        ("Up to 5 tries.\nAnd then 5 more waits.", "Up to 5\ntries. And then more waits.", (2, "5")),
        ("| a | b |\n|---|---|\n| x | 1 |\n| y | 2 |", "| a | b |\n|---|---|\n| x | 1 |", (4, "2")),
        ("See [it](b.md).", "See it.", (1, "b.md")),
        (concept("description: Lasts 90 days"), concept("description: Lasts long"), (3, "90")),
        ("连接失败时重试。", "连接时重试。", (1, "失", "败")),
    ],
)
def test_losses(before, after, expected):
    assert lost(before, after) == [expected]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "Run `make all`, and wait 30 seconds in 2026. Then stop.",
            "Run `make\nall`, and wait 30\nseconds in\n2026. Then stop.",
        ),
        (
            "We support Postgres 15, MySQL 8 and never Oracle.",
            "We support:\n\n1. Postgres 15\n2. MySQL 8\n3. never Oracle",
        ),
        ("1. Install\n2. Launch\n3. Verify", "- Install\n- Launch\n- Verify"),
        ("The scheduler restarts workers.", "The scheduler reboots workers."),
        ("Do not retry; it can't work.", "Don't retry; it cannot work."),
        ("It holds 1,000 `rows`.", "It holds 1000 **rows**."),
        ("# Version 2 details\n\nText", "# Notes\n\nText"),
        ("Version 2 details\n=====\n\nText", "Text"),
        ("| Setting 1 | Default |\n|---|---|\n| x | 1 |", "| Key | Is |\n|---|---|\n| x | 1 |"),
        ("<!-- Describe the outcome in 2 lines. -->\nText", "Text"),
        (concept("generated: { by: a/1, at: 2020-01-01 }", "stale_after: 2021-01-01"), concept("status: draft")),
        ("See [it](long-name.md).", "See [it](long-\nname.md)."),
        ({"a.md": "Port 8080 is [open](x/c.md).", "x/b.md": ""}, {"a.md": "", "x/b.md": "Port 8080 is [open](c.md)."}),
        ({"a.md": "See [it](old/b.md).", "old/b.md": "Port 8080."}, {"a.md": "See [it](c.md).", "c.md": "Port 8080."}),
    ],
)
def test_what_is_no_loss(before, after):
    assert lost(before, after) == []


def test_a_snapshot_does_not_count_as_keeping_a_fact(project):
    journal = project.okf("journal", "note", "The limit is 4096.").out.strip()
    project.publish()
    project.commit()
    project.edit(journal, "4096", "low")
    project.publish()
    (finding,) = project.run("okf", "validate", "--staged", "--format", "json").json["findings"]
    assert (finding["rule"], finding["path"]) == ("fact-lost", journal)
    assert "4096" in finding["message"]


def test_a_plain_bundle_in_git_is_checked_too(repository):
    repository.write("a.md", concept(body="Port 8080."))
    repository.write("b.md", concept(body="See [it](a.md)."))
    repository.commit()
    repository.okf("mv", "a.md", "x/c.md")
    repository.git("add", "-A")
    assert repository.findings("--staged") == []
    repository.edit("x/c.md", "8080", "")
    repository.git("add", "-A")
    assert repository.rules("--staged") == {"fact-lost"}


@pytest.mark.parametrize(
    ("fields", "body", "line"),
    [
        ((), "Retries:\n\nstatus: 429 means never retry before 60 seconds\n", "status: 429"),
        ((), "Retries:\n\n  at: 429 never retry before 60 seconds\n", "  at: 429"),
        (("retry:", "  by: client", "  at: 429 responses"), "Text.\n", "  at: 429"),
    ],
)
def test_a_line_that_only_looks_like_a_stamp_is_a_fact(repository, fields, body, line):
    lines = concept(*fields, body=body).splitlines(keepends=True)
    repository.write("a.md", "".join(lines))
    repository.commit()
    repository.write("a.md", "".join(kept for kept in lines if not kept.startswith(line)))
    repository.git("add", "-A")
    (finding,) = repository.findings("--staged")
    assert finding["rule"] == "fact-lost"
    assert "429" in finding["message"]


def test_seeded_mutations_of_real_prose(sample):
    for kind, outcomes in mutations.measure(Path(os.environ["OKF_SAMPLES"]), 6, seed=7).items():
        reported = sum(alarm for alarm, _ in outcomes)
        assert outcomes, kind
        assert reported >= 0.95 * len(outcomes) if mutations.is_drop(kind) else reported == 0, kind
