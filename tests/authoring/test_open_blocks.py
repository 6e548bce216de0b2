"""A block that one part of a concept leaves open does not swallow the next part."""

import pytest

from okf.bundle import documents


def headings(project, path):
    return [heading.text for heading in documents.read(path, project.read(path).encode()).outline.headings]


@pytest.mark.parametrize(
    ("given", "added"),
    [
        ("Run:\n```sh\nmake", "\n```"),
        ("~~~~\n~~~", "\n~~~~"),
        ("Use it.\n\n<!-- for now", "\n-->"),
        ("<pre>\nmake", "\n</pre>"),
        ("<?php echo 1;", "\n?>"),
        ("* <!-- in a list", " -->"),
        ("```\n<!-- in code\n```", ""),
        ("* In a list:\n  ```\n  make", ""),
        ("Write `<!--` or ``` in a line", ""),
    ],
)
def test_an_open_block_is_closed_before_the_next_section(project, given, added):
    path = project.okf("decision", "add", "--title", "T", "--decision", given, "--rationale", "Why").out.strip()
    assert project.read(path).endswith(f"# Decision\n\n{given}{added}\n\n# Rationale\n\nWhy\n")
    assert headings(project, path) == ["Decision", "Rationale"]


def test_every_part_of_a_pitfall_is_closed(project):
    parts = ["Area", "Issue", "Impact", "Resolution"]
    options = [f"--{part.lower()}=```\ncode" for part in parts]
    assert headings(project, project.okf("pitfall", "add", "--title", "T", *options).out.strip()) == parts


def test_a_reason_is_not_added_inside_an_open_fence(project):
    path = project.okf("decision", "add", "--title", "T", "--decision", "D", "--rationale", "Why").out.strip()
    project.append(path, "\n```\nopen")
    project.okf("decision", "deprecate", "ADR-001", "--reason", "Gone")
    assert "\n```\nopen\n```\n\nDeprecated on " in project.read(path)


def test_a_concept_that_okf_could_not_read_is_not_written(project):
    before = project.files()
    refusal = project.okf("decision", "add", "--title", "T", "--decision", ">" * 60, "--rationale", "Why", status=2)
    assert "could not be read back" in refusal.err
    assert project.files() == before
