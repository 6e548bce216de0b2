"""Living with the validator: ignores, a team's own schemas, and the output formats."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
from support import concept

PLAIN = 'bundle = "."\ncontract.enabled = false\n'


def test_an_ignore_comment_covers_its_line_or_the_next(folder):
    body = [
        "[a](gone.md) <!-- okf-ignore link-broken -->",
        "[reported](gone.md)",
        "",
        "<!-- okf-ignore: anchor-broken, link-broken -- planned -->",
        "",
        "[b](gone.md) [c](#gone)",
        "[reported](gone.md) `<!-- okf-ignore -->` <!-- okf-ignore anchor-broken -->",
    ]
    folder.write(
        "a.md",
        concept("status: old  # okf-ignore status-unknown", "# okf-ignore", "stale_after: soon", body="\n".join(body)),
    )
    folder.write("b.md", "[a](gone.md)\n\n<!-- okf-ignore-file frontmatter-missing link-broken -->\n")
    assert [(finding["path"], finding["line"]) for finding in folder.findings()] == [("a.md", 9), ("a.md", 14)]


def test_rules_can_be_ignored_by_path(folder):
    folder.write("okf.toml", PLAIN + 'exclude = ["vendor/"]\n[ignore]\n"drafts/**" = ["link-broken"]\n')
    for name in ("a.md", "drafts/a.md", "vendor/a.md"):
        folder.write(name, concept("status: old", body="[a](gone.md) [b](/vendor/a.md#any)"))
    assert [(f["path"], f["rule"]) for f in folder.findings()] == [
        ("a.md", "status-unknown"),
        ("a.md", "link-broken"),
        ("drafts/a.md", "status-unknown"),
    ]


def test_the_contract_cannot_be_ignored(project):
    project.write("knowledge/a.md", concept(body="<!-- okf-ignore-file update-required -->\n<!-- okf-ignore-file -->"))
    project.git("add", "-A")
    assert project.errors("--staged") == {"update-required"}
    project.append("okf.toml", '[ignore]\n"**" = ["update-required"]\n')
    assert "contract" in project.okf("validate", status=2).err


def test_removing_an_ignore_or_a_heading_introduces_findings(project):
    project.write("knowledge/a.md", concept(body="[x](gone.md) <!-- okf-ignore -->\n[y](b.md#here)"))
    project.write("knowledge/b.md", concept(body="# Here"))
    project.commit()
    project.edit("knowledge/b.md", "Here", "There")
    project.git("add", "-A")
    assert project.rules("--staged") == {"anchor-broken", "update-required"}
    project.edit("knowledge/a.md", "<!-- okf-ignore -->", "")
    project.git("add", "-A")
    assert "link-broken" in project.rules("--staged")


def test_a_teams_schema_is_read_from_the_tree_being_judged(project):
    project.append("okf.toml", '[types]\nNote = "note.yml"\n')
    project.write("note.yml", "properties: {x-tier: {type: integer}}\n")
    project.write("knowledge/a.md", concept("x-tier: 1"))
    project.commit()
    project.write("note.yml", "properties: {x-tier: {enum: [2, 3]}}\n")
    assert project.findings("--staged") == []
    project.git("add", "-A")
    assert [(f["rule"], f["line"], f["column"]) for f in project.findings("--staged")] == [("schema-violation", 3, 9)]


@pytest.mark.parametrize(
    "content", ['{"$ref": "other.json"}', '{"$ref": "#"}', '{"type": 3}', '{"pattern": "("}', "[", None]
)
def test_a_bad_schema_is_an_error_and_never_a_pass(folder, content):
    folder.write("okf.toml", PLAIN + 'types.Note = "note.json"\n')
    folder.write("a.md", concept())
    folder.write("other.json", "{}")
    if content:
        folder.write("note.json", content)
    assert "note.json" in folder.okf("validate", status=2).err


def test_thousands_of_similar_findings_stay_readable(folder):
    folder.write("a.md", concept(body="\n".join(f"[x](gone{n}.md)" for n in range(2000))))
    folder.write("z.md", "text\n")
    said = folder.okf("validate", status=1).out
    assert len(said.splitlines()) < 60
    assert "1,975 more link-broken" in said
    assert "frontmatter-missing" in said
    assert (
        folder.okf("validate", "--limit", "0", status=1).out.count("link-broken") == len(folder.findings()) - 1 == 2000
    )


def test_github_annotations_and_job_summary(project):
    project.branch("work")
    project.write("knowledge/a, 100%.md", concept(body="[x](gone%0A::error::x.md)"))
    project.publish("--set", "goals:sso=<img src=x> | OIDC", "--next", "Logout", summary="Chose\n## OIDC")
    project.commit()
    summary = project.write(".git/summary.md", "Earlier step\n")
    lines = (
        project.below("src")
        .okf("validate", "--base", "main", "--format", "github", env={"GITHUB_STEP_SUMMARY": str(summary)})
        .out.splitlines()
    )
    assert lines[0].startswith(
        "::warning file=knowledge/a%2C 100%25.md,line=5,col=1,title=link-broken::gone%250A::error"
    )
    assert [line.partition(" ")[0] for line in lines] == ["::warning", "OK:"]
    written = summary.read_text()
    assert written.startswith("Earlier step\n")
    assert "\n## OIDC" not in written
    assert all(
        part in written for part in ("`active_goals:sso`: \\<img src=x\\> \\| OIDC", "next: Logout", "100%.md: added")
    )


def test_sarif(project):
    project.write("knowledge/é {0}.md", concept("status: [x]"))
    project.write("knowledge/b.md", "text\n")
    log = project.below("src").okf("validate", "--format", "sarif", status=1).json
    [run] = log["runs"]
    result = next(result for result in run["results"] if result["ruleId"] == "status-unknown")
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == (
        "knowledge/%C3%A9%20%7B0%7D.md",
        {"startLine": 3, "startColumn": 9},
    )
    assert all(
        run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] for result in run["results"]
    )
    if not os.environ.get("SARIF_SCHEMA"):
        pytest.skip("SARIF_SCHEMA does not name the published schema")
    jsonschema.validate(log, json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes()))
