"""Work out the settings files that a new or migrated project needs: `okf.toml`, `.gitignore` and `.gitattributes`."""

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
    """Yield the write that creates `okf.toml`, unless the project has that file."""
    if (project.root / config.FILE_NAME).exists():
        return
    content = resources.template(
        "settings.toml",
        version=VERSION,
        views=project.config.views,
        bundle=writer.quote(project.config.bundle or "."),
        pattern=writer.quote(f"{globs.escape(project.paths.bundle_in_project)}**"),
    )
    yield Write(config.FILE_NAME, before=None, after=content.encode())


def git_settings(project: Project) -> Iterator[Write]:
    """Yield the writes that make Git ignore the dashboard and local views, and make review tools collapse records."""
    ignored_views = _IGNORED_VIEWS if project.config.views == "local" else ()
    for path, lines in (
        (BundlePath(".gitignore"), (*ignored_views, "/dashboard/")),
        (BundlePath(".gitattributes"), ("/updates/** linguist-generated=true",)),
    ):
        before = files.read(project.file(path))
        after = managed_blocks.set_block(project.display_path(path), before, lines)
        yield transaction.in_bundle(project, path, before, after)
