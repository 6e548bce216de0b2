"""What people wrote in the old ledgers and log arrives whole."""

import pytest
from support import concept, new_repository

from okf.bundle.markdown.inline import keep_inline_markup


@pytest.fixture
def old(tmp_path):
    folder = new_repository(tmp_path / "old")
    folder.write("knowledge/index.md", "# Contents\n")
    return folder


def migrate(folder, *options):
    folder.okf("init", *options)
    folder.okf("migrate")
    folder.commit("Switch to okf")


def test_every_old_branch_can_bring_its_log_entries(old):
    entries = "".join(f"* Entry {number} about the parser.\n" for number in range(30))
    old.write("knowledge/log.md", f"# Log\n\n## 2025-01-02\n\n{entries}")
    old.commit()
    names = {"alpha": 2, "bravo": 15, "delta": 25}
    for name, number in names.items():
        old.branch(name)
        old.edit("knowledge/log.md", f"* Entry {number} ", f"* Chose {name}.\n* Entry {number} ")
        old.commit()
    old.switch("main")
    migrate(old)
    for name in names:
        old.git("cherry-pick", "-n", name)
        old.okf("migrate")
        old.commit()
    log = old.okf("log", "--limit", "100").out
    assert [log.count(f"Chose {name}.") for name in names] == [1, 1, 1]
    assert log.count("Entry 7 ") == 1


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Capped `a<b`, see [Retry](retry.md#why).", "Capped `a<b`, see [Retry](retry.md#why)."),
        ("**Bold** and <https://example.com/a_b>", "**Bold** and <https://example.com/a_b>"),
        ("[`code`](a_(b).md) \\*", "[`code`](a_(b).md) \\*"),
        ("<script> `open [half](", "\\<script\\> \\`open \\[half\\]("),
        ("[<b>](a.md)", "\\[\\<b\\>\\](a.md)"),
    ],
)
def test_only_simple_markup_is_kept(written, shown):
    assert keep_inline_markup(written, 500) == shown


def test_links_in_the_old_log_stay_links(old):
    old.write("knowledge/retry.md", concept())
    old.write("knowledge/log.md", "# Log\n\n## 2025-01-02\n\n* Capped `retries`, see [Retry](retry.md).\n")
    old.commit()
    migrate(old)
    old.publish(summary="Not [a](link.md)")
    assert "Capped `retries`, see [Retry](retry.md)." in old.read("knowledge/log.md")
    assert "Not \\[a\\](link.md)" in old.read("knowledge/log.md")
    old.okf("mv", "knowledge/retry.md", "knowledge/backoff.md")
    assert not old.errors()


def test_a_sentence_is_not_cut_at_a_hash(old):
    goals = ["Close issue #12 before the release", "Fix: crash #7 in the parser", "Ship it  # a real comment"]
    old.write("knowledge/clineflow_goals.yml", "version: 1\nactive_goals:\n" + "".join(f"  - {g}\n" for g in goals))
    old.write("knowledge/clineflow_last_session.yml", "version: 1\nnext_recommended_step: Review PR #41\n")
    old.commit()
    old.okf("migrate")
    assert sorted(old.statements("goals", "active_goals").values()) == [*goals[:2], "Ship it"]
    assert old.ledger("last_session")["next_recommended_step"] == "Review PR #41"


@pytest.mark.parametrize(
    ("importer", "path"), [(["adr", "docs/adr"], "docs/adr/0001-a.md"), (["journals"], "docs/journals/a.md")]
)
def test_an_imported_title_is_not_cut_at_a_hash(old, importer, path):
    old.write(path, "---\ntitle: Undo ticket #41 for good\ndate: 2025-01-02\n---\n\nText about the parser.\n")
    migrate(old)
    old.okf("import", *importer)
    titles = [
        hit["title"].removeprefix("ADR-001: ")
        for hit in old.okf("search", "parser", "--format", "json").json["results"]
    ]
    assert "Undo ticket #41 for good" in titles
