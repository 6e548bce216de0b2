"""What a redaction may change, and where in a published file a secret can be."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from okf.errors import ParseError, Position
from okf.path_types import BundlePath
from okf.project import layout
from okf.records import record
from okf.records.record import Redaction
from okf.util import secrets, text
from okf.util.secrets import REDACTED, Secret

# The keys of a record that hold what a person wrote. Blanking any other would change what the record means.
FREE_TEXT = frozenset({"statement", "summary", "title", "next", "command", "files", "name", "actor", "refs"})
SHORTEST = 4


def secrets_in(path: str, data: bytes) -> list[tuple[Secret, Position]]:
    source = text.normalize(data.decode(errors="replace"))
    found = secrets.find(source)
    if layout.is_record(path) and "\\" in source:
        # An escape, such as a newline before a token, hides what the decoded text shows.
        try:
            values = [value for _, value in texts_of(record.load_record(data))]
            found = [
                s._replace(start=max(source.find(s.value[:20]), 0)) for value in values for s in secrets.find(value)
            ]
        except ParseError:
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


def later_digests(redactions: Iterable[Redaction], path: str, digest: str) -> set[str]:
    """Every digest that a chain of redactions leads to from `digest`."""
    steps = [entry for entry in redactions if entry.path == path]
    reached, latest = set[str](), {digest}
    while latest := {entry.after for entry in steps if entry.before in latest} - reached:
        reached |= latest
    return reached


def is_result(redactions: Iterable[Redaction], path: str, data: bytes) -> bool:
    return (path, text.digest(data)) in {(entry.path, entry.after) for entry in redactions}


def explains(redactions: Iterable[Redaction], path: BundlePath, before: bytes, after: bytes) -> bool:
    """Whether records announce this change, and it is nothing but blanking."""
    known = list(redactions)
    # After two branches have each redacted a file, its final form follows from the chain of only one of them.
    is_rejoined = is_result(known, path, before) and is_result(known, path, after)
    if not is_rejoined and text.digest(after) not in later_digests(known, path, text.digest(before)):
        return False
    old, new = (text.with_lf(data).decode(errors="surrogateescape") for data in (before, after))
    if not layout.is_record(path):
        return is_blanked(old, new)
    was, now = record.read_record(path, before), record.read_record(path, after)
    if isinstance(was, record.UnreadableRecord):
        return isinstance(now, record.UnreadableRecord) and is_blanked(old, new)
    if isinstance(now, record.UnreadableRecord):
        return False
    stored, changed = record.load_record(before), record.load_record(after)
    if now.digest != was.digest:
        # ClineFlow may have hashed CRLF bytes, so the chain is only required to end here, not to start at that digest.
        if not any(entry.path == (was.snapshot or was.journal) and entry.after == now.digest for entry in known):
            return False
        old, stored["journal"]["sha256"] = replace_digest(old, was.digest, now.digest), now.digest
    return is_blanked(old, new) and _only_text_is_blanked(stored, changed)


def replace_digest(record: str, old: str, new: str) -> str:
    """Only the journal's: the same digest may also stand in the record's own list of redactions."""
    return re.sub(rf"""(sha256["']?\s*:\s*["']?){old}""", rf"\g<1>{new}", record, count=1)


def is_blanked(old: str, new: str) -> bool:
    return blanked_spans(old, new) is not None


def blanked_spans(old: str, new: str) -> list[str] | None:
    """What the markers in `new` stand for, if it is `old` with some spans, none of them empty, replaced by them."""
    first, *pieces = new.split(REDACTED)
    if not pieces or not old.startswith(first):
        return [] if old == new else None
    spans, done = [], len(first)
    for piece in pieces[:-1]:
        place = old.find(piece, done + 1)
        if place < 0:
            return None
        spans.append(old[done:place])
        done = place + len(piece)
    end = len(old) - len(pieces[-1])
    return [*spans, old[done:end]] if old.endswith(pieces[-1]) and end > done else None


def blanked_between(texts: Iterable[str]) -> set[str]:
    """What one of these versions of a file has blanked and another still holds, going by lines that say enough."""
    lines = {line for content in texts for line in content.split("\n")}
    marked = [line for line in lines if REDACTED in line and len(line.replace(REDACTED, "").strip(" -*")) >= 3]
    found = (span for new in marked for old in lines for span in blanked_spans(old, new) or ())
    return {span for span in found if len(span) >= SHORTEST and REDACTED not in span}


def _only_text_is_blanked(old: Any, new: Any, key: str = "") -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_only_text_is_blanked(old[name], new[name], name) for name in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(_only_text_is_blanked(a, b, key) for a, b in zip(old, new, strict=True))
    return bool(
        old == new or (key in FREE_TEXT and isinstance(old, str) and isinstance(new, str) and is_blanked(old, new))
    )
