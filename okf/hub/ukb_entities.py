"""Convert a ukb entity to an insight concept, and back again without loss.

The Markdown holds the words, so that editing it changes the export. What Markdown has no place for is kept as JSON in
the frontmatter key `x-okf-ukb`, and is called the *extras* here:

- `name`: the entity's exact name;
- `rest`: the entity's other keys, such as `id` and `metadata`;
- `lines`: by the digest of an observation or relation, what each line with that digest does not show;
- `absent`: the standard keys that the entity did not have.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from okf.bundle import links
from okf.bundle.markdown.writer import escape_markdown
from okf.concepts import kinds
from okf.hub.ukb_file import Export, Json, metadata_of, updated_at
from okf.project import layout
from okf.search.pages import IndexEntry
from okf.util import text

KEY = "x-okf-ukb"
# The keys of an entity that have a place of their own in an insight.
_STANDARD_KEYS = ("name", "entityType", "observations", "significance")
# Keys that get no section in the Markdown.
_HIDDEN_KEYS = ("id", "metadata")
_DEFAULT_ENTITY_TYPE = "TransferablePattern"
# `- type: [name](target)` or `- type: name`.
_RELATION_LINE = r"- ((?:\\.|[^\\:])+): (?:\[((?:\\.|[^\\\]])*)\]\([^()]*\)|(.+))"
_CAMEL_CASE_BOUNDARY = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
_TO_THE_SECOND = len("2020-01-01T00:00:00")

LineExtras = dict[str, list[Json]]


class EntityConcept(NamedTuple):
    """An entity, written as an insight."""

    entity_name: str
    id: str
    path: str
    data: bytes


def to_concepts(export: Export, folder: str, producer: str, prefix: str = "") -> Iterator[EntityConcept]:
    """Yield an insight in `folder` for each entity. Ids start with `prefix`, and `producer` is named as the author."""
    slugs: dict[str, str] = {}
    for name in sorted(export.entities):
        slug = text.slug(re.sub(_CAMEL_CASE_BOUNDARY, " ", name))
        is_free = slug not in ("", "index", "log") and slug not in slugs.values()
        slugs[name] = slug if is_free else f"{slug or 'entity'}-{_digest(name)[:6]}"
    outgoing: dict[str, list[Json]] = {}
    for relation in export.relations:
        outgoing.setdefault(relation["from"], []).append(relation)
    for name, entity in export.entities.items():
        concept_id = prefix + slugs[name]
        data = _render_insight(entity, concept_id, outgoing.get(name, []), slugs, producer)
        yield EntityConcept(
            entity_name=name, id=concept_id, path=f"{folder}{layout.portable_name(slugs[name])}.md", data=data
        )


def is_unedited(data: bytes) -> bool:
    """Tell whether an imported concept is still as it was written, so that a newer copy may take its place."""
    lines = text.with_lf(data).decode(errors="replace").split("\n")
    rest = "\n".join(line for line in lines if not line.startswith("x-okf-digest: "))
    return f'x-okf-digest: "{_digest(rest)}"' in lines


def relation_line(kind: str, name: str, target: str | None) -> str:
    """Return a list item for an insight's Relations section. With a `target`, the name is a link."""
    label = escape_markdown(kind).replace(":", "\\:")
    shown = escape_markdown(name)
    return f"- {label}: [{shown}]({target})" if target else f"- {label}: {shown}"


def to_entity(page: IndexEntry) -> tuple[Json, list[Json]]:
    """Return an insight as an entity, with the relations that start at it."""
    extras = _load_extras(page)
    line_extras: LineExtras = {digest: list(entries) for digest, entries in extras.get("lines", {}).items()}
    sections = _split_sections(page.body)
    name = extras["name"] if text.one_line(extras.get("name", "")) == page.title else page.title
    category = page.own_keys.get("x-okf-category")
    entity: Json = {
        "name": name,
        "entityType": kinds.CATEGORIES.get(category, category) if isinstance(category, str) else _DEFAULT_ENTITY_TYPE,
        "observations": [_read_observation(line, line_extras) for line in _bullets(sections.pop("observations", ""))],
    }
    if (significance := page.own_keys.get("x-okf-significance")) is not None:
        entity["significance"] = significance
    relations = _read_relations(sections.pop("relations", ""), name, line_extras)
    _add_other_keys(entity, extras.get("rest", {}), sections)
    if page.at[:_TO_THE_SECOND] > updated_at(entity)[:_TO_THE_SECOND]:
        entity["metadata"] = {**metadata_of(entity), "last_updated": page.at}
    # A key that the original lacked stays out for as long as it has only its default value.
    absent = extras.get("absent", ())
    defaults: tuple[object, ...] = ([], _DEFAULT_ENTITY_TYPE)
    return {key: value for key, value in entity.items() if not (key in absent and value in defaults)}, relations


