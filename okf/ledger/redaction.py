"""What a redaction may change, and where in a published file a secret can be."""

from collections.abc import Iterable, Iterator
from typing import Any

from okf import secrets, text
from okf.errors import Position, Unreadable
from okf.ledger import layout, records
from okf.ledger.records import Redaction
from okf.secrets import REDACTED, Secret

# The keys of a record that hold what a person wrote. Blanking any other would change what the record means.
FREE_TEXT = frozenset({"statement", "summary", "title", "next", "command", "files", "name", "actor", "refs"})


def secrets_in(path: str, data: bytes) -> list[tuple[Secret, Position]]:
    source = text.normalize(data.decode(errors="replace"))
    found = secrets.find(source)
    if layout.is_record(path) and "\\" in source:
        # An escape, such as a newline before a token, hides what the decoded text shows.
        try:
            values = [value for _, value in texts_of(records.load(data))]
            found = [
                s._replace(start=max(source.find(s.value[:20]), 0)) for value in values for s in secrets.find(value)
            ]
        except Unreadable:
            pass
    lines = text.Lines(source) if found else None
    return [(secret, lines.position(secret.start)) for secret in found if lines]


def texts_of(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from texts_of(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from texts_of(item, key)


def successors(redactions: Iterable[Redaction], path: str, digest: str) -> set[str]:
    """Every digest that a chain of redactions leads to from `digest`."""
    steps = [entry for entry in redactions if entry.path == path]
    reached, latest = set[str](), {digest}
    while latest := {entry.after for entry in steps if entry.before in latest} - reached:
        reached |= latest
    return reached


def explains(redactions: Iterable[Redaction], path: str, before: bytes, after: bytes) -> bool:
    """Whether records announce this change, and it is nothing but blanking."""
    known = list(redactions)
    if text.digest(after) not in successors(known, path, text.digest(before)):
        return False
    old, new = (text.with_lf(data).decode(errors="surrogateescape") for data in (before, after))
    if not layout.is_record(path):
        return is_blanked(old, new)
    was, now = records.read(path, before), records.read(path, after)
    if isinstance(was, records.Broken):
        return isinstance(now, records.Broken) and is_blanked(old, new)
    if isinstance(now, records.Broken):
        return False
    stored, changed = records.load(before), records.load(after)
    if now.digest != was.digest:
        # ClineFlow may have hashed CRLF bytes, so the chain is only required to end here, not to start at that digest.
        if not any(entry.path == (was.snapshot or was.journal) and entry.after == now.digest for entry in known):
            return False
        old, stored["journal"]["sha256"] = old.replace(was.digest, now.digest), now.digest
    return is_blanked(old, new) and _only_text_is_blanked(stored, changed)


def is_blanked(old: str, new: str) -> bool:
    """Whether `new` is `old` with some spans, none of them empty, replaced by the marker."""
    first, *pieces = new.split(REDACTED)
    if not pieces or not old.startswith(first):
        return old == new
    done = len(first)
    for piece in pieces[:-1]:
        place = old.find(piece, done + 1)
        if place < 0:
            return False
        done = place + len(piece)
    return old.endswith(pieces[-1]) and len(old) - len(pieces[-1]) > done


def _only_text_is_blanked(old: Any, new: Any, key: str = "") -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_only_text_is_blanked(old[name], new[name], name) for name in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(_only_text_is_blanked(a, b, key) for a, b in zip(old, new, strict=True))
    return bool(
        old == new or (key in FREE_TEXT and isinstance(old, str) and isinstance(new, str) and is_blanked(old, new))
    )
