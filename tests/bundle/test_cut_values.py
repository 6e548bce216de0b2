"""Values that a YAML comment cuts short are told from values that have a real comment."""

import pytest

from okf.bundle import data_files
from okf.bundle.yaml import comments, reader
from okf.errors import ParseError, Position


@pytest.mark.parametrize(
    ("source", "keys", "whole"),
    [
        ("title: Ticket #41 showed it", ("title",), "Ticket #41 showed it"),
        ("title: Ticket  #41", ("title",), "Ticket  #41"),
        ("title: Ticket # 41", ("title",), "Ticket # 41"),
        ("title: #41 is fixed", ("title",), "#41 is fixed"),
        ("title: Ask in #général", ("title",), "Ask in #général"),
        ("title: Limit the # of retries", ("title",), "Limit the # of retries"),
        ("tags: #network #retry", ("tags",), "#network #retry"),
        ("goals:\n  - Close #7", ("goals", 0), "Close #7"),
        ("goals:\n  - #7 is closed\n  - Two", ("goals", 0), "#7 is closed"),
        ("goals:\n  - One\n  - #7 is closed", ("goals", 1), "#7 is closed"),
        ("a:\n  b: One line\n    and PR #2", ("a", "b"), "One line\n    and PR #2"),
    ],
)
def test_a_cut_value_is_found(source: str, keys: tuple[str | int, ...], whole: str) -> None:
    found = comments.find_cut_values(reader.parse_yaml(source + "\n"))
    assert [(cut.keys, cut.whole) for cut in found] == [(keys, whole)]


@pytest.mark.parametrize(
    "source",
    [
        "status: draft  # for now",
        "status: draft #for now",
        "title: Retry policy # the old name",
        "title: Retry policy  #old",
        "title: Retry policy #TODO rename",
        "title: 'Ticket #41'",
        'title: "Ticket" #41',
        "title: C# and F#",
        "title: >\n  Ticket #41",
        "draft: true #temporary",
        "resource: https://example.com/a#b #mirror",
        "sources: #none yet\n  - a",
        "title: Retry\n#41 is related\n  #42 too",
    ],
)
def test_a_real_comment_is_left_alone(source: str) -> None:
    assert comments.find_cut_values(reader.parse_yaml(source + "\n")) == []


def test_a_long_input_file_is_refused_for_a_cut_value() -> None:
    data = b"items:\n" + b"- x\n" * 12_000 + b"- see #41\n"
    with pytest.raises(ParseError) as raised:
        data_files.read_input(data, typed_keys=())
    assert raised.value.position == Position(12_002, 7)