# From an entity to Markdown.


def _render_insight(
    entity: Json, concept_id: str, relations: Sequence[Json], slugs: Mapping[str, str], producer: str
) -> bytes:
    line_extras: LineExtras = {}
    observation_lines = []
    for observation in entity.get("observations", []):
        line, extra = _render_observation(observation)
        observation_lines.append(line)
        line_extras.setdefault(_digest(line), []).append(extra)
    relation_lines = []
    for relation in relations:
        slug = slugs.get(relation["to"])
        target = links.relative("", f"{layout.portable_name(slug)}.md") if slug else None
        relation_lines.append(relation_line(relation["relationType"], relation["to"], target))
        digest, extra = _relation_extra(relation, entity["name"])
        line_extras.setdefault(digest, []).append(extra)

    category = _category_of(entity)
    significance = _significance_of(entity)
    # A standard key whose value does not fit the frontmatter is kept like an unknown key.
    is_placed = {
        "name": True,
        "observations": True,
        "entityType": category is not None,
        "significance": significance is not None,
    }
    rest = {key: value for key, value in entity.items() if not is_placed.get(key)}
    extras = {
        "name": entity["name"],
        "rest": rest,
        "lines": {digest: entries for digest, entries in line_extras.items() if any(entries)},
        "absent": [key for key in _STANDARD_KEYS if key not in entity],
    }
    generated = {"by": producer}
    if changed_at := updated_at(entity):
        generated["at"] = changed_at
    fields = {
        "type": kinds.INSIGHT.type,
        "title": text.one_line(entity["name"]),
        "description": kinds.description_from(_bullet_text(observation_lines[0])) if observation_lines else "",
        "generated": generated,
        "x-okf-id": concept_id,
        "x-okf-category": category,
        "x-okf-significance": significance,
        KEY: json.dumps(extras, separators=(",", ":")),
    }
    sections = {_heading_for(key): _render_value(value) for key, value in rest.items() if key not in _HIDDEN_KEYS}
    sections["Observations"] = "\n".join(observation_lines)
    sections["Relations"] = "\n".join(relation_lines)
    body = "\n\n".join(f"# {heading}\n\n{content}" for heading, content in sections.items() if content)
    data = kinds.render_document(fields, body)
    return data.replace(b"\n---\n", f'\nx-okf-digest: "{_digest(data.decode())}"\n---\n'.encode(), 1)


def _category_of(entity: Json) -> str | None:
    """Return okf's name for the entity's type. A type that okf does not know keeps its own."""
    entity_type = entity.get("entityType")
    if not (isinstance(entity_type, str) and entity_type.strip()):
        return None
    return next((category for category, theirs in kinds.CATEGORIES.items() if theirs == entity_type), entity_type)


def _significance_of(entity: Json) -> int | None:
    significance = entity.get("significance")
    return significance if type(significance) is int and 1 <= significance <= 10 else None


def _render_observation(observation: object) -> tuple[str, Json]:
    """Return an observation's list item, and the extras that the item does not show."""
    content = observation.get("content") if isinstance(observation, dict) else observation
    shown = content if isinstance(content, str) and content.strip() else json.dumps(observation)
    line = f"- {escape_markdown(shown)}"
    if _bullet_text(line) != content:
        return line, {"whole": observation}
    if isinstance(observation, dict):
        return line, {"with": {**observation, "content": None}}
    return line, {}


def _relation_extra(relation: Json, entity_name: str) -> tuple[str, Json]:
    """Return the digest that stands for a relation's list item, and the extras that the item does not show."""
    kind = text.one_line(relation["relationType"])
    to = text.one_line(relation["to"])
    shown = {"from": entity_name, "to": to, "relationType": kind}
    extra = {key: value for key, value in relation.items() if key not in shown or shown[key] != value}
    return _relation_digest(kind, to), extra


