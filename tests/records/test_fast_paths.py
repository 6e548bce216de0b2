"""Native and reference, cached and uncached, incremental and full: each pair gives the same answer. And the counts."""

import os
import subprocess
import sys

import inputs
import pytest
from built_records import record
from hypothesis import given, settings
from hypothesis import strategies as st
from support import concept, write_schema_1

from okf import trees
from okf.bundle import documents
from okf.bundle.markdown import parser
from okf.bundle.markdown.fast import read_outline
from okf.bundle.yaml import reader
from okf.bundle.yaml.fast import read_mapping
from okf.check import engine, summaries, summary_cache
from okf.project.config import Config
from okf.records import fold, incremental, store
from okf.records import record as records_record
from okf.records.record import ItemChange
from okf.util import native, parallel, schema, text

needs_native = pytest.mark.skipif(native.module("pyromark") is None, reason="the native readers are not installed")


def assert_same_outline(body):
    quick = read_outline(body)
    if quick is not None:
        exact = parser.parse_markdown(body)
        assert [link.target for link in quick.links] == [link.target for link in exact.links]
        assert [(h.level, h.text.strip()) for h in quick.headings] == [
            (h.level, h.text.strip()) for h in exact.headings
        ]
        assert (quick.anchors(), [note[:2] for note in quick.footnotes]) == (
            exact.anchors(),
            [note[:2] for note in exact.footnotes],
        )
        assert not exact.malformed_links
    return quick is not None


def assert_same_values(source):
    quick = read_mapping(source)
    assert quick is None or repr(quick) == repr(reader.parse_yaml(source).data)
    return quick is not None


def assert_same_summary(path, data, version):
    checks = engine.document_checks(Config())
    brief, exact = (summaries.summarize(path, data, version, checks, exact=exact) for exact in (False, True))
    assert brief.is_exact or (
        brief[:5] == exact[:5] and not (exact.findings or exact.error or exact.ignores or exact.successor)
    )
    return not brief.is_exact


@settings(max_examples=1000)
@given(inputs.plain_bodies | inputs.bodies.map(text.normalize))
def test_the_markdown_readers_agree(body):
    assert_same_outline(body)


@settings(max_examples=500)
@given(inputs.frontmatters)
def test_the_yaml_readers_agree(source):
    assert_same_values(source)


@settings(max_examples=300)
@given(inputs.pages, st.sampled_from(inputs.PATHS), st.sampled_from(documents.KNOWN_VERSIONS))
def test_a_brief_summary_hides_no_finding(page, path, version):
    assert_same_summary(path, page.encode(), version)


@needs_native
def test_the_schema_checkers_agree(project):
    valid = project.record(project.publish("--set", "goals:a=A"))

    def mutations(value):
        yield from (None, True, 1, 3.0, -1, "", "a\n", [], {}, f"{value}\n")
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            for changed in mutations(value[key]):
                yield {**value, key: changed} if isinstance(value, dict) else [*value[:key], changed, *value[key + 1 :]]
            if isinstance(value, dict):
                yield {name: item for name, item in value.items() if name != key}

    reference = schema.validator_for(schema.load("record"))
    verdicts = [(not schema.violations("record", data), reference.is_valid(data)) for data in mutations(valid)]
    assert set(verdicts) == {(True, True), (False, False)}


@pytest.fixture
def eager(monkeypatch):
    """Caches, forks and trusts timestamps at any size and age, as okf otherwise does only in a large bundle."""
    for module, name, value in (
        (summary_cache, "WORTH_CACHING", 1),
        (trees, "TIMESTAMPS_TRUSTED_AFTER_NS", 0),
        (store, "HELD_BACK", 2),
        (parallel, "FORK_FROM", 4),
    ):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(parallel, "_processes", lambda: 2)


@needs_native
@pytest.mark.parametrize(
    "name",
    ["okf/acme_retail", "okf/stackoverflow", "okf/tuika", "clineflow-schema3", "clineflow-schema1", "memory-bank"],
)
def test_real_bundles_give_the_same_findings_every_way(sample, name, eager):
    bundle = sample(name)
    bundle.git("init", "-q")
    bundle.commit()
    for path, data in bundle.files().items():
        assert_same_summary(path, data, "0.3")
        assert_same_outline(text.decode(data))
    cold, warm = bundle.report(), bundle.report()
    assert (
        cold == warm == bundle.run("okf", "validate", "--format", "json", env={"OKF_NO_NATIVE": "1"}, status=None).json
    )
    assert bundle.findings("--staged", "--all") == cold["findings"]


@st.composite
def histories(draw):
    names = [f"r{number}" for number in range(draw(st.integers(1, 8)))]
    linked = st.lists(st.sampled_from([*names, "absent"]), max_size=2, unique=True).map(tuple)
    found = []
    for number, name in enumerate(names):
        unusual = draw(st.integers(0, 9))
        links = draw(linked) if unusual < 2 else tuple(link for link in draw(linked) if link < name)
        change = ItemChange(
            "goals",
            draw(st.sampled_from("xy")),
            draw(st.sampled_from("AB")),
            "priorities",
            None if unusual == 2 else links,
            unusual == 3,
        )
        more = {"retracts": draw(linked)} if unusual == 4 else {"next": name} if unusual == 5 else {}
        second = draw(st.integers(0, 9)) if unusual in (0, 6) else number
        found.append(record(name, change, second=second, stream=draw(st.sampled_from("st")), **more))
    return draw(st.permutations(found)) if draw(st.booleans()) else found


