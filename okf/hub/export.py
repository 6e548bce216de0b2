"""A team's insights as one ukb file, for review in Git."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from okf.errors import Notice, OkfError, Refusal
from okf.hub import index, ukb_entities, ukb_file
from okf.hub.index import Hub
from okf.hub.members import FILE, Registry, edit_registry, load, of_team, read_export, registry_file
from okf.hub.ukb_file import Json
from okf.project import user_config
from okf.util import files, secrets, text
from okf.util.files import relative_to_cwd


def build_export(team: str) -> tuple[bytes, list[Notice]]:
    """The same insights give the same bytes: there is no time of export in it, and no path."""
    members = of_team(team)

    def gather(hub: Hub) -> tuple[bytes, list[Notice]]:
        for notice in hub.notices:
            raise Refusal(f"the export would be incomplete, since it {notice.message}", notice.fix)
        newest, relations, notices = merge_insights(hub, members[0].team)
        for part in (*newest, *relations):
            for secret in secrets.find(files.to_json(part).decode()):
                name = secrets.mask(part.get("name") or part["from"])
                raise Refusal(
                    f"the insight {text.one_line(name, 100)} holds what looks like {secret.kind}", "Take it out."
                )
        times = filter(None, map(ukb_file.updated_at, newest))
        about = {
            "team": members[0].team,
            "last_updated": max(times, default=None),
            "total_entities": len(newest),
            "total_relations": len(relations),
        }
        return files.to_json({"entities": newest, "relations": relations, "metadata": about}), notices

    return index.with_hub(members, gather)


def merge_insights(hub: Hub, team: str) -> tuple[list[Json], list[Json], list[Notice]]:
    """Of copies that differ, the newest; at the same time, a project's before a file's. Relations come from all."""
    copies: dict[str, list[tuple[str, bool, str, Json]]] = {}
    relations: dict[tuple[str, ...], dict[str, list[Json]]] = {}
    for key, member in (entry for entry in hub.members.items() if entry[1].team == team):
        for page in hub.insights(key):
            entity, outgoing = ukb_entities.entity_of(page)
            origin = hub.id_of(key, page)
            copies.setdefault(entity["name"], []).append(
                (ukb_file.updated_at(entity), member.kind != FILE, origin, entity)
            )
            for relation in outgoing:
                ends = tuple(str(relation[part]) for part in ("from", "to", "relationType"))
                relations.setdefault(ends, {}).setdefault(origin, []).append(relation)
    newest, winners, notices = [], set(), list[Notice]()
    for name, found in sorted(copies.items()):
        *older, (_, _, winner, entity) = sorted(found, key=lambda copy: copy[:3])
        newest.append(entity)
        winners.add(winner)
        notices += (
            Notice(f"{name} differs in {origin}; {winner} is used, being no older")
            for _, _, origin, other in older
            if other != entity
        )
    chosen = (by_origin[max(by_origin, key=lambda o: (o in winners, o))] for _, by_origin in sorted(relations.items()))
    return newest, [relation for group in chosen for relation in group], notices


def export_to(team: str, target: Path, *, keep_current: bool | None) -> list[Notice]:
    """`keep_current` of None leaves that as it was."""
    with edit_registry() as known:
        data, notices = build_export(team)
        notices += _write(known, target, data)
        was_kept = known.exports.get(str(target), ("", "", False))[2]
        known.exports[str(target)] = (
            text.slug(team),
            text.digest(data),
            was_kept if keep_current is None else keep_current,
        )
    return notices


def refresh_exports() -> Iterator[Notice]:
    """Writes again each file that the user asked to have kept current."""
    for path, (team, digest, is_kept) in load().exports.items():
        try:
            if is_kept and not Path(path).parent.is_dir():
                raise OkfError("its folder is gone", f"To stop this, take it out of {registry_file()}.")
            if is_kept and text.digest(build_export(team)[0]) != text.digest(files.read(Path(path)) or digest.encode()):
                yield from export_to(team, Path(path), keep_current=None)
        except (OkfError, OSError) as error:
            yield Notice(
                f"{path} was not brought up to date: {error}", error.fix if isinstance(error, OkfError) else ""
            )


def _write(known: Registry, target: Path, data: bytes) -> list[Notice]:
    """Only over what okf wrote there, or over a file whose content is part of this export."""
    present = files.read(target)
    if present is not None and text.digest(present) == text.digest(data):
        return []
    team = json.loads(data)["metadata"]["team"]
    is_member = any(str(target) in member.places and member.team == team for member in known.members)
    is_as_written = present and known.exports.get(str(target), ("", ""))[1] == text.digest(present)
    if present and not (is_as_written or (is_member and not read_export(target).skipped)):
        shown = shlex.quote(relative_to_cwd(target))
        fix = (
            f"To take in what is newer there, run `okf hub import {shown} --team {team}` and export "
            "again. Or name another file."
        )
        raise Refusal(f"{shown} holds something that the export would overwrite", fix)
    notices = []
    if present and not is_as_written:
        copy = user_config.folder() / "saved" / f"{text.digest(present)[:12]}-{target.name}"
        files.write(copy, present)
        notices.append(Notice(f"{target} had changed since okf wrote it, and is saved as {copy}"))
    files.write(target, data)
    return notices
