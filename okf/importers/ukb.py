"""Import a ukb export, as insights and links."""

from functools import partial
from pathlib import Path

from okf.bundle import frontmatter
from okf.concepts import kinds
from okf.hub import members, ukb_entities, ukb_file
from okf.importers import _base
from okf.importers._base import ImportedConcept, Skipped
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.util import text

EXAMPLE = "shared/ui.json"


def read(project: Project, source: Path) -> tuple[list[ImportedConcept], list[Skipped]]:
    """Each team gets a folder, since two teams may well use one name for different things."""
    export = members.read_export(source)
    team = export.team or text.slug(source.stem) or "ukb"
    found = [
        ImportedConcept(
            own,
            kinds.INSIGHT.type,
            text.one_line(name),
            BundlePath(path),
            data,
            partial(_is_outdated, ukb_file.updated_at(export.entities[name])),
        )
        for name, own, path, data in ukb_entities.to_concepts(
            export, f"{kinds.INSIGHT.folder}{team}/", _base.PRODUCER, f"{team}-"
        )
    ]
    return found, [Skipped(*entry) for entry in export.skipped]


def _is_outdated(updated_at: str, present: bytes) -> bool:
    """The newest wins, but never over what someone has written here."""
    fields = frontmatter.read_if_readable(present)
    return bool(fields and ukb_entities.is_unedited(present) and (fields.text("generated", "at") or "") <= updated_at)
