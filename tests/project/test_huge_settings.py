"""A huge settings file is refused by name, and is never read whole."""

import os
import tracemalloc

import pytest

from okf.errors import OkfError
from okf.project import discovery, user_config


def refusal_of(load, file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    os.truncate(file, 64 << 20)
    tracemalloc.start()
    try:
        with pytest.raises(OkfError) as caught:
            load()
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
    return caught.value.message


def test_a_huge_okf_toml(project):
    message = refusal_of(lambda: discovery.open_project(project.path), project / "okf.toml")
    assert message.endswith("okf.toml is larger than 4 MB")


def test_huge_user_settings():
    assert refusal_of(user_config.load, user_config.file()) == f"{user_config.file()} is larger than 4 MB"
