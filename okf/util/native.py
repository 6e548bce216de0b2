"""Import the optional compiled libraries that speed up parsing and validation.

Callers trust such a library only when it accepts the input. Any other input goes to the pure-Python reference library.
"""

import os
from functools import cache
from importlib import import_module
from typing import Any

is_enabled = not os.environ.get("OKF_NO_NATIVE")


def module(name: str) -> Any:
    """Return a compiled library, or None if it has no wheel for this machine or OKF_NO_NATIVE is set."""
    return _try_import(name) if is_enabled else None


@cache
def _try_import(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        return None
