"""Locate and read the user's own settings, which are kept outside any project.

Only these settings, and never a tracked file, can make okf run a program or open a connection.
"""

import os
from pathlib import Path
from typing import Any

from okf.project import config


def folder() -> Path:
    """Return the folder for the user's settings and state: OKF_HOME, or the system's usual place."""
    if home := os.environ.get("OKF_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_config_path

    return user_config_path("okf", appauthor=False)


def file() -> Path:
    return folder() / "config.toml"


def load() -> dict[str, Any]:
    """Return the validated settings, which are empty if the user has no settings file."""
    data = config.read_file(file())
    return {} if data is None else config.read_toml(data, str(file()), "user_config")
