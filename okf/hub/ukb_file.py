"""Read and check a file in the JSON format that the ukb knowledge base tool exports, as `hub export` does too."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from okf import limits
from okf.errors import ParseError
from okf.util import clock, text

Json = dict[str, Any]


class Export(NamedTuple):
    """The usable content of a ukb file."""

    team: str
    # By name. Of two entities with one name, the newer is kept.
    entities: Mapping[str, Json]
    relations: Sequence[Json]
    # Each part that was left out, with the reason.
    skipped: Sequence[tuple[str, str]]


def read(data: bytes) -> Export:
    """Parse a ukb file, skipping malformed entities and relations.

    The counts in `metadata` are often wrong, and are ignored.
    """
    content = _parse_json(text.decode(data, limits.UKB_BYTES))
    skipped = []

    entities: dict[str, Json] = {}
    for number, entity in enumerate(content["entities"]):
        if not (_has_texts(entity, "name") and isinstance(entity.get("observations", []), list)):
            skipped.append((f"entities[{number}]", "it needs a name, and a list of observations"))
            continue
        earlier = entities.setdefault(entity["name"], entity)
        if earlier != entity:
            entities[entity["name"]] = max(entity, earlier, key=updated_at)
            skipped.append((entity["name"], "it is an older copy of an entity that the file has twice"))

    relations = []
    for number, relation in enumerate(content.get("relations", [])):
        if _has_texts(relation, "from", "to", "relationType") and relation["from"] in entities:
            relations.append(relation)
        else:
            reason = "it needs a relationType, a `to`, and a `from` that is in the file"
            skipped.append((f"relations[{number}]", reason))

    team = metadata_of(content).get("team")
    return Export(text.slug(team) if isinstance(team, str) else "", entities, relations, skipped)


def metadata_of(value: Json) -> Json:
    """Return the `metadata` object of a file or an entity, which is empty if it is missing or malformed."""
    metadata = value.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def updated_at(entity: Json) -> str:
    """Return when an entity last changed, in UTC to the millisecond, or "" if it does not say."""
    for key in ("last_updated", "created_at"):
        written = metadata_of(entity).get(key)
        if isinstance(written, str) and (moment := clock.parse_instant(written)):
            return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
    return ""


def _parse_json(source: str) -> Json:
    try:
        content = json.loads(source)
    except json.JSONDecodeError as error:
        has_conflict = text.CONFLICT_MARKER.search(source)
        cause = "it holds Git conflict markers" if has_conflict else f"this is not JSON: {error.msg}"
        raise ParseError(cause, "Correct the file.", text.position_at(source, error.pos)) from None
    except (ValueError, RecursionError):
        content = None
    if not (
        isinstance(content, dict)
        and isinstance(content.get("entities"), list)
        and isinstance(content.get("relations", []), list)
    ):
        raise ParseError("this is not a ukb export", "It needs a list of `entities`, and may have one of `relations`.")
    return content


def _has_texts(value: object, *keys: str) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) and value[key].strip() for key in keys)
