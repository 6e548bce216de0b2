"""Nothing passes in silence: skipped files, bodies under broken frontmatter, merge conflicts and cut values."""

import shlex

import pytest
from support import commands_in, concept

from okf import limits

CONFLICT = "<<<<<<< HEAD\nThirty.\n=======\nSixty.\n>>>>>>> other"
BROKEN = "---\ntype: Note\ntitle: Retries: how many\n---\n\n"


def found(folder, *arguments):
    return [(item["path"], item["line"], item["severity"], item["rule"]) for item in folder.findings(*arguments)]


@pytest.mark.parametrize("name", ["SETUP.MD", "my notes.markdown", "-page.mdx", "sub/report.Rmd"])
def test_another_extension_is_reported_with_a_command_that_mends_it(folder, name):
    folder.write("a.md", concept())
    folder.write(name, concept())
    assert found(folder) == [(name, 1, "warning", "file-not-read")]
    folder.okf(*shlex.split(commands_in(folder.findings()[0]["fix"])[0])[1:])
    assert found(folder) == []
    assert folder.read(name.rpartition(".")[0] + ".md") == concept()


def test_symlinks_are_reported_in_every_mode(repository):
    repository.write("docs/a.md", concept())
    repository.write("shared/b.md", concept())
    base = repository.commit()
    for name, target in (("b.md", "../shared/b.md"), ("more", "../shared"), ("logo.png", "a.png"), (".hidden", "..")):
        (repository / f"docs/{name}").symlink_to(target)
    expected = [("docs/b.md", 1, "note", "file-not-read"), ("docs/more", 1, "note", "file-not-read")]
    assert found(repository, "docs") == expected
    repository.git("add", "-A")
    assert found(repository, "docs", "--staged") == expected
    repository.commit()
    assert found(repository, "docs", "--base", base) == expected
    assert found(repository, "docs", "--staged") == []
    assert found(repository, "docs", "--staged", "--all") == expected


def test_what_is_left_out_on_purpose_is_not_reported(repository):
    repository.write("okf.toml", 'bundle = "."\nexclude = ["*.mdx", "vendor/"]\ncontract.enabled = false\n')
    repository.write(".gitignore", "local*\n")
    repository.write("a.md", concept())
    for name in ("page.mdx", "local.markdown", ".github/A.MD"):
        repository.write(name, "Text.\n")
    for name in ("vendor", "local", "node_modules"):
        (repository / name).symlink_to("..")
    assert found(repository) == []


@pytest.mark.parametrize(
    "start", [BROKEN.encode(), b"---\ntype: Note\n\nOpen.\n\n", b"---\ntype: Note\n---\nCaf\xe9\n\n"]
)
def test_an_old_fault_does_not_hide_a_new_broken_link(repository, start):
    repository.write("docs/a.md", start + b"[old](old.md)\n")
    base = repository.commit()
    repository.write("docs/a.md", start + b"[old](old.md)\n[new](new.md)\n")
    repository.commit()
    assert found(repository, "docs", "--base", base) == [("docs/a.md", 7, "warning", "link-broken")]


def test_a_change_to_a_file_that_was_already_too_large_is_not_passed_in_silence(repository, monkeypatch):
    monkeypatch.setattr(limits, "MARKDOWN_LINES", 20)
    repository.write("docs/a.md", concept(body="Line.\n" * 30))
    base = repository.commit()
    repository.append("docs/a.md", "[new](new.md)\n")
    repository.commit()
    assert found(repository, "docs", "--base", base) == [("docs/a.md", 1, "warning", "limit-exceeded")]


def test_a_comment_silences_a_link_but_not_the_broken_frontmatter_above_it(folder):
    folder.write("a.md", BROKEN + "<!-- okf-ignore-file -->\n[a](gone.md)\n")
    assert folder.rules() == {"frontmatter-invalid"}


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.md", concept(body=f"{CONFLICT}\n\n{CONFLICT}"), [5, 11]),
        ("a.md", concept(body=CONFLICT).replace("\n", "\r\n"), [5]),
        ("a.md", concept(body="Sixty.\n>>>>>>> other"), [6]),
        ("a.md", concept(body="<<<<<<< HEAD\nThirty."), [5]),
        ("a.md", concept(body="<<<<<<<<< ours\nA\n=========\nB\n>>>>>>>>> theirs"), [5]),
        ("a.md", concept("<<<<<<< HEAD", "title: A", "=======", "title: B", ">>>>>>> other"), [3]),
        ("index.md", f"# Contents\n\n{CONFLICT}\n", [3]),
        ("log.md", f"# Log\n\n## 2026-01-01\n\n* One\n{CONFLICT}\n", [6]),
        ("a.md", concept(body=f"```text\n{CONFLICT}\n```\n\n<pre>\n{CONFLICT}\n</pre>"), []),
        ("a.md", concept(body="Heading\n=======\n\n`<<<<<<< HEAD`\n\n<<<<<<<<<<<<<<< Look"), []),
    ],
)
def test_conflict_markers(folder, name, content, lines):
    folder.write(name, content)
    conflicts = [(line, severity) for _, line, severity, rule in found(folder) if rule == "conflict-marker"]
    assert conflicts == [(line, "warning") for line in lines]


def test_a_merge_that_conflicts_in_a_code_block_is_reported(repository):
    def commit(seconds):
        repository.write("docs/a.md", concept(body=f"```python\ntimeout = {seconds}\n```"))
        return repository.commit()

    base, theirs = commit(10), commit(30)
    repository.branch("change", base)
    commit(60)
    repository.git("merge", theirs, status=1)
    repository.git("add", "-A")
    assert found(repository, "docs", "--staged") == [("docs/a.md", 6, "warning", "conflict-marker")]


def test_a_conflict_in_a_journal_is_reported(project):
    project.write("knowledge/journals/retry.md", concept(body=CONFLICT))
    assert ("knowledge/journals/retry.md", 5, "warning", "conflict-marker") in found(project)


def test_a_cut_value_is_reported_where_the_comment_starts(folder):
    folder.write("a.md", concept("title: Ticket #41 is fixed", "status: draft  # for now", body="Ticket #42"))
    [finding] = folder.findings()
    assert (finding["rule"], finding["severity"], finding["line"], finding["column"]) == (
        "value-cut-short",
        "warning",
        3,
        15,
    )
    assert finding["message"] == "title loses `#41 is fixed`, which YAML reads as a comment"
