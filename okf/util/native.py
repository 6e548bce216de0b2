"""The native readers. Each only ever says "this is fine", and leaves all else to the reference library."""

import os
from functools import cache
from importlib import import_module
from typing import Any


def module(name: str) -> Any:
    """None where there is no wheel for this machine, or when OKF_NO_NATIVE asks for the reference libraries alone."""
    return _imported(name) if is_enabled else None


is_enabled = not os.environ.get("OKF_NO_NATIVE")


@cache
def _imported(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        return None
