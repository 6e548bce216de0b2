"""Take a redacted secret out of okf's own folders in the Git directory.

Plans, saved copies, the usage log, the learners' state and the caches can all quote published text. This module covers
every worktree and project of a clone. It deletes the caches, which are rebuilt on demand, and blanks the state files by
file type, so that it need not know which feature wrote each file. A file that blanking would break is left and named.
"""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from okf.errors import Notice, OkfError
from okf.project import local_state
from okf.project.model import Project
from okf.records import redaction
from okf.records.blanking import blank, blank_text, holds
from okf.util import files
from okf.util.regex import lazy_compile

# What each ledger held when okf last wrote it. Hand edits are measured against this text, so if it were blanked while
# the ledger on disk is not, the next `publish` would take the secret for an edit and publish it again.
_LAST_WRITTEN_VIEWS = "rendered.json"
# An interrupted command's undo data. It is in base64, and must be put back byte for byte.
_UNDO_NOTE = "pending.json"
# JSON keys whose values okf matches against something else. They never hold prose.
_IDENTIFIER_KEYS = frozenset({"at", "backend", "branch", "kind", "moves", "path", "status", "to", "transcript", "verb"})
# A short secret, such as a PIN, can turn up by chance in a digest, an id or a time.
_DIGEST_OR_TIME = lazy_compile(r"(?:[a-z]+ )?[0-9a-f-]{12,}|\d{4}-\d\d-\d\d(?:T[\d:]+Z)?")
# A shorter line of a secret of several lines may well be ordinary text too.
_SHORTEST_TELLING_LINE = 16
_UNREADABLE = (OSError, EOFError, zlib.error)


def find_copies(project: Project, secret_texts: Sequence[str]) -> list[Path]:
    """List the state files that hold one of the secrets, or that cannot be searched."""
    forms = _local_forms(secret_texts)
    return [file for file in _files_in(project, "state") if _may_hold_secret(file, forms)]


def blank_copies(project: Project, secret_texts: Sequence[str], *, still_in_concepts: bool) -> list[Notice]:
    """Blank the secrets in the state files and delete the caches. Return notices that name what is left.

    Do not call it with the project's lock held: `plan apply` takes that lock after the plan's, so each would wait for
    the other. It raises no error, because the redaction has been published by now.
    """
    forms = _local_forms(secret_texts)
    copies = find_copies(project, secret_texts)
    plans_to_keep = {file.parent for file in copies if _is_waiting_plan_that_quotes(file, forms)}
    if not still_in_concepts:
        plans_to_keep.discard(local_state.plan_folder(project))

    left = _delete_caches(project)
    last_written = []
    for file in copies:
        if file.name == _LAST_WRITTEN_VIEWS:
            last_written.append(file)
        elif file.parent not in plans_to_keep and not _blank_file(file, forms):
            left.append(file)

    notices = []
    if plans_to_keep:
        message = f"a waiting plan quotes a line with the secret, so it stays in {name_files(sorted(plans_to_keep))}"
        notices.append(Notice(message, "Apply or discard the plan, and then delete that folder."))
    if last_written:
        fix = (
            "That is a copy of ledgers that were edited, or that belong to another worktree or project. "
            "`okf sync` replaces it once they are redacted and hold no edit."
        )
        notices.append(Notice(f"the secret is still in {name_files(last_written)}", fix))
    if left:
        notices.append(Notice(f"the secret may still be in {name_files(left)}", "Take it out of those by hand."))
    return notices


def name_files(paths: Sequence[Path]) -> str:
    """Join the paths for a message. None is left out, since the user has to find each of them."""
    return ", ".join(map(files.relative_to_cwd, paths))


def _local_forms(secret_texts: Sequence[str]) -> list[str]:
    """Return the secrets, longest first, with the forms they take in a one-line log entry or a line-by-line diff."""
    forms = set(secret_texts)
    for secret in secret_texts:
        if "\n" in secret:
            pieces = [" ".join(secret.split()), *map(str.strip, secret.split("\n"))]
            forms.update(piece for piece in pieces if len(piece) >= _SHORTEST_TELLING_LINE)
    return sorted(forms, key=len, reverse=True)


