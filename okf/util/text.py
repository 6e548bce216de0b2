"""Bytes to text, however the file was saved, and users' text back out without side effects."""

import codecs
import hashlib
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence

from okf import limits
from okf.errors import EncodingError, LimitError, OkfError, Position
from okf.util.regex import lazy_compile

BOM = "\ufeff"
CONFLICT_MARKER = lazy_compile(r"^<{7}(?: |$)", re.MULTILINE)
_CONTROL = lazy_compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SAVE_AS_UTF8 = "Save the file as UTF-8."


def decode_exact(data: bytes, limit: int = limits.FILE_BYTES) -> str:
    """The text with its byte-order mark and line endings as they are, for edits."""
    if len(data) > limit:
        raise LimitError(f"the file is larger than {limit >> 20} MB", "Split it, or move the bulk into an asset.")
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise EncodingError("the file is UTF-32, not UTF-8", _SAVE_AS_UTF8)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (data[:4].count(0) == 2 and any(data[:2])):
        raise EncodingError("the file is UTF-16, not UTF-8", _SAVE_AS_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        before = normalize(data[: error.start].decode())
        message = f"byte 0x{data[error.start]:02x} is not UTF-8: the file has a legacy encoding such as Windows-1252"
        raise EncodingError(message, _SAVE_AS_UTF8, position_at(before, len(before))) from None


def normalize(text: str) -> str:
    text = text.removeprefix(BOM)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decode(data: bytes, limit: int = limits.FILE_BYTES) -> str:
    """The text with no byte-order mark and LF line endings, for reading."""
    return normalize(decode_exact(data, limit))


def position_at(text: str, offset: int) -> Position:
    return Position(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


class Lines:
    """Like `position_at`, for many offsets into one text."""

    def __init__(self, text: str) -> None:
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self.starts, offset)
        return Position(line, offset - self.starts[line - 1] + 1)


def with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def digest(data: bytes) -> str:
    """SHA-256 with CRLF read as LF, so that checkout settings cannot change it."""
    return hashlib.sha256(with_lf(data)).hexdigest()


def has_digest(data: bytes, expected: str) -> bool:
    if digest(data) == expected:
        return True
    # ClineFlow hashes raw bytes, which on Windows may have had CRLF that Git has since turned into LF.
    forms = (data, with_lf(data).replace(b"\n", b"\r\n"))
    return any(hashlib.sha256(form).hexdigest() == expected for form in forms)


def nfc(name: str) -> str:
    """One spelling for accents, which macOS and some editors store decomposed."""
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def escape_controls(text: str) -> str:
    """Shows the characters that could drive a terminal or reorder a line as escapes."""
    return text if text.isprintable() else _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, length: int | None = None) -> str:
    line = escape_controls(" ".join(text.split()))
    return line if length is None or len(line) <= length else line[: length - 1] + "…"


def slug(text: str, length: int = 60) -> str:
    """Lower-case ASCII words joined by hyphens; empty when the text has none."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return "-".join(re.findall("[a-z0-9]+", plain))[:length].rstrip("-")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def join_some(names: Sequence[str], shown: int = 3) -> str:
    rest = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")


def escape_surrogates(text: str) -> str:
    """A file's name, or an escape in YAML, can hold half a character, which SQLite refuses."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def require_text(value: str, what: str, *, may_be_empty: bool = False) -> str:
    value = normalize(value).strip()
    if not (value or may_be_empty):
        raise OkfError(f"{what} is empty", "Give it some text.")
    if len(value) > limits.TEXT_CHARACTERS:
        raise OkfError(f"{what} is longer than {limits.TEXT_CHARACTERS:,} characters", "Put the detail in the journal.")
    if re.search("[\ud800-\udfff]", value):
        raise OkfError(f"{what} is not valid UTF-8", "Set the terminal's encoding to UTF-8.")
    return value
