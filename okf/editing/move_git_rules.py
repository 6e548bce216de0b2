"""Keep a move from changing how Git treats a file: ignore rules and filters go by path, and do not follow it."""

import posixpath
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from okf.editing.changeset import ChangeSet
from okf.errors import Notice, Refusal
from okf.git.repository import Repository, decode, encode, literal_pathspec
from okf.path_types import BundlePath, ProjectPath, RepoPath
from okf.project.model import Project
from okf.util import files, shell, text

_RULE_FILES = (".gitignore", ".gitattributes")
_NO_FILTER = ("unspecified", "unset")


class _Rules(NamedTuple):
    """What Git's rules say about some paths."""

    ignored: set[str]
    # The filter of each path that has one, such as Git LFS or one that encrypts.
    filters: dict[str, str]


def keep_git_treatment(changes: ChangeSet, places: Mapping[BundlePath, BundlePath]) -> None:
    """Refuse moves that would expose an ignored file, drop a tracked one from Git, or take one out of its filter."""
    project = changes.project
    if project.repository is None:
        return
    to_repo = project.paths.bundle_to_repo
    moves = {to_repo(path): to_repo(place) for path, place in places.items()}
    before = _rules_for(project.git, moves, ())
    with _rule_files_after(project.git, moves) as options:
        after = _rules_for(project.git, moves.values(), options)
    _check_filters(changes, moves, before.filters, after.filters)
    if not (before.ignored or after.ignored):
        return

    listed = project.git.run("ls-files", "-z", "--cached", "--", literal_pathspec(project.paths.bundle_in_repo))
    tracked = set(decode(listed).split("\0"))
    private = before.ignored - tracked
    if exposed := [old for old, new in moves.items() if old in private and new not in after.ignored]:
        raise _exposure_refusal(project, exposed, moves)
    hidden = [old for old, new in moves.items() if old not in before.ignored and new in after.ignored]
    if dropped := [old for old in hidden if old in tracked]:
        raise Refusal(
            f"Git ignores {_some(project, [moves[old] for old in dropped])}, so the move would take it out of Git",
            "Choose another place, or change the ignore rule. If it is to leave Git, first run "
            f"`git --literal-pathspecs rm --cached -- {_quoted(project, dropped)}`.",
        )
    if hidden:
        message = f"Git ignores {_some(project, [moves[old] for old in hidden])}, so it will not be committed"
        changes.notices.append(Notice(message))
    # A file that was added in spite of a rule stays in Git only if it is added again.
    forced = [new for old, new in moves.items() if old in tracked and new in after.ignored]
    changes.to_stage += (ProjectPath(new.removeprefix(project.paths.project_in_repo)) for new in forced)


def _exposure_refusal(project: Project, exposed: Sequence[RepoPath], moves: Mapping[RepoPath, RepoPath]) -> Refusal:
    new = [moves[old] for old in exposed]
    lines = " ".join(shell.quote(_ignore_line(path)) for path in new)
    file = shell.path(files.relative_to_cwd(project.top / ".gitignore"))
    return Refusal(
        f"Git ignores {_some(project, exposed)}, and would not ignore {_some(project, new)}",
        f"To keep it private, first add an ignore rule for the new place: `printf '\\n%s' {lines} '' >> {file}`. "
        f"To have it in Git, first run `git --literal-pathspecs add -f -- {_quoted(project, exposed)}`.",
    )


def _ignore_line(path: str) -> str:
    """Return the line that matches just this path, in the ignore file at the top of the repository."""
    escaped = "".join(f"\\{character}" if character in "\\*?[ " else character for character in path)
    return "/" + escaped.replace("\n", "?")


def _check_filters(
    changes: ChangeSet, moves: Mapping[RepoPath, RepoPath], before: Mapping[str, str], after: Mapping[str, str]
) -> None:
    lost = [old for old, new in moves.items() if old in before and new not in after]
    for name in sorted({before[old] for old in lost}):
        shown = _some(changes.project, [moves[old] for old in lost if before[old] == name])
        message = f"Git's {name} filter applies to the old place, and not to {shown}"
        fix = f"Give the new place `filter={name}` in .gitattributes, or take it from the old one"
        # Without LFS a file is only large. Without another filter it may be committed unencrypted.
        if name != "lfs":
            raise Refusal(message, f"{fix}. Then run this again.")
        changes.notices.append(Notice(message, f"Give the new place `filter={name}` in .gitattributes."))


def _rules_for(repository: Repository, paths: Collection[RepoPath], options: Sequence[str]) -> _Rules:
    # With `./` in front, no name is taken for pathspec magic.
    names = b"".join(b"./" + encode(path) + b"\0" for path in paths)
    matched = repository.run(*options, "check-ignore", "--no-index", "--stdin", "-z", stdin=names, accept=(0, 1))
    fields = decode(repository.run(*options, "check-attr", "--stdin", "-z", "filter", stdin=names)).split("\0")
    filters = zip(fields[0::3], fields[2::3], strict=False)
    return _Rules(
        ignored={name[2:] for name in decode(matched).split("\0") if name},
        filters={name[2:]: value for name, value in filters if value not in _NO_FILTER},
    )


@contextmanager
def _rule_files_after(repository: Repository, moves: Mapping[RepoPath, RepoPath]) -> Iterator[Sequence[str]]:
    """Yield the options with which Git sees its rule files where the moves leave them."""
    sources: dict[str, str] = {new: old for old, new in moves.items() if posixpath.basename(old) in _RULE_FILES}
    if not sources:
        yield ()
        return
    folders: set[str] = {""}
    for place in map(str, moves.values()):
        while (place := posixpath.dirname(place)) not in folders:
            folders.add(place)
    staying = (posixpath.join(folder, name) for folder in folders for name in _RULE_FILES)
    sources = {path: path for path in staying if path not in moves} | sources
    with tempfile.TemporaryDirectory() as scratch:
        for place, source in sources.items():
            file = repository.top / source
            # Git does not follow a symlink to a rule file.
            if file.is_file() and not file.is_symlink():
                files.write(Path(scratch, place), file.read_bytes(), flush=False)
        yield (f"--git-dir={repository.git_dir}", f"--work-tree={scratch}", "-C", scratch)


def _some(project: Project, paths: Sequence[RepoPath]) -> str:
    return text.join_some([files.relative_to_cwd(project.top / path) for path in paths])


def _quoted(project: Project, paths: Sequence[RepoPath]) -> str:
    return " ".join(shell.path(files.relative_to_cwd(project.top / path)) for path in paths)