def _files_in(project: Project, folder: str) -> Iterator[Path]:
    """Yield the files in `<git dir>/okf/<folder>/` for each worktree of the clone."""
    common_dir = project.git.common_dir
    for git_dir in (common_dir, *sorted(common_dir.glob("worktrees/*"))):
        for file in sorted((git_dir / "okf" / folder).rglob("*")):
            if file.is_file() and not file.is_symlink():
                yield file


def _delete_caches(project: Project) -> list[Path]:
    """Delete every cache, the search index among them. Return the files that could not be deleted."""
    left = []
    for file in _files_in(project, "cache"):
        try:
            file.unlink(missing_ok=True)
        except OSError:
            left.append(file)
    return left


def _read(file: Path) -> bytes:
    data = files.read(file) or b""
    return gzip.decompress(data) if file.suffix == ".gz" else data


def _may_hold_secret(file: Path, forms: Sequence[str]) -> bool:
    if file.name == _UNDO_NOTE:
        return True
    try:
        data = _read(file)
    except _UNREADABLE:
        return True
    if file.name == _LAST_WRITTEN_VIEWS and all(map(str.isalnum, forms)):
        # No escape can hide such a secret, and the ledgers are full of ids that could match it by chance.
        return holds(data, forms)
    # A JSON string can hold text that is itself escaped, and only decoding shows the secret there.
    return blank(data, forms) != data or _blank_content(file, data, forms) != data


def _is_waiting_plan_that_quotes(file: Path, forms: Sequence[str]) -> bool:
    """Tell whether `file` is a plan that finds its place in a concept by a line that holds a secret.

    Redaction does not change concepts, so such a plan would no longer apply if it were blanked.
    """
    plan = files.read_state(file) if file.name == "plan.json" else {}
    quotes = [value for key, value in redaction.texts_of(plan) if key == "quoted"]
    return plan.get("status") == "pending" and any(form in quote for quote in quotes for form in forms)


def _blank_file(file: Path, forms: Sequence[str]) -> bool:
    """Blank the secrets in one file, and tell whether the file is clean now."""
    if file.name == _UNDO_NOTE:
        return False
    try:
        with files.lock(_lock_for(file)):
            before = _read(file)
            after = _blank_content(file, before, forms)
            if after != before:
                files.write(file, gzip.compress(after, compresslevel=1) if file.suffix == ".gz" else after)
    except (OkfError, *_UNREADABLE):
        return False
    return blank(after, forms) == after


def _lock_for(file: Path) -> Path:
    """Return the lock that the file's writers take: the file's own, or that of the nearest folder that has one."""
    for lock in (file.with_suffix(".lock"), *(folder / "lock" for folder in file.parents)):
        if lock.is_file() or (lock.parent.name == "okf" and file.is_relative_to(lock.parent / "state")):
            return lock
    raise AssertionError(f"{file} is not in a state folder")


def _blank_content(file: Path, data: bytes, forms: Sequence[str]) -> bytes:
    if file.suffix == ".jsonl":
        return b"\n".join(_blank_json(line, forms) for line in data.split(b"\n"))
    if file.name.endswith((".json", ".json.gz")) and file.parent.name != "saved":
        return _blank_json(data, forms)
    return blank(data, forms)


def _blank_json(data: bytes, forms: Sequence[str]) -> bytes:
    """Blank the strings in a JSON document, and keep its keys and numbers. Damaged JSON is blanked as plain text."""
    try:
        value = json.loads(data)
        blanked = _blank_strings(value, forms)
    except (ValueError, RecursionError):
        return blank(data, forms)
    if blanked == value:
        return data
    is_indented = b"\n" in data
    return files.to_json(blanked) if is_indented else json.dumps(blanked).encode()


def _blank_strings(value: Any, forms: Sequence[str]) -> Any:
    if isinstance(value, dict):
        return {key: item if key in _IDENTIFIER_KEYS else _blank_strings(item, forms) for key, item in value.items()}
    if isinstance(value, list):
        return [_blank_strings(item, forms) for item in value]
    if isinstance(value, str) and (value in forms or not _DIGEST_OR_TIME.fullmatch(value)):
        return blank_text(value, forms)
    return value