def _heading_for(key: str) -> str:
    return text.slug(key).replace("-", " ").capitalize() or "Other"


def _render_value(value: object) -> str:
    """Return the Markdown section for the value of one of the entity's other keys."""

    def as_markdown(item: object) -> str:
        return escape_markdown(item if isinstance(item, str) else json.dumps(item, ensure_ascii=False))

    if isinstance(value, dict) and list(value) == ["description"]:
        value = value["description"]
    if isinstance(value, dict):
        return "\n".join(f"- **{escape_markdown(key)}**: {as_markdown(item)}".rstrip() for key, item in value.items())
    return f"- {as_markdown(value)}".rstrip() if value else ""


# From Markdown to an entity.


def _load_extras(insight: IndexEntry) -> Json:
    """Return an insight's extras, or an empty object if they are missing or an edit has damaged them."""
    try:
        extras = json.loads(insight.own_keys.get(KEY) or "{}")
        is_whole = (
            isinstance(extras["name"], str)
            and isinstance(extras["rest"], dict)
            and isinstance(extras["absent"], list)
            and all(isinstance(entry, dict) for entries in extras["lines"].values() for entry in entries)
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}
    return dict(extras) if is_whole else {}


def _take_extra(line_extras: LineExtras, digest: str) -> Json:
    """Remove and return the extras of the next line with this digest. A new or edited line has none."""
    entries = line_extras.get(digest)
    return entries.pop(0) if entries else {}


def _read_observation(line: str, line_extras: LineExtras) -> object:
    extra = _take_extra(line_extras, _digest(line))
    if "whole" in extra:
        return extra["whole"]
    if isinstance(extra.get("with"), dict):
        return {**extra["with"], "content": _bullet_text(line)}
    return _bullet_text(line)


def _read_relations(section: str, entity_name: str, line_extras: LineExtras) -> list[Json]:
    relations = []
    for line in _bullets(section):
        if match := re.fullmatch(_RELATION_LINE, line):
            label, link_text, plain_name = match.groups()
            kind = _unescape(label)
            to = _unescape(link_text or plain_name or "")
            extra = _take_extra(line_extras, _relation_digest(kind, to))
            relations.append({"from": entity_name, "to": to, "relationType": kind, **extra})
    return relations


def _add_other_keys(entity: Json, stored_values: Json, sections: dict[str, str]) -> None:
    """Give the entity its stored values whose sections are unedited, and the text of every other section."""
    for key, value in stored_values.items():
        heading = _heading_for(key).lower()
        rendered = "" if key in _HIDDEN_KEYS else _render_value(value)
        if not rendered:
            entity[key] = value
        elif sections.get(heading) == rendered:
            entity[key] = value
            del sections[heading]
    for heading, content in sections.items():
        key = text.slug(heading).replace("-", "_")
        if key in ("", *_STANDARD_KEYS, *_HIDDEN_KEYS):
            entity["observations"].append(content)
        else:
            entity[key] = {"description": content}


def _split_sections(body: str) -> dict[str, str]:
    """Return the text under each top-level heading, by the heading in lower case. Fenced code has no headings."""
    lines_by_heading: dict[str, list[str]] = {}
    heading = ""
    is_fenced = False
    for line in body.split("\n"):
        if line.lstrip().startswith(("```", "~~~")):
            is_fenced = not is_fenced
        if line.startswith("# ") and not is_fenced:
            heading = _unescape(line.removeprefix("# ")).strip().lower()
        else:
            lines_by_heading.setdefault(heading, []).append(line)
    return {heading: content for heading, lines in lines_by_heading.items() if (content := "\n".join(lines).strip())}


def _bullets(section: str) -> list[str]:
    """Return a section's list items, each on one line, however a formatter has wrapped it."""
    return [f"- {' '.join(part.split())}" for part in re.split(r"(?m)^[-*+] ", section) if part.strip()]


def _bullet_text(line: str) -> str:
    return _unescape(line.removeprefix("- "))


def _unescape(markdown: str) -> str:
    return re.sub(r"\\([^\w\s]|_)", r"\1", markdown)


def _relation_digest(kind: str, to: str) -> str:
    return _digest(f"{kind}\0{to}")


def _digest(source: str) -> str:
    return text.digest(source.encode(errors="replace"))[:12]
