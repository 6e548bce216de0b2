"""The cache never changes what the views say."""

from support import concept, write_schema_1


def test_a_damaged_or_unwritable_cache_changes_nothing(project, eager):
    project.write("knowledge/a.md", concept(body="[x](gone.md)"))
    project.publish("--set", "goals:a=Alpha")
    expected, cache = (project.findings(), project.views()), project / ".git/okf/cache"
    assert len(list(cache.iterdir())) >= 3
    for file in cache.iterdir():
        file.write_bytes(file.read_bytes().replace(b"gone", b"went").replace(b"Set up", b"Tore u"))
    project.okf("sync")
    assert (project.findings(), project.views()) == expected
    project.shell("rm -r .git/okf/cache && touch .git/okf/cache")
    project.okf("sync")
    assert (project.findings(), project.views()) == expected


def test_cached_views_follow_the_other_files_that_they_depend_on(repository, eager):
    write_schema_1(repository)
    repository.okf("migrate")
    repository.okf("sync", "--check")
    (repository / "knowledge/journals/login.md").unlink()
    assert repository.okf("sync", "--format", "json").json["written"] == ["knowledge/journals/index.md"]
