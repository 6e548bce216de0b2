"""A ukb export, as insights and the links between them."""

from functools import partial
from pathlib import Path

from okf import text
from okf.bundle import frontmatter
from okf.curate.importers import importing
from okf.curate.importers.importing import Found, Skipped
from okf.knowledge import kinds, ukb
from okf.project import Project
from okf.recall.hub import registry


def read(project: Project, source: Path) -> tuple[list[Found], list[Skipped]]:
    """Each team gets a folder, since two teams may well use one name for different things."""
    export = registry.read_export(source)
    team = export.team or text.slug(source.stem) or "ukb"
    found = [
        Found(
            own,
            kinds.INSIGHT.type,
            text.one_line(name),
            path,
            data,
            partial(_is_outdated, ukb.updated_at(export.entities[name])),
        )
        for name, own, path, data in ukb.documents(
            export, f"{kinds.INSIGHT.folder}{team}/", importing.PRODUCER, f"{team}-"
        )
    ]
    return found, [Skipped(*entry) for entry in export.skipped]


def _is_outdated(updated_at: str, present: bytes) -> bool:
    """The newest wins, but never over what someone has written here."""
    fields = frontmatter.read_if_readable(present)
    return bool(fields and ukb.is_unedited(present) and (fields.text("generated", "at") or "") <= updated_at)
