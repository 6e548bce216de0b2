"""All of a text file is searched for secrets, and names are not taken for them."""

import random
import string

import pytest
from fake_secrets import TOKEN

from okf.util import secrets

FIVE_MEGABYTES = "A line of the log\n" * 280_000


def found_in(project, content):
    project.write("knowledge/run.log", content)
    project.git("add", "-A")
    findings = project.findings("--staged")
    return [(f["rule"], f["severity"], f["line"], f["column"]) for f in findings if f["rule"].startswith("secret-")]


def test_the_end_of_a_large_file_is_searched_and_only_a_new_secret_is_reported(project):
    content = f"{FIVE_MEGABYTES}key {TOKEN}\n"
    assert found_in(project, content) == [("secret-found", "warning", 280_001, 5)]
    assert "secret-found" in project.rules()
    project.commit()
    assert found_in(project, content + "More\n") == []


def test_a_secret_at_the_start_of_a_large_file_is_an_error(project):
    assert found_in(project, f"{TOKEN}\n{FIVE_MEGABYTES}") == [("secret-found", "error", 1, 1)]


def test_one_very_long_line_is_searched(project):
    line = "token=" * 200_000 + "( "
    assert found_in(project, line + TOKEN) == [("secret-found", "error", 1, len(line) + 1)]
    assert found_in(project, f"{TOKEN} {line} okf-allow-secret") == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_wide_encodings_are_searched(project, encoding):
    assert found_in(project, f"Größe\r\nkey {TOKEN}\r\n".encode(encoding)) == [("secret-found", "warning", 2, 5)]


def test_a_stray_zero_byte_does_not_hide_a_log_and_an_image_is_left_alone(project):
    assert found_in(project, f"Start\0\nkey {TOKEN}\n") == [("secret-found", "warning", 2, 5)]
    assert found_in(project, b"\x89PNG\r\n\x1a\n\0\0" + random.Random(1).randbytes(5000) + b" " + TOKEN.encode()) == []


def test_a_file_too_large_to_search_is_reported(project, monkeypatch):
    monkeypatch.setattr(secrets, "SCANNED_BYTES", 4_500_000)
    assert found_in(project, FIVE_MEGABYTES + TOKEN) == [("secret-unchecked", "warning", 1, 1)]


@pytest.mark.parametrize(
    "line",
    [
        "secret: k8s-ingress-cert",
        "secret: default-token-x7k2p",
        "secret: projects/app42/secrets/db",
        "Bearer tokens.rfc6750.section-21",
        "password: argon2id-m=65536",
        "password: PBKDF2WithHmacSHA256",
        "token: OAuth2AccessToken",
        "api_key = STRIPE_KEY_V10_EU",
        "ghp_" + "x" * 36,
    ],
)
def test_a_name_is_no_secret(line):
    assert secrets.find(line) == []


@pytest.mark.parametrize(
    "value", ["550e8400-e29b-41d4-a716-446655440000", "Sup3r-S3cret-Pa55", "prod-a8f3k2j9x1m4", "hunter2hunter22"]
)
def test_a_password_with_separators_or_words_is_still_found(value):
    assert [secret.value for secret in secrets.find(f"password: {value}")] == [value]


@pytest.mark.parametrize("alphabet", ["0123456789abcdef", string.ascii_letters + string.digits + "-_"])
def test_nearly_every_random_value_is_found(alphabet):
    generator = random.Random(7)
    values = ["".join(generator.choices(alphabet, k=32)) for _ in range(1000)]
    assert sum(bool(secrets.find(f"token={value}")) for value in values) >= 985
