"""The GitHub workflow that `init --ci github` writes."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

from okf.bundle.yaml import writer
from okf.errors import Notice
from okf.git import porcelain
from okf.git.repository import Repository
from okf.util import resources
from okf.version import VERSION

PATH = ".github/workflows/okf.yml"
DISTRIBUTION = "okf-ledger"


def render_workflow(repository: Repository, source: str | None) -> tuple[bytes, list[Notice]]:
    notices = []
    source = source or pinned_source()
    if variable := re.search(r"vars\.(\w+)", source):
        wanted = (
            "the URL of a Git repository that holds okf" if source.startswith("git+") else "a pip requirement for okf"
        )
        message = "this okf came from a place on this machine, which GitHub cannot reach"
        notices.append(
            Notice(message, f"Set the repository variable {variable[1]} to {wanted}, or edit OKF_SOURCE in {PATH}.")
        )
    remote = repository.line("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD").partition("/")[2]
    local = next((name for name in ("main", "master", "trunk") if repository.commit(f"refs/heads/{name}")), None)
    branch = writer.quote(remote or local or repository.branch or "main")
    return resources.template("workflow.yml", source=writer.quote(source), branch=branch).encode(), notices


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
