"""Read the settings of pre-commit, prek and lefthook to see whether they run okf, and say what to add if not."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from okf.errors import OkfError
from okf.setup import hook_calls
from okf.setup.hook_owners import Owner, read_script
from okf.util import files, resources

# Each tool reads the first of its files that exists. lefthook lays the first local file over that.
PRE_COMMIT_FILES = (".pre-commit-config.yaml",)
PREK_FILES = ("prek.toml", *PRE_COMMIT_FILES, ".pre-commit-config.yml")
LEFTHOOK_FILES, _LEFTHOOK_LOCAL_FILES = (
    tuple(
        f"{prefix}{name}.{extension}"
        for extension in ("yml", "yaml", "json", "jsonc", "toml")
        for prefix in ("", ".", ".config/")
    )
    for name in ("lefthook", "lefthook-local")
)
# The hooks in okf's own .pre-commit-hooks.yaml.
_PUBLISHED_HOOKS = {
    "okf-validate": {"entry": "okf hook pre-commit", "stages": ["pre-commit"]},
    "okf-sync": {"entry": "okf hook post-checkout", "stages": ["post-checkout", "post-merge", "post-rewrite"]},
}
# Settings with which lefthook runs a job for some commits only.
_LEFTHOOK_FILTERS = ("glob", "files", "file_types", "only")


def settings_file(top: Path, manager: Owner, script: str) -> Path:
    """Return the file that a manager reads, or would read if it existed. `script` is the hook that it installed."""
    if manager is Owner.LEFTHOOK:
        named, names = os.environ.get("LEFTHOOK_CONFIG"), LEFTHOOK_FILES + _LEFTHOOK_LOCAL_FILES
    else:
        option = re.search(r"""'--config=([^']+)'|--config=(?:"([^"]+)"|'([^']+)'|([^\s)]+))""", script)
        named = "".join(option.groups("")) if option else None
        names = PREK_FILES if manager is Owner.PREK else PRE_COMMIT_FILES
    if named:
        return top / named
    default = LEFTHOOK_FILES[0] if manager is Owner.LEFTHOOK else PRE_COMMIT_FILES[0]
    return _first_existing(top, names) or top / default


def find_program(top: Path, manager: Owner, script: str, event: str) -> str | None:
    """Return the program with which a manager starts okf at every such event, as `hook_calls.find_program` does."""
    settings = _load(settings_file(top, manager, script))
    if manager is not Owner.LEFTHOOK:
        return next(_pre_commit_programs(settings, event), None)
    for pattern in map(str, _as_list(settings.get("extends"))):
        for name in sorted(glob.glob(pattern, root_dir=top)):
            settings = _merge(settings, _load(top / name))
    if local := _first_existing(top, _LEFTHOOK_LOCAL_FILES):
        settings = _merge(settings, _load(local))
    hook = _as_dict(settings.get(event))
    excluded = {*map(str, _as_list(hook.get("exclude_tags"))), *os.environ.get("LEFTHOOK_EXCLUDE", "").split(",")}
    scripts = top / str(settings.get("source_dir", ".lefthook")) / event
    programs = (hook_calls.find_program(text, event) for text in _lefthook_commands(hook, scripts, excluded))
    program = next((program for program in programs if program is not None), None)
    # The `rc` file is there to change the path.
    return "" if program and settings.get("rc") else program


def instructions(file: Path, manager: Owner, events: list[str]) -> str:
    """Return what to add to a manager's settings, in that file's own format."""
    name = files.relative_to_cwd(file)
    if manager is not Owner.LEFTHOOK and file.suffix == ".toml":
        hooks = "".join(resources.template("prek-stanza.toml", event=event) for event in events)
        return f'Add this to {name}, with okf on the path:\n[[repos]]\nrepo = "local"\n{hooks}'.rstrip()
    if manager is not Owner.LEFTHOOK:
        hooks = "".join(resources.template("pre-commit-stanza.yaml", event=event) for event in events)
        return f"Add this under repos: in {name}, with okf on the path:\n- repo: local\n  hooks:\n{hooks}".rstrip()
    if file.suffix == ".toml":
        jobs = "\n".join(f'[{event}.commands.okf]\nrun = "okf hook {event}"' for event in events)
    elif file.suffix in (".json", ".jsonc"):
        jobs = json.dumps({event: {"commands": {"okf": {"run": f"okf hook {event}"}}} for event in events})
    else:
        jobs = "\n".join(f"{event}:\n  commands:\n    okf:\n      run: okf hook {event}" for event in events)
    return f"Add this to {name}, under the keys that it already has, with okf on the path:\n{jobs}"


def _pre_commit_programs(settings: dict[str, Any], event: str) -> Iterator[str]:
    skipped = {name.strip() for variable in ("SKIP", "PREK_SKIP") for name in os.environ.get(variable, "").split(",")}
    for repo in map(_as_dict, _as_list(settings.get("repos"))):
        is_local = repo.get("repo") == "local"
        for hook in map(_as_dict, _as_list(repo.get("hooks"))):
            name = str(hook.get("id"))
            if not is_local and name in _PUBLISHED_HOOKS:
                hook = {"always_run": True, **_PUBLISHED_HOOKS[name], **hook}
            stages = _as_list(hook.get("stages") or settings.get("default_stages")) or [event]
            is_in_stage = event in stages or (event == "pre-commit" and "commit" in stages)
            # Without always_run a hook needs a file that matches, and the events after a commit have no files.
            needs_files = event != "pre-commit" or any(key in hook for key in ("files", "types", "types_or"))
            if name in skipped or not is_in_stage or (needs_files and not hook.get("always_run")):
                continue
            command = " ".join(map(str, [hook.get("entry", ""), *_as_list(hook.get("args"))]))
            if (program := hook_calls.find_program(command, event)) is not None:
                # In any other language, the manager installs the program itself.
                yield program if hook.get("language") in ("system", "unsupported") else ""


def _lefthook_commands(job: dict[str, Any], scripts: Path, excluded: set[str]) -> Iterator[str]:
    """Yield the text of each command and script that a lefthook hook, group or job always runs."""
    labels = [*_as_list(job.get("tags")), *_as_list(job.get("name"))]
    is_filtered = any(job.get(key) not in (None, True) for key in _LEFTHOOK_FILTERS)
    if job.get("skip") is True or is_filtered or excluded.intersection(map(str, labels)):
        return
    yield str(job.get("run", ""))
    if "script" in job:
        yield read_script(scripts / str(job["script"]))
    children = [
        *({"name": name, **_as_dict(entry)} for name, entry in _as_dict(job.get("commands")).items()),
        *({"script": name, **_as_dict(entry)} for name, entry in _as_dict(job.get("scripts")).items()),
        *_as_list(job.get("jobs")),
        *_as_list(job.get("group")),
    ]
    for child in children:
        yield from _lefthook_commands(_as_dict(child), scripts, excluded)


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Lay one lefthook file over another. Jobs with the same name merge, and other jobs add up."""
    merged = dict(base)
    for key, value in over.items():
        if key == "jobs":
            jobs: dict[str, dict[str, Any]] = {}
            for number, job in enumerate(map(_as_dict, _as_list(base.get(key)) + _as_list(value))):
                name = str(job.get("name", number))
                jobs[name] = _merge(jobs.get(name, {}), job)
            merged[key] = list(jobs.values())
        else:
            merged[key] = _merge(_as_dict(base.get(key)), value) if isinstance(value, dict) else value
    return merged


def _load(file: Path) -> dict[str, Any]:
    """Read a file of settings. One that is missing is empty."""
    # okf's own reader refuses merge keys and other YAML that these tools accept.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    text = read_script(file).removeprefix("\ufeff")
    try:
        if file.suffix == ".toml":
            return tomllib.loads(text)
        if file.suffix in (".json", ".jsonc") and text:
            # JSONC is JSON with comments and trailing commas.
            for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
                text = re.sub(rf'(?s)("(?:\\.|[^"\\])*")|{extra}', r"\1", text)
            return _as_dict(json.loads(text))
        return _as_dict(YAML(typ="safe", pure=True).load(text))
    except (YAMLError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).split())
        message = f"okf cannot read {files.relative_to_cwd(file)} to see whether it runs okf: {reason}"
        raise OkfError(message, "Correct the file, then run `okf doctor`.") from None


def _first_existing(top: Path, names: tuple[str, ...]) -> Path | None:
    return next((top / name for name in names if (top / name).is_file()), None)


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_list(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
