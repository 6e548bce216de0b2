"""A ukb entity as an insight, and back again.

The Markdown holds the words, so that editing it changes the export. `x-okf-ukb` holds what Markdown has no place for.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from okf.bundle import links
from okf.bundle.markdown.outline import escape_markdown
from okf.concepts import kinds
from okf.hub.ukb_file import Export, Json, updated_at
from okf.search.pages import IndexEntry
from okf.util import text

KEY = "x-okf-ukb"
_OWN_KEYS = ("name", "entityType", "observations", "significance")
_UNSHOWN = ("id", "metadata")
_RELATION = r"- ((?:\\.|[^\\:])+): (?:\[((?:\\.|[^\\\]])*)\]\([^()]*\)|(.+))"


def to_concepts(export: Export, folder: str, producer: str, prefix: str = "") -> Iterator[tuple[str, str, str, bytes]]:
    """For each entity: its name, its id, its path, and the concept."""
    slugs: dict[str, str] = {}
    for name in sorted(export.entities):
        slug = text.slug(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name))
        is_free = slug not in ("", "index", "log") and slug not in slugs.values()
        slugs[name] = slug if is_free else f"{slug or 'entity'}-{_digest(name)[:6]}"
    outgoing: dict[str, list[Json]] = {}
    for relation in export.relations:
        outgoing.setdefault(relation["from"], []).append(relation)
    for name, entity in export.entities.items():
        own = prefix + slugs[name]
        yield name, own, f"{folder}{slugs[name]}.md", _document(entity, own, outgoing.get(name, []), slugs, producer)


def is_unedited(data: bytes) -> bool:
    """Whether an imported concept is byte for byte what was written, so that a newer copy may take its place."""
    lines = text.with_lf(data).decode(errors="replace").split("\n")
    rest = "\n".join(line for line in lines if not line.startswith("x-okf-digest: "))
    return f'x-okf-digest: "{_digest(rest)}"' in lines


def relation_line(kind: str, name: str, target: str | None) -> str:
    shown = escape_markdown(name)
    return f"- {escape_markdown(kind).replace(':', chr(92) + ':')}: " + (f"[{shown}]({target})" if target else shown)


def entity_of(page: IndexEntry) -> tuple[Json, list[Json]]:
    """An insight as an entity, with the relations that start at it."""
    kept = _kept(page)
    sections = dict(_sections(page.body))
    name = kept["name"] if text.one_line(kept.get("name", "")) == page.title else page.title
    category = page.own_keys.get("x-okf-category")
    entity: Json = {
        "name": name,
        "entityType": kinds.CATEGORIES.get(category, category) if isinstance(category, str) else "TransferablePattern",
    }
    unused: dict[str, list[Json]] = {key: list(entries) for key, entries in kept.get("lines", {}).items()}

    def stored_for(line: str) -> Json | None:
        return unused[_digest(line)].pop(0) if unused.get(_digest(line)) else None

    entity["observations"] = [
        _observation(line, stored_for(line)) for line in _bullets(sections.pop("observations", ""))
    ]
    if page.own_keys.get("x-okf-significance") is not None:
        entity["significance"] = page.own_keys["x-okf-significance"]
    lines = _bullets(sections.pop("relations", ""))
    matches = [match for line in lines if (match := re.fullmatch(_RELATION, line))]
    said = [(_unescaped(match[1]), _unescaped(match[2] or match[3] or "")) for match in matches]
    relations = [
        {"from": name, "to": to, "relationType": kind, **(stored_for(f"{kind}\0{to}") or {})} for kind, to in said
    ]
    for key, value in kept.get("rest", {}).items():
        shown = _shown(value) if key not in _UNSHOWN else ""
        if not shown or sections.get(_heading(key).lower()) == shown:
            entity[key] = value
            sections.pop(_heading(key).lower(), None) if shown else None
    for heading, content in sections.items():
        key = text.slug(heading).replace("-", "_")
        if key in ("", *_OWN_KEYS, *_UNSHOWN):
            entity["observations"].append(content)
        else:
            entity[key] = {"description": content}
    if page.at and page.at[:19] > updated_at(entity)[:19]:
        entity["metadata"] = {
            **(entity["metadata"] if isinstance(entity.get("metadata"), dict) else {}),
            "last_updated": page.at,
        }
    return {
        key: value
        for key, value in entity.items()
        if key not in kept.get("absent", ()) or value not in ([], "TransferablePattern")
    }, relations


def _document(entity: Json, name: str, relations: Sequence[Json], slugs: Mapping[str, str], producer: str) -> bytes:
    lines: dict[str, list[Json]] = {}
    observations = [_observation_line(observation) for observation in entity.get("observations", [])]
    for line, stored in observations:
        lines.setdefault(_digest(line), []).append(stored)
    for relation in relations:
        kind, to = text.one_line(relation["relationType"]), text.one_line(relation["to"])
        plain = {"from": entity["name"], "to": to, "relationType": kind}
        lines.setdefault(_digest(f"{kind}\0{to}"), []).append(
            {k: v for k, v in relation.items() if k not in plain or plain[k] != v}
        )
    category, significance = entity.get("entityType"), entity.get("significance")
    is_plain = {
        "entityType": isinstance(category, str) and category.strip(),
        "significance": type(significance) is int and 1 <= significance <= 10,
    }
    rest = {key: value for key, value in entity.items() if key not in _OWN_KEYS or not is_plain.get(key, True)}
    sections = {
        **{_heading(key): _shown(value) for key, value in rest.items() if key not in _UNSHOWN},
        "Observations": "\n".join(line for line, _ in observations),
        "Relations": "\n".join(
            relation_line(r["relationType"], r["to"], slugs.get(r["to"]) and links.relative("", f"{slugs[r['to']]}.md"))
            for r in relations
        ),
    }
    kept = {
        "name": entity["name"],
        "rest": rest,
        "lines": {key: found for key, found in lines.items() if any(found)},
        "absent": [k for k in _OWN_KEYS if k not in entity],
    }
    fields = {
        "type": kinds.INSIGHT.type,
        "title": text.one_line(entity["name"]),
        "description": kinds.description_from(_unescaped(observations[0][0][2:])) if observations else "",
        "generated": {"by": producer, **({"at": updated_at(entity)} if updated_at(entity) else {})},
        "x-okf-id": name,
        "x-okf-category": next((own for own, theirs in kinds.CATEGORIES.items() if theirs == category), category)
        if is_plain["entityType"]
        else None,
        "x-okf-significance": significance if is_plain["significance"] else None,
        KEY: json.dumps(kept, separators=(",", ":")),
    }
    data = kinds.render_document(
        fields, "\n\n".join(f"# {heading}\n\n{content}" for heading, content in sections.items() if content)
    )
    return data.replace(b"\n---\n", f'\nx-okf-digest: "{_digest(data.decode())}"\n---\n'.encode(), 1)


def _observation_line(observation: object) -> tuple[str, Json]:
    """Its line, and what the line does not say."""
    content = observation.get("content") if isinstance(observation, dict) else observation
    line = f"- {escape_markdown(content if isinstance(content, str) and content.strip() else json.dumps(observation))}"
    if _unescaped(line[2:]) != content:
        return line, {"whole": observation}
    return line, {"with": {**observation, "content": None}} if isinstance(observation, dict) else {}


def _observation(line: str, stored: Json | None) -> object:
    content = _unescaped(line.removeprefix("- "))
    if stored and "whole" in stored:
        return stored["whole"]
    return {**stored["with"], "content": content} if stored and isinstance(stored.get("with"), dict) else content


def _kept(page: IndexEntry) -> Json:
    try:
        kept = json.loads(page.own_keys.get(KEY) or "{}")
        is_whole = (
            isinstance(kept["name"], str)
            and dict(kept["rest"]) == kept["rest"]
            and list(kept["absent"]) == kept["absent"]
        )
        return (
            dict(kept)
            if is_whole and all(isinstance(e, dict) for found in kept["lines"].values() for e in found)
            else {}
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}


def _sections(body: str) -> Iterator[tuple[str, str]]:
    """By heading in lower case. A heading inside fenced code is none."""
    found: dict[str, list[str]] = {}
    heading, is_fenced = "", False
    for line in body.split("\n"):
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if line.startswith("# ") and not is_fenced:
            heading = _unescaped(line[2:]).strip().lower()
        else:
            found.setdefault(heading, []).append(line)
    return ((heading, content) for heading, lines in found.items() if (content := "\n".join(lines).strip()))


def _bullets(section: str) -> list[str]:
    """Each on one line, however a formatter has wrapped it."""
    return [f"- {' '.join(part.split())}" for part in re.split(r"(?m)^[-*+] ", section) if part.strip()]


def _heading(key: str) -> str:
    return text.slug(key).replace("-", " ").capitalize() or "Other"


def _shown(value: object) -> str:
    if isinstance(value, dict) and list(value) == ["description"]:
        value = value["description"]
    if isinstance(value, dict):
        said = (
            (key, item if isinstance(item, str) else json.dumps(item, ensure_ascii=False))
            for key, item in value.items()
        )
        return "\n".join(f"- **{escape_markdown(key)}**: {escape_markdown(item)}".rstrip() for key, item in said)
    return (
        f"- {escape_markdown(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))}".rstrip()
        if value
        else ""
    )


def _unescaped(markdown: str) -> str:
    return re.sub(r"\\([^\w\s]|_)", r"\1", markdown)


def _digest(source: str) -> str:
    return text.digest(source.encode(errors="replace"))[:12]
