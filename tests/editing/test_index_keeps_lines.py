"""`okf index` drops a line only when its file is certainly gone, and settles conflicts among its own entries."""

import pytest
from support import commands_in, concept, new_repository

from okf.bundle.index_files import BEGIN, END

MAY_BE_RIGHT = [
    "setup",
    "setup.html",
    "api/",
    "www.example.com",
    "example.com/team/README.md",
    "team@example.com",
    "{{site.url}}/gone.md",
    "/docs/guide.md",
    "docs/guide.md",
    "moved.md",
    "build/report.md",
    "../../outside.md",
]


@pytest.mark.parametrize("in_block", [False, True])
def test_only_entries_whose_file_is_certainly_gone_are_dropped(project, in_block):
    project.write("knowledge/setup.md", concept())
    project.write("knowledge/sub/moved.md", concept())
    project.write("docs/guide.md", "Guide\n")
    project.write(".gitignore", "build/\n")
    # In the block, an entry for a Markdown file below the folder cannot be told from one that okf wrote.
    like_okfs = ("docs/guide.md", "moved.md", "build/report.md") if in_block else ()
    kept = "".join(f"* [Mine]({target}) - My words\n" for target in MAY_BE_RIGHT if target not in like_okfs)
    lines = f"{kept}* [Gone](gone.md) - Was here\n* [Picture](gone.png) - Was here\n"
    project.write("knowledge/index.md", f"{BEGIN}\n\n{lines}\n{END}\n" if in_block else lines)
    project.okf("index")
    index = project.read("knowledge/index.md")
    assert kept in index
    assert "Was here" not in index
    assert "index-incomplete" not in project.rules()
    project.okf("index", "--check")


def test_an_entry_typed_into_the_block_stays_unless_okf_rebuilds_it(folder):
    for name in ("sub/a.md", "sub/moves.md", "sub/ends.md", "other.md"):
        folder.write(name, concept())
    folder.write("sub/chart.png", "")
    folder.write("sub/README.md", "No frontmatter\n")
    folder.okf("index")
    typed = (
        "* [Chart](chart.png) - Mine\n* [Read me](README.md) - Mine\n* [Part](a.md#x)\n* [See](../other.md) - Mine\n"
    )
    folder.edit("sub/index.md", "* [a]", f"{typed}* [a]")
    folder.okf("mv", "sub/moves.md", "moves.md")
    folder.write("sub/ends.md", concept("status: deprecated"))
    folder.okf("index")
    assert folder.read("sub/index.md") == f"# sub\n\n{BEGIN}\n\n{typed}\n{END}\n"


def test_an_entry_with_another_link_of_any_kind_stays(folder):
    index = '* [A](gone.md) - Now in [[b]]\n* [C](gone.md) - Now <a href="https://example.com">here</a>\n'
    folder.write("index.md", index)
    folder.okf("index")
    assert folder.read("index.md") == index


def test_a_file_that_is_not_checked_out_is_not_gone(repository, tmp_path):
    library = new_repository(tmp_path / "library")
    index = "* [Far](far/a.md) - Sparse\n* [Lib](lib/b.md) - In a submodule\n"
    repository.write("index.md", index)
    repository.write("far/a.md", concept())
    repository.commit()
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{library.commit()},lib")
    repository.git("commit", "-qm", "Add a submodule")
    repository.git("sparse-checkout", "set", "near")
    assert not (repository / "far/a.md").exists()
    repository.okf("index")
    assert repository.read("index.md") == index


def merge_two_additions(repository, *, has_block, prose=("", "")):
    repository.write("index.md", "# Contents\n")
    if has_block:
        repository.write("old.md", concept())
        repository.okf("index")
    start = repository.commit()
    for name, words in zip(("a", "b"), prose, strict=True):
        repository.branch(name, start)
        repository.write(f"{name}.md", concept())
        repository.okf("index")
        repository.edit("index.md", "# Contents\n", f"# Contents\n{words}")
        repository.commit()
    repository.git("merge", "a", status=1)


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("has_block", [False, True])
def test_a_conflict_among_entries_is_settled(repository, style, has_block):
    repository.git("config", "merge.conflictStyle", style)
    merge_two_additions(repository, has_block=has_block)
    repository.okf("index", "--check", status=1)
    (command,) = commands_in(repository.okf("index").err)
    old = "* [old](old.md)\n" if has_block else ""
    assert repository.read("index.md") == f"# Contents\n\n{BEGIN}\n\n* [a](a.md)\n* [b](b.md)\n{old}\n{END}\n"
    repository.shell(f"{command} && git commit -qm Merged")


def test_a_conflict_in_prose_is_left_to_its_authors(repository):
    merge_two_additions(repository, has_block=True, prose=("Ours.\n", "Theirs.\n"))
    before = repository.files()
    assert "index.md:2:1: this Git conflict" in repository.okf("index", status=1).err
    assert repository.files() == before


def test_conflict_markers_in_a_code_block_are_text(folder):
    example = "```\n<<<<<<< HEAD\nOurs\n=======\nTheirs\n>>>>>>> other\n```\n"
    folder.write("index.md", example)
    folder.write("a.md", concept())
    folder.okf("index")
    assert folder.read("index.md") == f"{example}\n{BEGIN}\n\n* [a](a.md)\n\n{END}\n"
