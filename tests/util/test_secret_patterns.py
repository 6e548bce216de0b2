"""What counts as a secret, and what only looks like one."""

import pytest
from fake_secrets import KEY, TOKEN

from okf.util import secrets


@pytest.mark.parametrize(
    "value",
    [
        TOKEN,
        KEY,
        "AKIA" + "Q7ZP4M2XK9W3RT6B",
        "xoxb" + "-123456789012-abcdefghij",
        "sk-" + "ant-api03-" + "x9Y" * 12,
        "eyJhbGciOiJI." + "eyJzdWIiOiIx.abcdefghij0123456789",
    ],
)
def test_tokens_are_found_whole(value):
    assert [secret.value for secret in secrets.find(f"We used {value} today.")] == [value]


@pytest.mark.parametrize(
    "line",
    [
        "postgres://app:%s@db/x",
        "password = '%s'",
        'API_KEY="%s"',
        "Authorization: Bearer %s",
        "aws_secret_access_key: %s",
    ],
)
def test_a_random_value_is_found_by_its_context_and_a_placeholder_is_not(line):
    assert len(secrets.find(line % "k3Jq9vTz81LmW0pXc7Rb4")) == 1
    for harmless in (
        "$DATABASE_PASSWORD_2",
        "<your-key-here-123456>",
        "xxxxxxxxxxxxxxxxxxxxx1",
        "password",
        secrets.REDACTED,
    ):
        assert secrets.find(line % harmless) == []


@pytest.mark.parametrize(
    "line",
    [
        "token: rotate-every-90-days",
        "secret = settings.SECRET_KEY_2",
        "commit " + "a1b2c3d4" * 5,
        "risk-assessment-for-the-new-payment-provider-2026",
        "It starts -----BEGIN PRIVATE KEY----- and so on",
        "https://example.com:8080/a@b",
    ],
)
def test_ordinary_text_raises_no_alarm(line):
    assert secrets.find(line) == []
