"""The tenant: a pseudonym for whoever publishes from this clone. It is not authentication."""

import hashlib
import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from okf.errors import Notice, OkfError
from okf.git import config as git_config
from okf.git.repository import Repository
from okf.util import files

SOURCES = ("email", "machine", "mac")
_SET = "okf identity set email YOU@EXAMPLE.COM"


@dataclass(frozen=True)
class Identity:
    id: str
    source: str
    value: str
    name: str | None = None


def derive(source: str, value: str, name: str | None = None) -> Identity:
    value = value.strip()
    if source == "email":
        local, _, domain = value.rpartition("@")
        normal = f"{local}@{domain.lower()}" if local and domain else ""
    elif source == "mac":
        normal = re.sub(r"[\s:.-]", "", value).lower()
        normal = normal if re.fullmatch("[0-9a-f]{12}", normal) else ""
    else:
        normal = value.lower()
    if not normal:
        wanted = {"email": "an email address", "mac": "a MAC address of 12 hex digits"}.get(source, "a host name")
        raise OkfError(f"{value!r} is not {wanted}", f"Give one, as in `{_SET}`.")
    digest = hashlib.sha256(f"clineflow-tenant-v1:{source}:{normal}".encode(errors="replace")).hexdigest()
    return Identity(f"t-{digest[:32]}", source, normal, (name or "").strip() or None)


def detect(repository: Repository) -> Identity:
    settings = git_config.get_matching(repository, r"^(author|user)\.(email|name)$")

    def setting(key: str) -> str:
        values = (
            os.environ.get(f"GIT_AUTHOR_{key.upper()}"),
            settings.get(f"author.{key}"),
            settings.get(f"user.{key}"),
        )
        return next((value.strip() for value in values if value and value.strip()), "")

    if "@" in setting("email").strip("@"):
        return derive("email", setting("email"), setting("name"))
    import socket
    import uuid

    if host := socket.gethostname().strip():
        return derive("machine", host, setting("name"))
    return derive("mac", f"{uuid.getnode():012x}", setting("name"))


def load_pinned(repository: Repository) -> Identity | None:
    data = files.read(_pin_file(repository))
    if data is None:
        return None
    try:
        stored = json.loads(data)
        if re.fullmatch("t-[0-9a-f]{32}", stored["id"]):
            return Identity(stored["id"], stored["source"], stored["value"], stored.get("name"))
    except (ValueError, TypeError, KeyError):
        pass
    raise OkfError(f"{_pin_file(repository)} is damaged", f"Pin your identity again: `{_SET}`.")


def pin(repository: Repository, identity: Identity) -> Identity:
    stored = {"schema": 1, "source": identity.source, "value": identity.value, "id": identity.id, "name": identity.name}
    files.write(_pin_file(repository), files.to_json(stored), mode=0o600)
    return identity


def current(repository: Repository, *, pin_now: bool = True) -> tuple[Identity, Identity | None]:
    """The identity to use, and the one that Git's settings give now if that is another."""
    detected, known = detect(repository), load_pinned(repository)
    if known is None:
        return pin(repository, detected) if pin_now else detected, None
    return known, detected if detected.id != known.id else None


def change_notice(known: Identity, detected: Identity) -> Notice:
    message = f"this clone publishes as {known.value}, but your identity is now {detected.value}"
    return Notice(message, f"To switch, run `okf identity set {detected.source} {shlex.quote(detected.value)}`.")


def tenant_names(repository: Repository | None) -> dict[str, str]:
    """Names for tenants, matched from Git's authors. For the terminal only: no name goes into a file."""
    from okf.git import porcelain

    if repository is None:
        return {}
    authors = porcelain.author_names(repository.top).items()
    found = {derive("email", email).id: name for email, name in authors if "@" in email.strip().strip("@")}
    own = load_pinned(repository)
    return {**found, own.id: own.name} if own and own.name else found


def _pin_file(repository: Repository) -> Path:
    return repository.common_dir / "clineflow" / "tenant-identity.json"
