"""The schemas and templates: inside the package when installed from a wheel, beside it in a checkout."""

from pathlib import Path
from string import Template

from okf import version

PACKAGE = Path(version.__file__).parent


def data_folder() -> Path:
    """Return the folder that holds `schemas/` and `templates/`."""
    packaged = PACKAGE / "data"
    return packaged if packaged.is_dir() else PACKAGE.parent


def read(name: str) -> str:
    return (data_folder() / name).read_text(encoding="utf-8")


class _Template(Template):
    # Shell scripts and workflows are full of dollar signs.
    delimiter = "@@"


def template(name: str, /, **values: str) -> str:
    return _Template(read(f"templates/{name}")).substitute(values)
