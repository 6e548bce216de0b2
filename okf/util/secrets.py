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
# How much of a file is searched. It takes a few seconds.
SCANNED_BYTES = 64 * 1024 * 1024

_WORD_START = r"(?<![A-Za-z0-9])"
# Each kind of secret has some lower-case words, and a pattern whose first group is the secret. The pattern runs only
# on text that contains one of the words, so that ordinary text never costs a regular expression.
_BY_SHAPE = {
    "a private key": (
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:[\s>]++[A-Za-z-]++: .{0,200}+){0,10}"
        r"(?:[\s>]*+[A-Za-z0-9+/=]{16,}+)+"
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
        r"[\"'`]?([\w+/=!@#%^&*~-]{12,}+)(?P<code>[(\[]|\.\w)?",
    ),
}
_PLACEHOLDER = lazy_compile(
    r"^[$<{%\[*/]|xxx|\*\*\*|\.\.\.|your|changeme|placeholder|dummy|^(?:my)?(?:pass(?:word)?|secret)$", re.IGNORECASE
)
# In a long run, these stand for the characters of a token that an example leaves out.
_LEFT_OUT = ("x" * 12, "X" * 12)
# Names of standards and algorithms, whose digits say nothing about how random a value is.
_TERM = lazy_compile(
    r"(?:sha|aes|rsa|[ehr]s)(?:128|256|384|512|2048|4096)|base(?:32|64)|oauth2|pbkdf2|argon2|ed25519|x509|rfc[0-9]{3,4}",
    re.IGNORECASE,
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
    line_end, is_allowed = -1, False
    for secret in sorted(_candidates(text), key=lambda secret: (secret.start, -len(secret.value))):
        # Each line is searched for the mark once, however long it is and however many secrets it has.
        if secret.start > line_end:
            line_start = text.rfind("\n", 0, secret.start) + 1
            if (line_end := text.find("\n", secret.start)) < 0:
                line_end = len(text)
            is_allowed = text.find(ALLOW_MARK, line_start, line_end) >= 0
        overlaps = found and secret.start < found[-1].start + len(found[-1].value)
        if not overlaps and not is_allowed:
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
        if any(map(lowered.__contains__, words)):
            for match in _compile(pattern).finditer(text):
                if kind in _BY_SHAPE:
                    is_real = not any(run in match[1] for run in _LEFT_OUT)
                else:
                    # A call, an index or an attribute after the value shows that it is code.
                    is_real = match.lastgroup != "code" and _looks_real(match[1], in_url="://" in words)
                if is_real:
                    yield Secret(match.start(1), match[1], kind)


def _looks_real(value: str, *, in_url: bool) -> bool:
    """Tell whether a value looks like a real password or key, and not like a placeholder or a name."""
    if _PLACEHOLDER.search(value) or len(set(value)) < 6:
        return False
    has_digit = bool(re.search("[0-9]", value))
    if in_url:
        return has_digit or not value.isalpha() or len(value) >= 12
    return has_digit and not _is_name(value)


def _is_name(value: str) -> bool:
    """Tell whether a value with digits reads as a name, such as GITHUB_TOKEN_2, k8s-tls-cert or OAuth2AccessToken."""
    if not re.search("[0-9]", _TERM.sub("", value)):
        return True
    parts = re.split("[-_/.=]", value)
    if all(re.fullmatch("[A-Za-z][a-z]*[0-9]?|[A-Z]+[0-9]?|[0-9]*", part) for part in parts):
        return True
    # Otherwise a name has one case and a real word, and at most a short generated part, as a pod's name has.
    if len(parts) < 2 or not (value.islower() or value.isupper()) or not all(map(str.isalnum, filter(None, parts))):
        return False
    parts = [part.lower() for part in parts]
    has_word = any(re.fullmatch("[a-z]{3,}[0-9]*[a-z]{0,2}", part) and re.search("[g-z]", part) for part in parts)
    generated = sum(len(part) for part in parts if not re.fullmatch("[a-z]*+[0-9]{0,5}+[a-z]*+", part))
    return has_word and generated <= min(10, len(value) // 2)


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
