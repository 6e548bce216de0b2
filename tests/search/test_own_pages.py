"""Search finds a page wherever people put it, and no copy that okf made."""

from support import adopt, concept, new_repository


def test_pages_in_folders_that_okf_also_uses_are_found(tmp_path):
    folder = adopt(new_repository(tmp_path / "project"), "--no-hooks")
    pages = [f"knowledge/{name}" for name in ("baseline/load.md", "dashboard/sales.md", "updates/2025/01/news.md")]
    for page in pages:
        folder.write(page, concept(body="Zebras."))
    journal = folder.record(folder.publish())["journal"]["path"]
    folder.append(journal, "\nZebras.\n")
    folder.publish()
    assert sorted(folder.search("zebras")) == sorted([*pages, journal])
