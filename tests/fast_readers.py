"""Compares each fast reader with its reference. A comparison returns whether the fast one took the input."""

import pytest

from okf.bundle.markdown import parser
from okf.bundle.markdown.fast import read_outline
from okf.bundle.yaml import reader
from okf.bundle.yaml.fast import read_mapping
from okf.check import engine, summaries
from okf.project.config import Config
from okf.util import native

HAS_NATIVE = native.module("pyromark") is not None
needs_native = pytest.mark.skipif(not HAS_NATIVE, reason="the native readers are not installed")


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
    if brief.is_exact:
        return False
    for field in ("targets", "anchors", "type", "deprecated", "stale_after", "own_keys"):
        assert getattr(brief, field) == getattr(exact, field), field
    for field in ("findings", "error", "ignores", "successor"):
        assert not getattr(exact, field), field
    return True


def assert_share(accepted, least):
    """A fast reader that declined everything would agree with anything."""
    if HAS_NATIVE:
        assert sum(accepted) >= least * len(accepted)
