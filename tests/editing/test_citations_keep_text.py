"""`okf migrate --okf-version` loses no text of a citation."""

import pytest
from support import concept, load_yaml


def migrate(folder, body, *fields):
    """Returns the sources, the body, and what okf said."""
    folder.write("a.md", concept(*fields, body=body))
    said = folder.okf("migrate", "--okf-version", "0.2").err
    _, frontmatter, new_body = folder.read("a.md").split("---\n")
    return load_yaml(frontmatter).get("sources"), new_body.strip(), said


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("https://a/__init__.py", {"resource": "https://a/__init__.py"}),
        ("https://a/~b~/c*d*e", {"resource": "https://a/~b~/c*d*e"}),
        ("src/__init__.py", {"resource": "src/__init__.py"}),
        ("[Keys](https://a) under #", {"resource": "https://a", "title": "Keys under #"}),
        ("[Anchors](https://a) like {#top}", {"resource": "https://a", "title": "Anchors like {#top}"}),
        ("_A Book_, `a_b*c`", {"resource": "A Book, a_b*c"}),
    ],
)
def test_what_only_looks_like_markup_reaches_the_source(folder, line, source):
    assert migrate(folder, f"Text.\n\n# Citations\n\n* {line}")[:2] == ([source], "Text.")


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("![Load by hour](load.png) from May", {"resource": "load.png", "title": "Load by hour from May"}),
        ('[Guide](https://a "Second edition")', {"resource": "https://a", "title": "Guide"}),
        ("~~[Withdrawn](https://a)~~", {"resource": "https://a", "title": "Withdrawn"}),
    ],
)
def test_a_citation_that_says_more_than_a_source_can_stays_in_the_body(folder, line, source):
    sources, body, _ = migrate(folder, f"Text.\n\n## Citations\n\n[1] {line}\n\n## After")
    assert sources == [{"id": "citation-1", **source}]
    assert body == f"Text.\n\n## Source notes\n\n* [1] {line}\n\n## After"


def test_a_number_that_cannot_become_a_footnote_keeps_its_explanation(folder):
    _, body, _ = migrate(folder, "See [1].\n\n# Citations\n\n[1] One book\n[1] Another")
    assert body == "See [1].\n\n# Source notes\n\n* [1] One book\n* [1] Another"


def test_a_reference_link_keeps_its_use(folder):
    _, body, _ = migrate(folder, "[guide]: https://a\n\n# Citations\n\n* The [Guide]")
    assert body.endswith("* The [Guide]")


@pytest.mark.parametrize(
    "section",
    [
        "# Citations <!-- checked in May -->\n\n* https://a",
        "# Citations {#refs}\n\n* https://a",
        "# Citations\n\n* [![Badge](b.svg)](https://a)",
        "# Citations\n\n" + "".join(f"[{number}] [T](https://a)\n" for number in range(1, 2000)),
    ],
    ids=["comment", "id", "linked image", "too many"],
)
def test_a_section_that_cannot_be_converted_whole_is_left_and_reported(folder, section):
    sources, body, said = migrate(folder, section)
    assert (sources, body) == (None, section.strip())
    assert "left as it is" in said
    assert "cannot edit safely" not in said


@pytest.mark.parametrize(
    "old", ["sources:\n  - resource: x", "sources:\n- { resource: x }", "sources: { resource: x }"]
)
def test_citations_follow_the_sources_that_are_there(folder, old):
    sources, _, _ = migrate(folder, "# Citations\n\n* y\n* z", old)
    assert sources == [{"resource": name} for name in "xyz"]
