"""Import a ukb export, as insights and links."""

from functools import partial
from pathlib import Path

from okf.bundle import frontmatter
from okf.concepts import kinds
from okf.hub import members, ukb_entities, ukb_file
from okf.importers import _base
from okf.importers._base import ImportedConcept, Skipped
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.util import text

EXAMPLE = "shared/ui.json"


def read(project: Project, source: Path) -> tuple[list[ImportedConcept], list[Skipped]]:
    """Read the export file `source`. Each team gets a folder, since two teams may use one name for different things."""
    export = members.read_ukb_file(source)
    team = export.team or text.slug(source.stem) or "ukb"
    folder = f"{kinds.INSIGHT.folder}{layout.portable_name(team)}/"
    converted = ukb_entities.to_concepts(export, folder, _base.PRODUCER, f"{team}-")
    concepts = [
        ImportedConcept(
            name=concept_id,
            type=kinds.INSIGHT.type,
            title=text.one_line(entity_name),
            path=BundlePath(path),
            data=data,
            outdates=partial(_is_outdated, ukb_file.updated_at(export.entities[entity_name])),
        )
        for entity_name, concept_id, path, data in converted
    ]
    return concepts, [Skipped(*entry) for entry in export.skipped]


def _is_outdated(updated_at: str, existing: bytes) -> bool:
    """Tell whether an earlier import may be replaced: nobody has edited it here, and it is no newer than the export."""
    fields = frontmatter.read_if_readable(existing)
    if not (fields and ukb_entities.is_unedited(existing)):
        return False
    return (fields.text("generated", "at") or "") <= updated_at