def test_extending_a_state_equals_folding_it_all():
    extended = []

    @settings(max_examples=600)
    @given(histories(), st.integers(0, 7))
    def check(found, split):
        state = incremental.apply_records(
            fold.fold(found[:split], 3), {entry.id for entry in found[:split]}, found[split:], 3
        )
        assert state is None or state == fold.fold(found, 3)
        extended.append(state is not None and len(found) > split > 0)

    check()
    assert sum(extended) > 30


def test_a_cached_state_follows_every_change(project, eager):
    def agrees():
        project.okf("sync", status=None)
        warm = project.views(), project.findings(), project.findings("--staged", "--all")
        for file in (project / ".git/okf/cache").iterdir():
            file.rename(file.with_suffix(".aside"))
        project.okf("sync", status=None)
        assert warm == (project.views(), project.findings(), project.findings("--staged", "--all"))
        for file in (project / ".git/okf/cache").glob("*.aside"):
            file.replace(file.with_suffix(".json"))

    paths = [project.publish("--set", f"goals:g{number % 2}=Goal {number}") for number in range(6)]
    agrees()
    project.okf("record", "retract", paths[-1])
    agrees()
    project.edit(paths[4], "Goal 4", "Goal X")
    agrees()
    project.write(paths[0], "{")
    agrees()
    project.git("rm", "-qf", paths[0], paths[3])
    project.append("okf.toml", "[caps]\nevents = 300\n")
    agrees()


def test_the_cache_sees_a_same_size_edit_a_setting_and_the_clock(repository, monkeypatch):
    monkeypatch.setattr(summary_cache, "WORTH_CACHING", 1)
    file = repository.write("a.md", concept("status: draft", "stale_after: 2040-01-01", body="[x](b.md#x)"))
    repository.write("b.md", concept(body="# X"))
    assert repository.rules() == set()
    times = file.stat()
    repository.edit("a.md", "draft", "daft!")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert repository.rules() == {"status-unknown"}
    repository.edit("a.md", "daft!", "draft")
    repository.edit("b.md", "X", "Y")
    assert repository.rules(env={"OKF_NOW": "2040-01-01T00:00:00Z"}) == {"concept-stale", "anchor-broken"}
    repository.write("okf.toml", 'bundle = "."\ncontract.enabled = false\nrules.description-missing = "note"\n')
    assert "description-missing" in repository.rules()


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


def test_only_what_changed_is_parsed(project, eager, monkeypatch):
    for number in range(12):
        project.write(f"knowledge/c{number}.md", concept(body=f"[next](c{(number + 1) % 12}.md)"))
        project.publish("--set", f"goals:g={number}")
    project.commit()
    project.findings(), project.findings("--staged", "--all")
    pages, read, summarize, read_record = [], [], summaries.summarize_all, records_record.read_record
    monkeypatch.setattr(parallel, "FORK_FROM", 1000)
    monkeypatch.setattr(
        summaries,
        "summarize_all",
        lambda files, *rest, **options: (pages.extend(files), summarize(files, *rest, **options))[1],
    )
    monkeypatch.setattr(
        records_record, "read_record", lambda path, data: (read.append(path), read_record(path, data))[1]
    )
    project.append("knowledge/c0.md", "More.\n")
    project.findings()
    assert pages == ["c0.md"]
    project.okf("journal", "note", "More")
    project.publish()
    project.git("add", "-A")
    pages.clear(), read.clear()
    assert project.findings("--staged") == []
    assert {path.partition("/")[0] for path in pages} == {"c0.md", "journals"} and len(set(read)) == 1 + store.HELD_BACK


@needs_native
@pytest.mark.parametrize("command", [("validate", "--staged"), ("status",), ("sync",)])
def test_no_heavy_library_is_imported_on_the_usual_path(project, command):
    project.write("knowledge/a.md", concept("title: A", body="See [the index](index.md)."))
    project.publish()
    project.git("add", "-A")
    said = project.run(sys.executable, "-X", "importtime", "-m", "okf", *command).err
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in said.splitlines()}
    assert "okf" in imported and not imported & {"git", "jsonschema", "markdown_it", "ruamel", "pathspec", "filelock"}


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_and_nowhere_else(folder):
    for number in range(300):
        folder.write(f"{number}.md", concept())
    program = "from okf import cli; cli.runner.output._PATIENCE_SECONDS = 0; cli.main()"
    ours, theirs = os.openpty()
    subprocess.run(
        [sys.executable, "-c", program, "validate"], cwd=folder.path, stderr=theirs, stdout=subprocess.DEVNULL
    )
    assert b"Checking files: 83%" in os.read(ours, 1000)
    os.close(ours), os.close(theirs)
    assert folder.run(sys.executable, "-c", program, "validate").err == ""


def test_cached_views_follow_the_other_files_that_they_depend_on(repository, eager):
    write_schema_1(repository)
    repository.okf("migrate")
    repository.okf("sync", "--check")
    (repository / "knowledge/journals/login.md").unlink()
    assert repository.okf("sync", "--format", "json").json["written"] == ["knowledge/journals/index.md"]
