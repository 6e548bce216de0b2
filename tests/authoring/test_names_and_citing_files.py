"""Where a new concept goes, and which files `renumber` corrects."""

from support import concept


def test_a_name_that_windows_reserves_gets_another_file(project):
    project.write("src/a.py", "")
    path = project.okf("feature", "add", "aux", "--title", "T", "--watch", "src/").out.strip()
    assert path == "knowledge/features/aux-1.md"
    assert "x-okf-id: aux\n" in project.read(path)


def test_renumber_corrects_links_in_a_users_page_beside_okfs_files(project):
    project.okf("decision", "add", "--title", "A", "--decision", "D", "--rationale", "R")
    line = "ADR-001, [see ADR-{0}](../decisions/ADR-{0}-a.md), [ADR-001](x.md) ADR-{0}-a.md"
    pages = [f"knowledge/{folder}/mine.md" for folder in ("updates", "topics", "baseline")]
    for page in pages:
        project.write(page, concept(body=line.format("001")))
    project.commit()
    project.okf("decision", "renumber", "ADR-001")
    assert [project.read(page) for page in pages] == [concept(body=line.format("002"))] * len(pages)
