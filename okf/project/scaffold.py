"""TODO"""

from collections.abc import Iterator

from okf.bundle import managed_blocks
from okf.bundle.yaml import writer
from okf.path_types import BundlePath
from okf.project import config, transaction
from okf.project.model import Project
from okf.project.transaction import Write
from okf.util import files, globs, resources
from okf.version import VERSION

_IGNORED_VIEWS = ("/clineflow_*.yml", "/log.md", "/journals/index.md", "/topics/*/index.md")


def settings_file(project: Project) -> Iterator[Write]:
    settings = project.config
    if not (project.root / config.FILE_NAME).exists():
        values = {"bundle": settings.bundle or ".", "pattern": f"{globs.escape(settings.bundle_prefix)}**"}
        quoted = {key: writer.quote(value) for key, value in values.items()}
        yield Write(
            config.FILE_NAME,
            None,
            resources.template("settings.toml", version=VERSION, views=settings.views, **quoted).encode(),
        )


def git_settings(project: Project) -> Iterator[Write]:
    """Has Git ignore local views, and has review tools fold the records away."""
    ignored = _IGNORED_VIEWS if project.config.views == "local" else ()
    for name, lines in (
        (BundlePath(".gitignore"), (*ignored, "/dashboard/")),
        (BundlePath(".gitattributes"), ("/updates/** linguist-generated=true",)),
    ):
        before = files.read(project.file(name))
        yield transaction.in_bundle(
            project, name, before, managed_blocks.set_block(project.display_path(name), before, lines)
        )
