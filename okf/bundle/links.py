"""Where a link target or a path field leads."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from okf.util.regex import lazy_compile
from okf.util.text import nfc

_EXTERNAL = lazy_compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_UNSAFE = lazy_compile(r"[\x00-,:-@\[-^`{-}\x7f-\xa0]+")
RESERVED_NAMES = ("index.md", "log.md")


class Destination(NamedTuple):
    """`path` is relative to the bundle root: `.` for the root itself, and starting with `..` outside it."""

    path: str
    fragment: str


def is_external(target: str) -> bool:
    return bool(_EXTERNAL.match(target))


def resolve(source: str, target: str) -> Destination | None:
    """Where `target`, written in the file `source`, leads. None for a URL."""
    if (":" in target or target.startswith("//")) and is_external(target):
        return None
    path, _, fragment = target.partition("#")
    if "?" in path:
        path = path.partition("?")[0]
    if "%" in target:
        path, fragment = unquote(path), unquote(fragment)
    if not path:
        path = source
    elif path[0] == "/":
        path = path.lstrip("/")
    else:
        path = source[: source.rfind("/") + 1] + path
    path = posixpath.normpath(path)
    if not (path.isascii() and fragment.isascii()):
        path, fragment = nfc(path), nfc(fragment)
    return Destination(path, fragment)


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
    folder = source[: source.rfind("/") + 1]
    if folder and path.startswith(folder):
        steps = path[len(folder) :]
    else:
        here, there = folder.split("/")[:-1], [] if path == "." else path.split("/")
        shared = len(posixpath.commonprefix([here, there]))
        steps = "/".join([".."] * (len(here) - shared) + there[shared:]) or "."
    return _UNSAFE.sub(lambda match: quote(match[0]), steps) if _UNSAFE.search(steps) else steps


def is_document(path: str) -> bool:
    return path.endswith(".md") and not is_hidden(path)


def is_hidden(path: str) -> bool:
    """Dot-paths are not part of a bundle, and neither are a JavaScript project's dependencies."""
    return path.startswith((".", "node_modules/")) or "/." in path or "/node_modules/" in path
