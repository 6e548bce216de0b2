"""Find and mask text that looks like a credential.

In doubt the scanner reports nothing, because people switch off a check that raises false alarms.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from okf.util.regex import lazy_compile

REDACTED = "[REDACTED]"
# On the same line, in a comment, this marks a false alarm.
ALLOW_MARK = "okf-allow-secret"

_WORD_START = r"(?<![A-Za-z0-9])"
# Each kind of secret has some lower-case words, and a pattern whose first group is the secret. The pattern runs only
# on text that contains one of the words, so that ordinary text never costs a regular expression.
_BY_SHAPE = {
    "a private key": (
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:[\s>]+[A-Za-z-]+: .*)*(?:[\s>]*+[A-Za-z0-9+/=]{16,}+)+"
        r"(?:[\s>A-Za-z0-9+/=]{0,100}-----END [A-Z ]{0,40}-----)?)",
    ),
    "an AWS access key": (("akia", "asia"), _WORD_START + r"((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    "a GitHub token": (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        _WORD_START + r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})",
    ),
    "a GitLab token": (("glpat-",), _WORD_START + r"(glpat-[\w-]{20,})"),
    "a Slack token": (
        ("xox", "hooks.slack.com"),
        _WORD_START + r"(xox[abeprs]-[0-9][\w-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{16,})",
    ),
    "a Stripe key": (("k_live_",), _WORD_START + r"([rs]k_live_[A-Za-z0-9]{16,})"),
    "a Google API key": (("aiza",), _WORD_START + r"(AIza[\w-]{35})"),
    "a model provider's API key": (
        ("sk-", "hf_"),
        r"(?<![\w-])(sk-(?:ant|proj|svcacct)-[\w-]{30,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z]{34})",
    ),
    "a package registry's token": (("npm_", "pypi-"), _WORD_START + r"(npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,})"),
    "a signed web token": (("eyj",), r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})"),
}
# These kinds are known only by the text around them, so the value must also look random.
_BY_CONTEXT = {
    "a password in a URL": (("://",), r"://[^\s/:@]{0,100}:([^\s/@]{6,200})@[\w\[]"),
    "a bearer token": (("bearer",), r"(?i:bearer) ([\w.~+/=-]{20,})"),
    "a password or key": (
        ("passw", "secret", "token", "apikey", "api_key", "api-key", "access_key"),
        r"(?i:passw(?:or)?d|secret|token|(?:api|access|secret)[_-]?key)[\"'`]?[ \t]{0,3}[:=][ \t]{0,3}"
        r"[\"'`]?([\w+/=!@#%^&*~-]{12,}+)(?![(\[]|\.\w)",
    ),
}
_PLACEHOLDER = lazy_compile(
    r"^[$<{%\[*/]|xxx|\*\*\*|\.\.\.|your|changeme|placeholder|dummy|^(?:my)?(?:pass(?:word)?|secret)$", re.IGNORECASE
)
# How a password appears in a conversation. Too loose for a rule that blocks a commit.
_IN_CONVERSATION = (
    r"(?i)((?:pass(?:wd|word|phrase)?|pwd|secret)[\"']? ?[=:] ?|--(?:pass(?:wd|word)?|token|secret|api-key) "
    r"|(?:-u|--user) [^\s:]{1,100}:|\bmysql\w* [^\n]{0,200}?(?<= )-p|pass(?:word|phrase) (?:is|was) "
    r"(?=\S*[0-9]))[^\s$]\S{3,}"
)


class Secret(NamedTuple):
    """A likely credential. `start` is its offset in the text, and `kind` names it for a message."""

    start: int
    value: str
    kind: str

    @property
    def fingerprint(self) -> str:
        """The hash that a record stores to mark this text as a false alarm.

        The hash gives nothing away, since the text itself is then in the bundle.
        """
        return hashlib.sha256(self.value.encode(errors="replace")).hexdigest()[:16]


def find(text: str) -> list[Secret]:
    """List the likely secrets in `text`, in order and without overlaps. Skip any on a line that has `ALLOW_MARK`."""
    found: list[Secret] = []
    for secret in sorted(_candidates(text), key=lambda secret: (secret.start, -len(secret.value))):
        overlaps = found and secret.start < found[-1].start + len(found[-1].value)
        if not overlaps and not _has_allow_mark(text, secret.start):
            found.append(secret)
    return found


def mask(text: str, *, strictly: bool = False) -> str:
    """Replace each likely secret with `REDACTED`.

    `strictly` is for text that may leave the machine. It also masks likely passwords, and ignores `ALLOW_MARK`.
    """
    if strictly:
        text = _compile(_IN_CONVERSATION).sub(rf"\1{REDACTED}", text)
    for secret in find(text.replace(ALLOW_MARK, "") if strictly else text):
        text = text.replace(secret.value, REDACTED)
    return text


def _candidates(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for kind, (words, pattern) in (*_BY_SHAPE.items(), *_BY_CONTEXT.items()):
        if any(word in lowered for word in words):
            for match in _compile(pattern).finditer(text):
                if kind in _BY_SHAPE or _looks_real(match[1], in_url="://" in words):
                    yield Secret(match.start(1), match[1], kind)


def _looks_real(value: str, *, in_url: bool) -> bool:
    """Tell whether a value looks like a real password or key, and not like a placeholder or a name."""
    if _PLACEHOLDER.search(value) or len(set(value)) < 6:
        return False
    has_digit = bool(re.search("[0-9]", value))
    if in_url:
        return has_digit or not value.isalpha() or len(value) >= 12
    # Names such as GITHUB_TOKEN_2 or rotate-every-90-days are words and numbers between separators.
    is_name = all(re.fullmatch("[A-Za-z][a-z]*[0-9]?|[A-Z]+[0-9]?|[0-9]*", part) for part in re.split("[-_/]", value))
    return has_digit and not is_name


def _has_allow_mark(text: str, start: int) -> bool:
    before, after = text[max(start - 2000, 0) : start], text[start : start + 4000]
    return ALLOW_MARK in before.rpartition("\n")[2] + after.partition("\n")[0]


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
