"""Which projects and files the hub covers. This list is kept apart from the store, which can be deleted."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from okf import limits
from okf.errors import OkfError, ParseError, Refusal
from okf.git import config as git_config
from okf.git import history
from okf.git import repository as repositories
from okf.hub import ukb_file
from okf.project import config, discovery, user_config
from okf.project.discovery import open_bundle
from okf.project.model import Project
from okf.util import files, text

FORMAT = 1
DEFAULT_TEAM = "default"
PROJECT, BUNDLE, FILE = "project", "bundle", "file"


@dataclass(frozen=True)
class Member:
    team: str
    name: str
    # A project, a plain bundle, or a ukb file.
    kind: str
    # Its clones and worktrees. The first that exists is the one that is read.
    places: Sequence[str]
    # Whatever has one of these is the same project.
    marks: Sequence[str] = ()

    @property
    def key(self) -> str:
        return f"{self.team}:{self.name}"

    @property
    def place(self) -> Path | None:
        def is_there(place: Path) -> bool:
            if self.kind == PROJECT:
                return (place / config.FILE_NAME).is_file() or (place / config.DEFAULT_BUNDLE).is_dir()
            return place.is_file() if self.kind == FILE else place.is_dir()

        return next(filter(is_there, map(Path, self.places)), None)


@dataclass
class Registry:
    members: list[Member] = field(default_factory=list)
    # By file: the team exported to it, the digest of what was written, and whether it is kept current.
    exports: dict[str, tuple[str, str, bool]] = field(default_factory=dict)


def registry_file() -> Path:
    return user_config.folder() / "projects.json"


def load() -> Registry:
    data = files.read(registry_file())
    if data is None:
        return Registry()
    try:
        stored = json.loads(data)
        if stored["format"] > FORMAT:
            raise OkfError(f"a later okf wrote {registry_file()}", "Upgrade okf.")
        exports = {path: (team, digest, is_kept) for path, (team, digest, is_kept) in stored["exports"].items()}
        return Registry([Member(**member) for member in stored["members"]], exports)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise OkfError(
            f"{registry_file()} is damaged", "Repair it; or delete it, and add the projects again."
        ) from None


@contextmanager
def edit_registry() -> Iterator[Registry]:
    with files.lock(user_config.folder() / "projects.lock"):
        yield (registry := load())
        files.write(registry_file(), files.to_json({"format": FORMAT, **asdict(registry)}))


def add(start: Path, team: str | None, name: str | None) -> tuple[Member, bool]:
    """The member, and whether it is new. Another clone or worktree of one is only noted as a place to fall back on."""
    project = open_bundle(start)
    is_project = (project.root / config.FILE_NAME).is_file() or project.config.contract
    if not (is_project or any(path.endswith(".md") for path in project.disk().paths())):
        raise OkfError(f"{start} is not an okf project, and has no Markdown", "Name a project or a bundle.")
    root = project.root
    return _added(Member("", root.name, PROJECT if is_project else BUNDLE, [str(root)], _marks(project)), team, name)


def add_file(source: Path, team: str | None, name: str | None) -> tuple[Member, bool]:
    member = Member(read_export(source).team, source.stem, FILE, [str(source)])
    return _added(member, team, name)


def remove(what: str) -> Member:
    """By its name, with or without its team, or by a path."""
    with edit_registry() as registry:
        named = [member for member in registry.members if what in (member.key, member.name)]
        found = named or [member for member in registry.members if str(Path(what).resolve()) in member.places]
        if len(found) != 1:
            cause = f"could mean {text.join_some([member.key for member in found])}" if found else "is not in the hub"
            raise OkfError(f"{text.one_line(what, 200)} {cause}", "`okf hub list` shows the names.")
        registry.members.remove(found[0])
    return found[0]


def of_team(team: str | None) -> list[Member]:
    members = [member for member in load().members if team is None or member.team == text.slug(team)]
    if not members:
        cause = "is empty" if team is None else f"has nothing of the team {text.one_line(team, 60)}"
        raise Refusal(
            f"the hub {cause}", "`okf hub add` adds the project that you are in, and `okf hub list` shows the teams."
        )
    return members


def open_without_git(member: Member, place: Path) -> Project:
    """Enough to see whether anything has changed. Asking Git about each of fifty projects would be most of a search."""
    if member.kind == PROJECT:
        return discovery.load_project(place, None)
    return discovery.as_plain_bundle(place, None, has_records=lambda _folder: False)


def open_with_git(member: Member, place: Path) -> Project:
    return replace(open_without_git(member, place), repository=repositories.find(place))


def read_export(source: Path) -> ukb_file.Export:
    try:
        with open(source, "rb") as handle:
            return ukb_file.read(handle.read(limits.UKB_BYTES + 1))
    except ParseError as error:
        raise OkfError(error.describe(files.relative_to_cwd(source)), error.fix) from None


def _added(new: Member, team: str | None, name: str | None) -> tuple[Member, bool]:
    for given in (word for word in (team, name) if word is not None and not text.slug(word)):
        raise OkfError(f"{text.one_line(given, 60)!r} has no Latin letter or digit", "Choose a name such as platform.")
    with edit_registry() as registry:
        same = (m for m in registry.members if new.places[0] in m.places or set(m.marks) & set(new.marks))
        known = next(same, None)
        others = [member for member in registry.members if member is not known]
        if known:
            # Where the first has gone, this is presumably where it went.
            order = (*known.places, *new.places) if Path(known.places[0]).exists() else (*new.places, *known.places)
            places = [place for place in dict.fromkeys(order) if Path(place).exists()]
            new = replace(known, kind=new.kind, places=places, marks=sorted({*known.marks, *new.marks}))
        wanted = text.slug(name or new.name) or "project"
        member = replace(new, team=text.slug(team or new.team) or DEFAULT_TEAM, name=wanted)
        # One that cannot be recognised by its history, and has gone from where it was, has presumably moved here.
        others = [m for m in others if not (m.key == member.key and m.place is None and not m.marks)]
        taken = {other.key for other in others}
        if member.key in taken and name:
            raise Refusal(f"another project is called {member.key}", "Choose another --name.")
        for number in range(2, len(taken) + 2):
            member = replace(member, name=f"{wanted}-{number}") if member.key in taken else member
        registry.members[:] = sorted([*others, member], key=lambda entry: entry.key)
    return member, known is None


def _marks(project: Project) -> list[str]:
    """Its first commit, and where it is cloned from, which is all that a shallow clone has to go by."""
    if project.repository is None:
        return []
    roots = history.root_commits(project.git)
    origins = (git_config.get(project.git, "remote.origin.url"), project.git.common_dir.as_posix())
    # Without the scheme, the user and any password.
    plain = (
        re.sub(r"^(?:[a-z+]+://)?(?:[^/]*@)?|/?\.git/?$|/$", "", origin).replace(":", "/")
        for origin in origins
        if origin
    )
    return [f"{mark} {project.paths.project_in_repo}" for mark in (*roots, *plain)]
