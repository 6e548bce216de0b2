"""No text from a project can act on a terminal or be obeyed by a CI service."""

import re

import pytest
from support import CHECKOUT, concept

FORGED = (
    "x\n::error title=forged::a\n \u00a0::stop-commands::b ##[error]c ##vso[task.complete]d \x1b[31m\x9b\r::debug::e"
)
OWN_ANNOTATION = re.compile(r"::(?:error|warning|notice) (?:file=[^:]*,line=\d+,col=\d+,)?title=(?!forged)[a-z-]+::")


def assert_inert(said):
    assert not re.search(r"##(?:vso)?\[|[\x00-\x08\x0b-\x1f\x7f-\x9f]", said)
    for line in said.split("\n"):
        assert not line.lstrip().startswith("::") or OWN_ANNOTATION.match(line), line


@pytest.mark.parametrize("output_format", ["text", "github", "json", "sarif"])
def test_file_names_and_keys_in_a_report(project, output_format):
    project.write(f"knowledge/{FORGED}.md", "No frontmatter\n")
    project.write("::error title=forged::/knowledge.md", "")
    said = project.okf("validate", "--format", output_format, status=1).said
    assert_inert(said)
    assert ("::error file=knowledge/x%0A" in said) == (output_format == "github")
    project.write("okf.toml", '"x\\n::error title=forged::a ##[error]b" = 1\n')
    assert_inert(project.okf("validate", "--format", output_format, status=2).said)


@pytest.mark.parametrize(
    "command",
    [
        ("show", "goals:a"),
        ("show", "goals"),
        ("show", "knowledge/a.md"),
        ("show", FORGED),
        ("log",),
        ("status",),
        ("context",),
        ("search", "forged"),
        ("validate", "--base", FORGED),
        (FORGED,),
    ],
)
def test_record_text_documents_and_arguments(project, command):
    project.write("knowledge/a.md", concept(body=FORGED))
    project.publish("--set", f"goals:a={FORGED}", "--next", FORGED, summary=FORGED)
    assert_inert(project.okf(*command, status=None).said)


def test_a_shown_document_stays_usable_and_json_stays_exact(project):
    project.write("knowledge/a.md", concept(body=":::note\n\tstd::vector\n:::\n\n## [Title](a.md)\n\n::set::a ##[b]"))
    shown = project.okf("show", "knowledge/a.md").out
    assert shown == project.read("knowledge/a.md").replace("::set::a ##[b]", "\\::set::a ##\\[b]")
    project.publish(summary="See ##[b] and ##vso[c]")
    result = project.okf("log", "--format", "json")
    assert_inert(result.out)
    assert result.json["records"][0]["summary"] == "See ##[b] and ##vso[c]"


def test_only_the_output_module_prints():
    printing = re.compile(r"click\.s?echo\(|(?<![\w.])print\(|sys\.std(?:out|err)\.(?:buffer\.)?write")
    files = (CHECKOUT / "okf").rglob("*.py")
    assert [file.name for file in files if printing.search(file.read_text(encoding="utf-8"))] == ["output.py"]
