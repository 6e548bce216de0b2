"""Brief or exact, cached or not, the summaries of files give the same findings."""

import os

import inputs
import pytest
from fast_readers import assert_same_outline, assert_same_summary, assert_share, needs_native
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import concept

from okf.bundle import documents
from okf.check import summaries, summary_cache
from okf.records import record as records_record
from okf.records import store
from okf.util import parallel, text


def test_a_brief_summary_hides_no_finding():
    accepted = []

    @settings(max_examples=300)
    @given(inputs.pages, st.sampled_from(inputs.PATHS), st.sampled_from(documents.KNOWN_VERSIONS))
    @example(concept("x-okf-load: always"), "a.md", "0.3")
    def check(page, path, version):
        accepted.append(assert_same_summary(path, page.encode(), version))

    check()
    assert_share(accepted, 0.08)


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
    assert {path.partition("/")[0] for path in pages} == {"c0.md", "journals"}
    assert len(set(read)) == 1 + store.HELD_BACK
