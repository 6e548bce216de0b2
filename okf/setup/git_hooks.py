"""Install and remove okf's Git hooks, without losing or switching off any line that is already there.

A user's shell script gets a block of okf's lines. Another script that makes no use of its own path is renamed to
`<event>.before-okf`, and okf's script calls it. Anything else is left alone, and the user is told what to add.
"""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from okf.errors import Notice
from okf.git import config as git_config
from okf.git.repository import Repository, encode
from okf.project import installation
from okf.setup import hook_calls, hook_health, hook_owners, hook_scripts
from okf.setup.hook_owners import COMMAND_SETTING as COMMAND_SETTING
from okf.setup.hook_owners import Hook, Owner, is_executable, list_hooks, read_script
from okf.setup.hook_scripts import EVENTS, EXTRA_EVENTS
from okf.util import files

# A hook's own name, and the names to which pre-commit, prek and lefthook move a script that is in their way.
_SUFFIXES = ("", ".legacy", ".old")


def install(repository: Repository) -> tuple[list[Path], list[Notice]]:
    """Install the missing hooks, and switch on those that are not executable. Return the changed files and notices."""
    program = installation.program_path().as_posix()
    if git_config.get(repository, COMMAND_SETTING, local=True) != program:
        git_config.set_local(repository, COMMAND_SETTING, program)
    given_back = [hook.event for hook in list_hooks(repository) if _step_aside(repository, hook)]
    changed = []
    switched_on = []
    for hook in list_hooks(repository, EVENTS + EXTRA_EVENTS):
        if hook.owner is Owner.OKF and not is_executable(hook.file):
            # Only the mode changes, because someone may have added lines to the script.
            hook.file.chmod(stat.S_IMODE(hook.file.stat().st_mode) | 0o111)
            changed.append(hook.file)
            switched_on.append(hook.event)
        elif _add_okf(hook):
            changed.append(hook.file)
    health = hook_health.examine(repository)
    notices = [*health.problems, *health.doubts]
    if given_back:
        notices.append(Notice(f"gave these hooks back to the script or tool that needs them: {', '.join(given_back)}"))
    if switched_on:
        notices.append(Notice(f"made these hooks executable, and kept their text: {', '.join(switched_on)}"))
    return changed, notices


def uninstall(repository: Repository, *, dry_run: bool = False) -> list[Path]:
    """Take okf's lines out of the hooks, and put renamed scripts back. Return the paths that change."""
    changed = []
    for hook, file, text in _scripts_with_okf(repository):
        if hook_scripts.is_unedited(text, hook.event):
            changed.append(file)
            if not dry_run:
                _remove_script(hook, file)
        elif (rest := _without_okf(hook, text)) is not None:
            changed.append(file)
            if not dry_run:
                files.write(file.resolve(), encode(rest))
    # A script that keeps okf's lines would refuse every commit if it could not find okf.
    if not dry_run and not tangled_scripts(repository):
        git_config.unset_local(repository, COMMAND_SETTING)
    return changed


def tangled_scripts(repository: Repository) -> list[Notice]:
    """Return a notice for each script that `uninstall` leaves as it is, because okf's own lines in it were edited."""
    return [
        Notice(
            f"okf's lines in {files.relative_to_cwd(file)} were edited, so the file is left as it is",
            "Delete those that you do not want, then run `okf uninstall` again.",
        )
        for hook, file, text in _scripts_with_okf(repository)
        if not hook_scripts.is_unedited(text, hook.event) and _without_okf(hook, text) is None
    ]


def _add_okf(hook: Hook) -> bool:
    """Make a hook run okf, if it is okf's to change. Tell whether anything was written."""
    if hook.owner is Owner.USER and hook.event in EVENTS:
        text = read_script(hook.file)
        if is_executable(hook.file) and hook_calls.find_program(text, hook.event) is not None:
            return False
        if hook_owners.can_edit(hook.file):
            files.write(hook.file, encode(hook_scripts.add_block(text, hook.event)))
            return True
        os.replace(hook.file, hook.kept_file)
    elif hook.owner is not Owner.NOBODY:
        return False
    files.write(hook.file, hook_scripts.whole_script(hook.event).encode(), mode=0o755)
    return True


def _step_aside(repository: Repository, hook: Hook) -> bool:
    """Give a hook back to the script or tool that okf's script is in the way of. Tell whether that was needed."""
    displaced = hook_health.displaced_owner(repository, hook)
    if displaced is Owner.PREK:
        os.rename(hook.file, hook.legacy_file)
    if displaced:
        _remove_script(hook, hook.file)
    return displaced is not None


def _remove_script(hook: Hook, file: Path) -> None:
    if os.path.lexists(hook.kept_file):
        os.replace(hook.kept_file, file)
    else:
        file.unlink()


def _without_okf(hook: Hook, text: str) -> str | None:
    return hook_scripts.remove_okf_lines(text, hook.event, calls_kept_script=os.path.lexists(hook.kept_file))


def _scripts_with_okf(repository: Repository) -> Iterator[tuple[Hook, Path, str]]:
    """Yield each file of this repository that holds okf's lines, with its hook and its text."""
    hooks = [hook for hook in list_hooks(repository, EVENTS + EXTRA_EVENTS) if hook.owner is not Owner.SHARED]
    # core.hooksPath may have been set since okf was installed.
    usual_folder = (repository.common_dir / "hooks").resolve()
    if usual_folder != repository.hooks_dir:
        hooks += [Hook(event, usual_folder / event, Owner.OKF) for event in EVENTS + EXTRA_EVENTS]
    for hook in hooks:
        for suffix in _SUFFIXES:
            file = hook.file.with_name(hook.event + suffix)
            if hook_scripts.has_okf_lines(text := read_script(file)):
                yield hook, file, text
