"""The user's own settings and state. Only these, and never a tracked file, can have okf run a program or connect."""

import os
from pathlib import Path
from typing import Any

from okf.project import config
from okf.util import files


def folder() -> Path:
    if home := os.environ.get("OKF_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_config_path

    return user_config_path("okf", appauthor=False)


def file() -> Path:
    return folder() / "config.toml"


def load() -> dict[str, Any]:
    data = files.read(file())
    return {} if data is None else config.read_toml(data, str(file()), "user_config")
