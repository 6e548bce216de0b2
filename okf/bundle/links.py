"""Where a link target or a path field leads."""

import posixpath
import re
from typing import NamedTuple

from okf.text import composed

_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class Destination(NamedTuple):
    """`path` is relative to the bundle root: `.` for the root itself, and starting with `..` outside it."""

    path: str
    fragment: str


def is_external(target: str) -> bool:
    return bool(_EXTERNAL.match(target))


def resolve(source: str, target: str) -> Destination | None:
    """Where `target`, written in the file `source`, leads. None for a URL."""
    if is_external(target):
        return None
    address, _, fragment = target.partition("#")
    path = _decoded(address.partition("?")[0])
    if not path:
        path = source
    elif path.startswith("/"):
        path = path.lstrip("/")
    else:
        path = source[: source.rfind("/") + 1] + path
    return Destination(composed(posixpath.normpath(path)), composed(_decoded(fragment)))


def retarget(written: str, source: str, path: str, *, from_root: bool = False) -> str:
    """A target that leads from `source` to `path`, in the manner of the one that was written."""
    address = re.split("[#?]", written, maxsplit=1)[0]
    is_absolute = address.startswith("/") and not path.startswith("..")
    target = relative("" if is_absolute or from_root else source, path)
    if is_absolute:
        target = "/" + ("" if target == "." else target)
    elif address.startswith("./") and not target.startswith("."):
        target = f"./{target}"
    slash = "/" if address.endswith("/") and not target.endswith("/") else ""
    return target + slash + written[len(address) :]


def relative(source: str, path: str) -> str:
    """The target that leads from the file `source` to `path`."""
    from urllib.parse import quote

    here, there = source.split("/")[:-1], [] if path == "." else path.split("/")
    shared = len(posixpath.commonprefix([here, there]))
    steps = "/".join([".."] * (len(here) - shared) + there[shared:]) or "."
    return re.sub(r"[^\w./~\xa1-\U0010ffff-]+", lambda match: quote(match[0]), steps)


def _decoded(part: str) -> str:
    if "%" not in part:
        return part
    from urllib.parse import unquote

    return unquote(part)
