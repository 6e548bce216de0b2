"""The right base for each GitHub Actions event, and whether it needs an update record."""

import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from okf.errors import OkfError
from okf.git.repository import Repository


class CheckTarget(NamedTuple):
    # None checks the whole tree.
    base: str | None
    exempt: str | None


def target_for_event(repository: Repository, base: str, label: str, bots: Collection[str]) -> CheckTarget:
    name, event = _event()
    if name == "pull_request":
        request = event.get("pull_request") or {}
        target = request.get("base") or {}
        # The branch itself: `base.sha` can be older than the commit that GitHub merged the pull request into.
        branch = f"refs/remotes/origin/{target.get('ref')}"
        return CheckTarget(
            base or (branch if repository.commit(branch) else str(target.get("sha"))), _waiver(request, label, bots)
        )
    if name == "pull_request_target":
        raise OkfError(
            "pull_request_target checks out the base, so it would check nothing", "Use the pull_request event."
        )
    exempt = "it applies to pull requests only"
    if base or name == "merge_group":
        return CheckTarget(base or str((event.get("merge_group") or {}).get("base_sha")), exempt)
    if name != "push":
        return CheckTarget(None, exempt)
    before = str(event.get("before") or "")
    default = (event.get("repository") or {}).get("default_branch")
    is_default = event.get("ref") == f"refs/heads/{default}"
    # A new branch has no "before", and after a forced push the clone does not have it.
    if not before.strip("0") or (event.get("forced") and not repository.commit(before)):
        return CheckTarget(None if is_default or not default else f"refs/remotes/origin/{default}", exempt)
    return CheckTarget(before, exempt)


def _waiver(request: dict[str, Any], label: str, bots: Collection[str]) -> str | None:
    if label and any(entry.get("name") == label for entry in request.get("labels") or ()):
        return f"the pull request has the label {label}"
    author = (request.get("user") or {}).get("login")
    return f"the pull request is by {author}" if author and author in bots else None


def _event() -> tuple[str, dict[str, Any]]:
    try:
        return os.environ["GITHUB_EVENT_NAME"], dict(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()))
    except (KeyError, OSError, ValueError, TypeError):
        message = "GITHUB_EVENT_NAME and GITHUB_EVENT_PATH do not describe an event"
        raise OkfError(message, "Outside GitHub Actions, run `okf validate --base origin/main`.") from None
