"""A value comes back from plain data with the types that its annotations give."""

import json
import marshal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from okf.errors import Position
from okf.path_types import BundlePath
from okf.util import codec


class Link(NamedTuple):
    path: BundlePath | None
    position: Position | None
    span: tuple[int, int] | None
    keys: tuple[str | int, ...] = ()


@dataclass(frozen=True)
class Page:
    links: Mapping[BundlePath, Sequence[Link]]
    marks: tuple[tuple[str, Position], ...]
    tags: frozenset[str]
    words: list[str]
    extra: dict[str, Any] | None


LINKS = [Link(BundlePath("b.md"), Position(2, 3), (0, 4), ("a", 1)), Link(None, None, None)]
PAGE = Page({BundlePath("a.md"): LINKS}, (("top", Position()),), frozenset({"x"}), ["w"], {"k": [1, {"n": None}]})


@pytest.mark.parametrize("transport", [json, marshal])
@pytest.mark.parametrize(
    ("annotation", "value"),
    [(Page, PAGE), (Page, Page({}, (), frozenset(), [], None)), (list[Link], LINKS), (Link | None, None), (str, "a")],
)
def test_a_value_survives_the_round_trip(transport, annotation, value):
    data = transport.loads(transport.dumps(codec.encode(value)))
    # A named tuple equals a plain one, so only the repr shows that each class is back.
    assert repr(codec.decoder(annotation)(data)) == repr(value)


@pytest.mark.parametrize("annotation", [Path, Link | Position, str | Link, set[str], list["Link"]])
def test_an_unsupported_type_is_refused_before_any_data_is_read(annotation):
    with pytest.raises(TypeError, match="codec"):
        codec.decoder(annotation)


def test_an_unsupported_value_is_refused():
    with pytest.raises(TypeError, match="codec"):
        codec.encode([Path()])
