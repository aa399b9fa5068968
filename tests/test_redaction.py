"""Secrets are gone before anything is stored."""

import pytest

from kg.redaction import redact
from tests.support import claim

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("use ", f"sk-proj-{RANDOM}", " for that"),
        ("", f"ghp_{RANDOM}", ""),
        ("id ", "AKIA" + "A1B2" * 4, "."),
        ("aws_secret_access_key = ", f"{RANDOM}/+x", "\n"),
        ("Authorization: Bearer ", RANDOM, "'"),
        ("", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", ""),
        ("postgres://ada:", "p@ss", "@db/x"),
        ("My password is ", "hunter2", "."),
        ("the wifi password is ", "swordfish", ", ok?"),
        ("The password for the admin panel is ", "Tr0ub4dor&3", ""),
        ('{"password": "', "correct horse battery", '"}'),
        ("DB_PASSWORD=", "letmein", " make"),
        ("I changed my password to ", "blue42sky", " today"),
        ("", "-----BEGIN RSA PRIVATE" + f" KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----", "\n"),
    ],
)
def test_a_secret_is_replaced_and_nothing_else(before, secret, after):
    kinds = []
    text = redact(before + secret + after, kinds)
    assert text == f"{before}[redacted {kinds[0].replace('_', ' ')}]{after}"
    assert (redact(text, kinds), len(kinds)) == (text, 1)


@pytest.mark.parametrize(
    "text",
    [
        "The password is too short, and the token is expired.",
        "Passwords are hashed; the password was reset.",
        "max_token: 4096, and the secret is patience.",
        "password = os.environ['DB_PASSWORD']",
        "Commit 4bc652d3f1e8a9b7c6d5e4f3a2b1c0d9e8f7a6b5 fixes task-management-and-planning-board.",
        "See https://example.org:8080/a@b and sk-learn-compatible-estimators-api.",
        "The secret word is violet-72.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text, []) == text


def test_no_field_of_a_write_keeps_a_secret_and_the_reply_says_so(space):
    key = f"sk-{RANDOM}"
    event = {"text": f"Use {key}", "metadata": {"nested": [{"db_password": "hunter2"}]}}
    replies = [
        space.add_events(events=[event], reason=key, idempotency_key="once"),
        space.remember(f"The key is {key}", tags=[key]),
        space.say(claim("Heron", "api_key", value=RANDOM), claim("Heron", "wifi_password", "hunter2")),
    ]
    assert sorted(each["field"] for each in replies[0]["redacted"]) == [
        "events[0].metadata[0]",
        "events[0].text",
        "reason",
    ]
    assert [len(reply["redacted"]) for reply in replies[1:]] == [2, 2]
    assert space.add_events(events=[event], reason=key, idempotency_key="once") == replies[0]
    stored = space.engine.store.read_text(
        "MATCH (n) WHERE n.space = $space RETURN properties(n) AS node", {"space": space.name}
    )
    assert len(stored) > 10 and RANDOM not in str(stored) and "hunter2" not in str(stored)
