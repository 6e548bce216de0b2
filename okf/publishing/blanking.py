"""Replace known secrets with `[REDACTED]` in the bytes of a file."""

import json
from collections.abc import Iterable

from okf.util.secrets import REDACTED


def blank(data: bytes, secret_texts: Iterable[str]) -> bytes:
    """Blank each secret as it is written plainly, with CRLF line endings, or inside a JSON string.

    Give the longest secret first, in case it contains another.
    """
    for secret in secret_texts:
        spellings = (
            json.dumps(secret, ensure_ascii=False)[1:-1],
            json.dumps(secret, ensure_ascii=True)[1:-1],
            secret,
            secret.replace("\n", "\r\n"),
        )
        for spelling in spellings:
            data = data.replace(spelling.encode(errors="replace"), REDACTED.encode())
    return data
