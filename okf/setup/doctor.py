"""`doctor`: finds what is wrong with the set-up of a clone. It changes nothing."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from okf.check import registry
from okf.clineflow import migrate, shims
from okf.errors import Notice, OkfError
from okf.git import branches, staging
from okf.git import config as git_config
from okf.git.repository import Repository
from okf.git.tree import GitTree
from okf.project import discovery, layout, local_state
from okf.project.config import FILE_NAME
from okf.project.model import Project
from okf.records import identity, store
from okf.setup import formatters, git_hooks
from okf.setup.agents import connect
from okf.util.text import join_some
from okf.views import compare, header

_INIT = "Run `okf init`."


def examine(start: Path, repository: Repository) -> list[tuple[Notice, Path]]:
    """Each problem, with the folder in which its fix is to be run."""
    found = [(notice, start) for notice in _guarded(_clone(repository))]
    try:
        for project in discovery.every_project(start, repository) or [discovery.open_project(start)]:
            found += ((notice, project.root) for notice in _guarded(_project(project)))
    except OkfError as error:
        found.append((Notice(error.message, error.fix), start))
    return found


def _guarded(notices: Iterator[Notice]) -> Iterator[Notice]:
    try:
        yield from notices
    except OkfError as error:
        yield Notice(error.message, error.fix)


def _clone(repository: Repository) -> Iterator[Notice]:
    surveyed = git_hooks.list_hooks(repository)
    if absent := [hook.event for hook in surveyed if hook.owner in ("nobody", "user")]:
        yield Notice(f"okf's hooks are not installed: {', '.join(absent)}", _INIT)
    ours = [hook for hook in surveyed if hook.owner == "okf"]
    if inert := [hook.event for hook in ours if not os.access(hook.file, os.X_OK)]:
        yield Notice(f"Git skips these hooks because they are not executable: {', '.join(inert)}", _INIT)
    if ours and not os.access(git_config.get(repository, git_hooks.COMMAND_SETTING), os.X_OK):
        yield Notice("the okf that installed the hooks is gone", _INIT)
    yield from git_hooks.advice(repository, surveyed)
    yield from local_state.hook_failure_notices(repository)
    if repository.is_shallow:
        yield Notice(
            "this clone is shallow, so a check against a base may find no merge base", "Run `git fetch --unshallow`."
        )
    known, detected = identity.current(repository, pin_now=False)
    if detected:
        yield identity.change_notice(known, detected)
    elif known.source != "email":
        yield Notice(
            "Git has no email address for you, so you publish under this machine's name",
            "Set user.email, then run `okf identity set email ADDRESS`.",
        )


def _project(project: Project) -> Iterator[Notice]:
    registry.require_known_rules(project.config, FILE_NAME)
    if not (project.root / FILE_NAME).exists():
        yield Notice("this ClineFlow project has no okf.toml", _INIT)
    yield from connect.find_problems(project)
    if not project.config.contract:
        return
    branches.require_checked_out(project.git, project.paths.bundle_in_repo)
    if project.config.base and not branches.base_commit(project.git, project.config.base):
        yield Notice(
            f"contract.base is {project.config.base}, which Git does not know", "Run `git fetch`, or correct okf.toml."
        )
    if unguarded := [write.path for write in formatters.exclude_published_files(project).writes]:
        yield Notice(f"{join_some(unguarded)} does not keep formatters away from published files", _INIT)
    yield from formatters.advice(project)
    if (project.root / shims.FOLDER).is_dir() and shims.find_outdated(project):
        yield Notice(
            f"{shims.FOLDER} still runs ClineFlow, whose sync overwrites edited views", "Run `okf migrate --shims`."
        )
    tree = project.disk()
    views = dict(compare.read_views(tree))
    handwritten = [
        path for path in layout.FIXED_VIEWS if path in views and views[path].origin is header.ViewOrigin.HANDWRITTEN
    ]
    if unmigrated := [*handwritten, *migrate.unmigrated_archives(tree)]:
        yield Notice(
            f"no record carries what is in {join_some([project.display_path(path) for path in unmigrated])}",
            "Run `okf migrate`.",
        )
    if not handwritten:
        yield from _tracking(project)
    for entry in store.fold_records(project, tree).broken:
        yield Notice(store.describe(project, entry), store.fix_hint(entry))


def _tracking(project: Project) -> Iterator[Notice]:
    prefix, is_local = project.paths.bundle_in_repo, project.config.views == "local"
    sources = (
        layout.record_path("topic", "record", layout.NOBODY),
        layout.snapshot_path("topic", "record"),
        layout.journal_path("topic", "stream", layout.NOBODY),
    )
    asked = {project.paths.bundle_to_repo(path): path for path in (*layout.FIXED_VIEWS, *sources)}
    ignored = {asked[path] for path in staging.matched_by_ignore_rules(project.git, asked)}
    if hidden := [path for path in sources if path in ignored]:
        yield Notice(
            "Git ignores new records or journals, so `git add -A` leaves them out",
            f"`git check-ignore -v {shlex.quote(project.display_path(hidden[0]))}` shows the pattern to remove.",
        )
    if wrong := [path for path in layout.FIXED_VIEWS if (path in ignored) != is_local]:
        fix = _INIT if is_local else "Run `okf init`, and take them out of any other .gitignore."
        yield Notice(
            (
                f"views are {project.config.views}, "
                f"but Git {'does not ignore' if is_local else 'ignores'} {join_some(wrong)}"
            ),
            fix,
        )
    if is_local and (tracked := list(filter(layout.is_view, GitTree(project.git, None, prefix).paths()))):
        generated = [
            path
            for path, found in compare.read_views(project.disk())
            if path in tracked and found.origin is not header.ViewOrigin.HANDWRITTEN
        ]
        if generated:
            names = " ".join(shlex.quote(f":/{prefix}{path}") for path in generated)
            yield Notice(
                f"views are local, but Git tracks {join_some(generated)}",
                f"Run `git rm --cached -q {names}` and commit.",
            )
