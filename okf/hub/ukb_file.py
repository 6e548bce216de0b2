"""Reads the JSON that ukb exports."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from okf import limits
from okf.errors import ParseError
from okf.util import clock, text

Json = dict[str, Any]


class Export(NamedTuple):
    team: str
    # By name. Of two with one name, the newest.
    entities: Mapping[str, Json]
    relations: Sequence[Json]
    # What was left out, and why.
    skipped: Sequence[tuple[str, str]]


def read(data: bytes) -> Export:
    """The counts in `metadata` are often wrong, and are not looked at."""
    source = text.decode(data, limits.UKB_BYTES)
    try:
        value = json.loads(source)
    except json.JSONDecodeError as error:
        cause = (
            "it holds Git conflict markers" if text.CONFLICT_MARKER.search(source) else f"this is not JSON: {error.msg}"
        )
        raise ParseError(cause, "Correct the file.", text.position_at(source, error.pos)) from None
    except (ValueError, RecursionError):
        value = None
    if not (
        isinstance(value, dict)
        and isinstance(value.get("entities"), list)
        and isinstance(value.get("relations", []), list)
    ):
        raise ParseError("this is not a ukb export", "It needs a list of `entities`, and may have one of `relations`.")
    entities: dict[str, Json] = {}
    relations, skipped = [], []
    for number, entity in enumerate(value["entities"]):
        if not (_has_texts(entity, "name") and isinstance(entity.get("observations", []), list)):
            skipped.append((f"entities[{number}]", "it needs a name, and a list of observations"))
            continue
        other = entities.setdefault(entity["name"], entity)
        if other != entity:
            entities[entity["name"]] = max(entity, other, key=updated_at)
            skipped.append((entity["name"], "it is an older copy of an entity that the file has twice"))
    for number, relation in enumerate(value.get("relations", [])):
        if _has_texts(relation, "from", "to", "relationType") and relation["from"] in entities:
            relations.append(relation)
        else:
            skipped.append(
                (f"relations[{number}]", "it needs a relationType, a `to`, and a `from` that is in the file")
            )
    team = value["metadata"].get("team") if isinstance(value.get("metadata"), dict) else None
    return Export(text.slug(team) if isinstance(team, str) else "", entities, relations, skipped)


def updated_at(entity: Json) -> str:
    """Empty where it does not say."""
    stored = entity.get("metadata")
    times = (stored.get(key) for key in ("last_updated", "created_at")) if isinstance(stored, dict) else ()
    moment = next(filter(None, (clock.parse_instant(time) for time in times if isinstance(time, str))), None)
    return moment.isoformat(timespec="milliseconds")[:23] + "Z" if moment else ""


def _has_texts(value: object, *keys: str) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) and value[key].strip() for key in keys)
