"""Replace known secrets with `[REDACTED]` in the bytes of a file, without breaking the file."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

from okf.bundle import frontmatter
from okf.bundle.yaml.values import YamlDocument
from okf.errors import ParseError
from okf.path_types import BundlePath
from okf.project import layout
from okf.records import journal_text, redaction
from okf.records.record import Record, load_record, read_record
from okf.util.regex import lazy_compile
from okf.util.secrets import REDACTED

_MARKER = REDACTED.encode()
# The fields that tie a journal or a snapshot to its path and its record.
_IDENTIFYING_FIELDS = ("type", "status", "author", "clineflow", "generated")
# Ids, digests and times, and the length from which a secret no longer occurs in them by chance.
_GENERATED = lazy_compile(
    rb"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32,64}\b|\d{4}-\d\d-\d\dT[\d:]{8}Z"
)
_LONGER_THAN_CHANCE = 12

# Tells whether a blanked file is still sound.
_Test = Callable[[bytes], bool]


def blank(data: bytes, secret_texts: Iterable[str]) -> bytes:
    """Blank each secret as it is written plainly, inside a JSON or YAML string, or indented over several lines."""
    return _pattern(frozenset(secret_texts)).sub(_MARKER, data)


def blank_text(value: str, secret_texts: Iterable[str]) -> str:
    return blank(value.encode(errors="surrogatepass"), secret_texts).decode(errors="surrogatepass")


def holds(data: bytes, secret_texts: Collection[str]) -> bool:
    """Tell whether `data` has one of the secrets, other than by chance in an id, a digest or a time."""
    pattern = _pattern(frozenset(secret_texts))
    if not pattern.search(data):
        return False
    long_secrets = frozenset(secret for secret in secret_texts if len(secret) >= _LONGER_THAN_CHANCE)
    return bool(_pattern(long_secrets).search(data) or pattern.search(_GENERATED.sub(b" ", data)))


def blank_file(path: BundlePath, data: bytes, secret_texts: Iterable[str]) -> bytes:
    """Blank the secrets in a record, a snapshot, a journal or an archive, wherever that leaves the file sound.

    Ids, digests and times stay as they are. A short secret can occur in them by chance.
    """
    pattern = _pattern(frozenset(secret_texts))
    if not pattern.search(data):
        return data
    if layout.is_record(path) and isinstance(read_record(path, data), Record):
        return _blank_where_sound(data, pattern, partial(_is_same_record, path, load_record(data)))
    fields = frontmatter.read_if_readable(data) if path.endswith(".md") else None
    if fields is None:
        return pattern.sub(_MARKER, data)
    end = _end_of_frontmatter(data)
    head = _blank_where_sound(data[:end], pattern, partial(_has_same_fields, path, fields, same_shape=True))
    # What is left is in a list in brackets, where YAML can only read the marker as a list of its own.
    head = _blank_where_sound(head, pattern, partial(_has_same_fields, path, fields, same_shape=False))
    return head + pattern.sub(_MARKER, data[end:])


@lru_cache(maxsize=8)
def _pattern(secret_texts: frozenset[str]) -> re.Pattern[bytes]:
    """Return a pattern for every spelling of the secrets. The longest comes first, in case it contains another."""
    spellings = {spelling for secret in secret_texts for spelling in _spellings(secret)}
    # A note indents its later lines, and so does a quotation.
    alternatives = (
        rb"\r?\n[ \t>]*".join(map(re.escape, spelling.encode(errors="surrogatepass").split(b"\n")))
        for spelling in sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    )
    return re.compile(b"|".join(alternatives) or b"(?!)")


def _spellings(secret: str) -> Iterator[str]:
    yield secret
    yield secret.replace("'", "''")
    yield json.dumps(secret, ensure_ascii=False)[1:-1]
    yield json.dumps(secret, ensure_ascii=True)[1:-1]


def _blank_where_sound(data: bytes, pattern: re.Pattern[bytes], is_sound: _Test) -> bytes:
    """Blank each match after which the file passes `is_sound`."""
    whole = pattern.sub(_MARKER, data)
    if whole == data or is_sound(whole):
        return whole
    for match in reversed(list(pattern.finditer(data))):
        # YAML takes an unquoted value that starts with `[` for a list. A redaction may add no quotes, so there the
        # secret's first character stays.
        first_character = match[0].decode(errors="ignore")[:1].encode()
        for replacement in (_MARKER, first_character + _MARKER):
            attempt = data[: match.start()] + replacement + data[match.end() :]
            if is_sound(attempt):
                data = attempt
                break
    return data


def _is_same_record(path: BundlePath, fields: dict[str, Any], blanked: bytes) -> bool:
    if not isinstance(read_record(path, blanked), Record):
        return False
    return redaction.only_free_text_is_blanked(fields, load_record(blanked))


def _end_of_frontmatter(data: bytes) -> int:
    closing = re.search(rb"[\r\n]---[ \t]*(?![^\r\n])", data)
    return closing.end() if closing else len(data)


def _has_same_fields(path: BundlePath, old: YamlDocument, blanked: bytes, *, same_shape: bool) -> bool:
    """Tell whether blanked frontmatter is readable, identifies the same file, and is no less valid as a journal's."""
    new = frontmatter.read_if_readable(blanked)
    if new is None or any(new.get(key) != old.get(key) for key in _IDENTIFYING_FIELDS):
        return False
    if same_shape and _shape(new.data) != _shape(old.data):
        return False
    return not layout.is_journal(path) or len(_problems(path, new)) <= len(_problems(path, old))


def _problems(path: BundlePath, fields: YamlDocument) -> list[ParseError]:
    return list(journal_text.find_problems(path, fields))


def _shape(value: Any) -> Any:
    """Return the nesting of a YAML value, without its keys and scalars."""
    if isinstance(value, dict):
        return tuple(map(_shape, value.values()))
    return list(map(_shape, value)) if isinstance(value, list) else None
