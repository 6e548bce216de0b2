"""Keep the list of the projects, bundles and ukb files that the hub covers.

The list is `projects.json` in the user's okf folder. It is kept apart from the hub's search index, so that
the search index can be deleted.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from okf import limits
from okf.errors import OkfError, Refusal, refuse_unreadable
from okf.git import config as git_config
from okf.git import history
from okf.git.repository import find as find_repository
from okf.hub import ukb_file
from okf.project import discovery, local_state, user_config
from okf.project.config import DEFAULT_BUNDLE, FILE_NAME
from okf.project.model import Project
from okf.util import files, text

FORMAT = 1
DEFAULT_TEAM = "default"
# The kinds of member: an okf project, a plain bundle, and a ukb file.
PROJECT = "project"
BUNDLE = "bundle"
FILE = "file"
# What varies between the addresses of one repository: the scheme, the user and password, and the ending.
_URL_DECORATION = r"^(?:[a-z+]+://)?(?:[^/]*@)?|/?\.git/?$|/$"


@dataclass(frozen=True)
class Member:
    """A project, bundle or ukb file in the hub. The field names are stored in projects.json."""

    team: str
    name: str
    kind: str
    # The absolute paths of its clones and worktrees.
    places: Sequence[str]
    # What identifies its repository. A folder that shares any of these is the same project.
    marks: Sequence[str] = ()

    @property
    def key(self) -> str:
        return f"{self.team}:{self.name}"

    @property
    def place(self) -> Path | None:
        """The place that is read, which is the first that still exists."""
        return next(filter(self._exists_at, map(Path, self.places)), None)

    def _exists_at(self, place: Path) -> bool:
        if self.kind == PROJECT:
            return (place / FILE_NAME).is_file() or (place / DEFAULT_BUNDLE).is_dir()
        return place.is_file() if self.kind == FILE else place.is_dir()


class ExportedFile(NamedTuple):
    """A file that `hub export` wrote. The field order is stored in projects.json."""

    team: str
    # Of what okf wrote, to tell whether someone has changed the file since.
    digest: str
    keep_current: bool


@dataclass
class Registry:
    """The content of projects.json."""

    members: list[Member] = field(default_factory=list)
    # By absolute path.
    exports: dict[str, ExportedFile] = field(default_factory=dict)


def registry_file() -> Path:
    return user_config.folder() / "projects.json"


def load() -> Registry:
    """Read the registry, which is empty until the user adds something."""
    fix = "Repair it; or delete it, and add the projects again."
    return local_state.load_versioned(registry_file(), FORMAT, _registry_from_json, fix) or Registry()


@contextmanager
def edit_registry() -> Iterator[Registry]:
    """Lock and load the registry, and save it if the block ends without an error."""
    with files.lock(user_config.folder() / "projects.lock"):
        registry = load()
        yield registry
        files.write(registry_file(), files.to_json({"format": FORMAT, **asdict(registry)}))


def add(start: Path, team: str | None, name: str | None) -> tuple[Member, bool]:
    """Add the project or bundle at `start`. Return the member, and whether it is new.

    Another clone or worktree of a member is only noted as a place to fall back on.
    """
    project = discovery.open_bundle(start)
    is_project = (project.root / FILE_NAME).is_file() or project.config.contract
    if not (is_project or any(path.endswith(".md") for path in project.disk().paths())):
        raise OkfError(f"{start} is not an okf project, and has no Markdown", "Name a project or a bundle.")
    member = Member(
        team="",
        name=project.root.name,
        kind=PROJECT if is_project else BUNDLE,
        places=[str(project.root)],
        marks=_repository_marks(project),
    )
    return _register(member, team, name)


def add_file(source: Path, team: str | None, name: str | None) -> tuple[Member, bool]:
    """Add a ukb file. Return the member, and whether it is new."""
    member = Member(team=read_ukb_file(source).team, name=source.stem, kind=FILE, places=[str(source)])
    return _register(member, team, name)


def remove(what: str) -> Member:
    """Remove and return the member that `what` means: its name, with or without the team, or its path."""
    with edit_registry() as registry:
        matches = [member for member in registry.members if what in (member.key, member.name)]
        if not matches:
            matches = [member for member in registry.members if str(Path(what).resolve()) in member.places]
        if len(matches) != 1:
            keys = [member.key for member in matches]
            cause = f"could mean {text.join_some(keys)}" if keys else "is not in the hub"
            raise OkfError(f"{text.one_line(what, 200)} {cause}", "`okf hub list` shows the names.")
        registry.members.remove(matches[0])
    return matches[0]


def members_of_team(team: str | None) -> list[Member]:
    """Return a team's members, or with None all members. Refuse if there are none."""
    members = [member for member in load().members if team is None or member.team == text.slug(team)]
    if not members:
        cause = "is empty" if team is None else f"has nothing of the team {text.one_line(team, 60)}"
        fix = "`okf hub add` adds the project that you are in, and `okf hub list` shows the teams."
        raise Refusal(f"the hub {cause}", fix)
    return members


