"""`okf import devflow` and `okf import adr`."""

import json
import re

from support import load_yaml

DECISIONS = """# Decisions

## ADR-002: Use "SAML": for now

- **Date**: 2026-01-05
- **Status**: Superseded by ADR-005
- **Context**: Staff need access,
  and soon.
- **Decision**: Use it.

```md
## ADR-999: only an example
```
- **Owner**: Platform

## Notes

Loose words.

## ADR-005: Use OIDC

- **Status:** Proposed
- **Decision**: Switch.

## ADR-005: Again
"""


def header(folder, pattern):
    (file,) = (folder / "knowledge").glob(pattern)
    return load_yaml(file.read_text(encoding="utf-8").split("---\n")[1])


def words(text):
    return set(re.findall(r"\w+", text))


def test_devflow(project):
    project.write(".memory/knowledge/decisions.md", ("\ufeff" + DECISIONS).replace("\n", "\r\n"))
    project.write(".memory/knowledge/pitfalls.md", "## PF-001: Wide".encode("utf-16"))
    rows = [
        {"anchor_id": "ADR-009", "pattern": "Gone", "details": "Old reasons", "decisions_status": "Retired"},
        {"anchor_id": "PF-003", "pattern": "Only here", "details": "Ledger words", "decisions_status": "Active"},
        {"id": "x"},
    ]
    project.write(".memory/knowledge/decisions-ledger.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows) + '{"cut')
    project.write(
        ".features/index.json",
        json.dumps({"features": {"api": {"name": "API", "directories": ["src"], "referencedFiles": ["a[1].py"]}}}),
    )
    project.write(".features/api/KNOWLEDGE.md", "# API\n\nIt answers.\n")
    before = project.files()
    project.okf("import", "devflow", "--dry-run")
    assert project.files() == before
    result = project.okf("import", "devflow", "--format", "json").json
    assert result["counts"] == {"retired number": 1, "decision": 2, "pitfall": 1, "feature note": 1}
    skipped = " ".join(entry["path"] for entry in result["skipped"])
    assert all(
        part in skipped for part in ("pitfalls.md", "jsonl:3", "jsonl:4", "decisions.md:1 ", "decisions.md:16", "Again")
    )
    old = header(project, "decisions/ADR-002-*")
    assert (old["title"], old["status"], old["superseded_by"]) == (
        'Use "SAML": for now',
        "deprecated",
        "ADR-005-use-oidc.md",
    )
    assert header(project, "decisions/ADR-005-*")["status"] == "draft"
    assert header(project, "features/api.md")["x-okf-watches"] == ["/src/", "/a\\[1\\].py"]
    kept = words("".join(data.decode() for data in project.files("knowledge").values()))
    assert words(DECISIONS.partition("## Notes")[0]) | words("Old reasons Ledger words It answers") <= kept
    project.append("knowledge/features/api.md", "My edit.\n")
    imported = project.files()
    again = project.okf("import", "devflow", ".", "--format", "json").json
    assert (again["imported"], again["present"], project.files()) == ([], 4, imported)
    assert "api" in [e["path"] for e in again["skipped"]]
    assert "ADR-010" in project.okf("decision", "add", "--title", "T", "--decision", "D", "--rationale", "R").out
    project.okf("import", "devflow", "knowledge", status=2)


def test_adr_tools_and_madr(project):
    sources = {
        "0001-use-saml.md": "# 1. Use SAML\n\nDate: 2020-02-03\n\n## Status\n\nAccepted\n\nSuperseded by [2. Use OIDC](0002-use-oidc.md)\n\n## Decision\n\nSee ![it](img/a.png).\n",
        "0002-use-oidc.md": "---\nstatus: accepted\ndate: 2021-01-01\ndeciders: [Platform]  # both\nversion: 1.10\n---\n# Use OIDC\n\n## Decision Outcome\n\nChosen: OIDC.\n",
        "0004-2fa.md": "# 2FA for all\n\n* Status: rejected\n* Date: 03/04/2022\n",
        "0005-taken.md": "# Taken\n",
        "README.md": "# Decisions\n",
        "img/a.png": "",
    }
    for name, content in sources.items():
        project.write(f"doc/adr/{name}", content)
    project.write("knowledge/decisions/ADR-005-mine.md", "---\ntype: Decision\ntitle: Mine\n---\n")
    result = project.okf("import", "adr", "--format", "json").json
    assert [entry["path"] for entry in result["skipped"]] == ["doc/adr/README.md", "doc/adr/img/a.png", "ADR-005"]
    fields = [header(project, f"decisions/ADR-00{number}-*") for number in (1, 2, 4)]
    assert [(f["title"], f["status"], f.get("superseded_by"), f["generated"].get("at")) for f in fields] == [
        ("Use SAML", "deprecated", "ADR-002-use-oidc.md", "2020-02-03T00:00:00Z"),
        ("Use OIDC", "stable", None, "2021-01-01T00:00:00Z"),
        ("2FA for all", "deprecated", None, None),
    ]
    assert "deciders: [Platform]  # both\nversion: 1.10\n" in project.read("knowledge/decisions/ADR-002-use-oidc.md")
    project.publish()
    assert project.findings() == []
    assert project.okf("import", "adr", "doc/adr", "--format", "json").json["present"] == 3


def test_the_real_devflow_files(project, sample):
    source = sample("devflow")
    result = project.okf("import", "devflow", source.path, "--format", "json").json
    assert result["counts"] == {"decision": 19, "pitfall": 10, "feature note": 3, "retired number": 3}
    for name, data in source.files().items():
        if name.endswith(("decisions.md", "pitfalls.md")):
            for number, entry in re.findall(r"(?ms)^## ([A-Z]+-\d+)(.*?)(?=^## |\Z)", data.decode()):
                (file,) = (project / "knowledge").glob(f"*/{number}-*.md")
                assert words(entry) <= words(file.read_text(encoding="utf-8"))
        elif name.endswith("KNOWLEDGE.md"):
            assert data.decode().split("---\n", 2)[2].strip() in project.read(
                f"knowledge/features/{name.split('/')[-2]}.md"
            )
    project.publish()
    project.commit()
    assert project.findings() == []
    assert project.errors("--base", "HEAD~") == set()
    assert len(project.okf("decision", "list", "--all").out.splitlines()) == 19
    assert "retired" in project.okf("show", "ADR-002").out
    assert project.okf("import", "devflow", source.path, "--format", "json").json["present"] == 35


def test_statuses_in_other_forms_and_a_deleted_import(project):
    forms = (
        "| A | B |\n|---|---|\n| Status | Rejected |",
        "## Status\n\n~~Accepted~~ Deprecated",
        "**Status:** Not accepted",
        "Status: Parked",
    )
    for number, form in enumerate(forms, 1):
        project.write(f"adr/{number}-x.md", f"# X\n\n{form}\n")
    assert "4-x.md" in project.okf("import", "adr").err
    assert [header(project, f"decisions/ADR-00{n}-*")["status"] for n in range(1, 5)] == ["deprecated"] * 3 + ["draft"]
    project.commit()
    (project / "knowledge/decisions/ADR-001-x.md").unlink()
    assert "deleted" in project.okf("import", "adr").err
    assert not (project / "knowledge/decisions/ADR-001-x.md").exists()


def test_devflow_headings_in_other_forms(project):
    project.write(".devflow/decisions/decisions.md", "##\u00a0ADR-001:\u00a0One\n\n### ADR-002: Two\n")
    assert project.okf("import", "devflow", "--format", "json").json["counts"] == {"decision": 2}
