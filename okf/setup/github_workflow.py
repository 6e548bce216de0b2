"""The GitHub workflow that `init --ci github` writes."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

from okf.bundle.yaml import writer
from okf.editing.changeset import ChangeSet
from okf.errors import Notice
from okf.git import branches, porcelain
from okf.git.repository import Repository
from okf.path_types import ProjectPath
from okf.project import discovery
from okf.util import resources
from okf.version import VERSION

PATH = ProjectPath(".github/workflows/okf.yml")
DISTRIBUTION = "okf-ledger"


def add_workflow(repository: Repository, source: str | None) -> ChangeSet:
    """Work out the workflow file, unless there is one. `source` is the pip requirement that it installs okf from."""
    changes = ChangeSet(discovery.bare_folder(repository.top, repository))
    if changes.read(PATH) is not None:
        return changes
    source = source or pinned_source()
    if variable := re.search(r"vars\.(\w+)", source):
        wanted = (
            "the URL of a Git repository that holds okf" if source.startswith("git+") else "a pip requirement for okf"
        )
        message = "this okf came from a place on this machine, which GitHub cannot reach"
        changes.notices.append(
            Notice(message, f"Set the repository variable {variable[1]} to {wanted}, or edit OKF_SOURCE in {PATH}.")
        )
    branch = writer.quote(branches.default_branch_name(repository))
    changes.write(PATH, resources.template("workflow.yml", source=writer.quote(source), branch=branch).encode())
    return changes


def pinned_source() -> str:
    """A pip requirement for exactly this copy. It never holds a local path or a password."""
    from importlib import metadata

    try:
        origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "null")
    except metadata.PackageNotFoundError:
        origin = {}
    if origin is None:
        return f"{DISTRIBUTION}=={VERSION}"
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if "archive_info" in origin and (public := public_url(url)):
        digest = origin["archive_info"].get("hashes", {}).get("sha256")
        return f"{DISTRIBUTION} @ {public}" + (f"#sha256={digest}" if digest else "")
    if not public_url(url) and (checkout := _checkout(url)):
        status, head = porcelain.git(checkout, "rev-parse", "--verify", "HEAD")
        commit = commit or (head if status == 0 else None)
        url = porcelain.git(checkout, "config", "--get", "remote.origin.url")[1]
    if not commit:
        return "${{ vars.OKF_SOURCE }}"
    return f"git+{public_url(url) or '${{ vars.OKF_REPOSITORY }}'}@{commit}"


def public_url(url: str) -> str | None:
    """The same place as a runner can fetch it, or None for a local one."""
    if scp := re.fullmatch(r"(?:[\w.-]+@)?([\w-]+\.[\w.-]+):(?!//)/?(.+)", url):
        return f"https://{scp[1]}/{scp[2]}"
    parts = urlsplit(url)
    if parts.scheme not in ("https", "http", "ssh", "git") or not parts.hostname:
        return None
    is_web = parts.scheme.startswith("http")
    return (
        f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        if is_web
        else f"https://{parts.hostname}{parts.path}"
    )


def _checkout(url: str) -> Path | None:
    from urllib.request import url2pathname

    folder = Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else resources.PACKAGE.parent
    return folder if (folder / ".git").exists() else None