def open_without_git(member: Member, place: Path) -> Project:
    """Open a member just far enough to see whether anything has changed.

    Asking Git about each of fifty projects would take most of a search's time.
    """
    if member.kind == PROJECT:
        return discovery.load_project(place, None)
    return discovery.as_plain_bundle(place, None, has_records=lambda _folder: False)


def open_with_git(member: Member, place: Path) -> Project:
    return replace(open_without_git(member, place), repository=find_repository(place))


def read_ukb_file(source: Path) -> ukb_file.Export:
    """Read a ukb file, and name the file in any error."""
    with refuse_unreadable(files.relative_to_cwd(source), kind=OkfError), open(source, "rb") as handle:
        return ukb_file.read(handle.read(limits.UKB_BYTES + 1))


def _registry_from_json(stored: dict[str, Any]) -> Registry:
    return Registry(
        members=[Member(**member) for member in stored["members"]],
        exports={path: ExportedFile(*exported) for path, exported in stored["exports"].items()},
    )


def _register(new: Member, team: str | None, name: str | None) -> tuple[Member, bool]:
    """Save a member under the team and name that the user gave, if any. Return it, and whether it is new."""
    for given in (team, name):
        if given is not None and not text.slug(given):
            message = f"{text.one_line(given, 60)!r} has no Latin letter or digit"
            raise OkfError(message, "Choose a name such as platform.")
    with edit_registry() as registry:
        known = next((member for member in registry.members if _is_same_project(member, new)), None)
        if known:
            new = _merge_places(known, new)
        new = replace(
            new, team=text.slug(team or new.team) or DEFAULT_TEAM, name=text.slug(name or new.name) or "project"
        )
        others = [member for member in registry.members if member is not known and not _has_moved_to(member, new)]
        taken_keys = {member.key for member in others}
        if name and new.key in taken_keys:
            raise Refusal(f"another project is called {new.key}", "Choose another --name.")
        new = _with_free_name(new, taken_keys)
        registry.members = sorted([*others, new], key=lambda member: member.key)
    return new, known is None


def _is_same_project(known: Member, new: Member) -> bool:
    return new.places[0] in known.places or not set(known.marks).isdisjoint(new.marks)


def _has_moved_to(old: Member, new: Member) -> bool:
    """Guess whether a member that Git cannot identify has moved: it is gone, and the new member has its name."""
    return old.key == new.key and old.place is None and not old.marks


def _merge_places(known: Member, new: Member) -> Member:
    """Add a new place to a known member, and drop the places that are gone."""
    # If the first place is gone, the new one is presumably where it went, and so is the one to read.
    in_order = (*known.places, *new.places) if Path(known.places[0]).exists() else (*new.places, *known.places)
    places = [place for place in dict.fromkeys(in_order) if Path(place).exists()]
    return replace(known, kind=new.kind, places=places, marks=sorted({*known.marks, *new.marks}))


def _with_free_name(member: Member, taken_keys: set[str]) -> Member:
    """Add `-2`, `-3` and so on to a name that is taken."""
    candidate = member
    number = 1
    while candidate.key in taken_keys:
        number += 1
        candidate = replace(member, name=f"{member.name}-{number}")
    return candidate


def _repository_marks(project: Project) -> list[str]:
    """Identify a project by its first commits, and by its origin, which is all that a shallow clone has to go by."""
    if project.repository is None:
        return []
    root_commits = history.root_commits(project.git)
    addresses = (git_config.get(project.git, "remote.origin.url"), project.git.common_dir.as_posix())
    origins = (re.sub(_URL_DECORATION, "", address).replace(":", "/") for address in addresses if address)
    return [f"{mark} {project.paths.project_in_repo}" for mark in (*root_commits, *origins)]
