"""Secrets are gone before anything is stored."""

import re
import time

import pytest

from kg.errors import Invalid
from kg.redaction import redact
from tests.support import claim

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "a1B2c3D4" * 5
HEX = "9f86d081" * 4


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
        "I forgot my password: can you help?",
        "Password: must contain 12 characters",
        "The password is bcrypt hashed",
        "Reset your password: https://example.org/reset",
        "The access token is base64-encoded",
        "pwd: /home/mira/project",
        "password=self.password",
        "token = response.json()['token']",
        "http://localhost:8080?email=a@b.com",
        'credentials = "Pediatrician"',
        "password: rotation",
        "password: length",
        "Credentials: AWS-SAA-C03",
        "Credentials: MD/PhD",
        "The password is unguessable.",
        "My password is actually quite strong.",
        "The password is just too long",
        "1Password is great.",
        "The password is argon2id-hashed",
        "The password is 16-character minimum",
        "The password was changed on 2024-03-01.",
        "The password is something only you know.",
        "Password: see the vault",
        "Password: ********",
        "Password: [hidden]",
        "Enter password:\nWelcome to the MySQL monitor.",
        "if not password:\n    raise ValueError",
        "password:\n  minLength: 12",
        'password: "{{ vault_password }}"',
        "DB_PASSWORD=\nDB_HOST=localhost",
        "API_KEY=sk-...",
        "pwd: C:\\Users\\mira",
        "connect(user=user, password=password)",
        "password = user_input",
        'password = input("Password: ")',
        "const password = req.body.password;",
        'password = request.form.get("password")',
        "password: Optional[str] = None",
        "$password = $_POST['password'];",
        "self.password = password",
        "password1 = form.password2",
        "api_key=settings.OPENAI_API_KEY",
        "access_token = oauth2_client.token",
        'eos_token = "<|endoftext|>"',
        "next_page_token: CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA",
        "PUBLIC_KEY=HEX",
        "The key is consistency.",
        "The API key is required.",
        "API key: see https://example.org/keys",
        "The secret is 30-minute naps",
        "The mountain pass is 2400m high",
        '{"password": "Password must be at least 8 characters"}',
        '<input type="password" name="password">',
        "<password>${env.PASSWORD}</password>",
        "Use --password to set it",
        "docker run -u 1000:1000 image",
        "mysql -u root -p shop",
        "postgres://user:${PASSWORD}@db/x",
        "http://[::1]:8080/a@b",
        "I reset my password 3 times",
        "About the password: nobody knows it.",
        "Wrong password: try again",
        "What the password is depends on the network",
        "The password is compromised, change it.",
        "Password: Minimum eight characters",
        "The password is one-time.",
        "Authorization: Bearer YOUR_ACCESS_TOKEN",
        "I hate my password: too many symbols.",
        "The password is salted.",
        "The password is mandatory for admins",
        "My password is embarrassing.",
        "The token is valid for 3600s.",
        'token = line.split(" ")[1]',
        'password=cfg["db"]["password"]',
        "api_key = key",
        "password: hashedPassword,",
        "echo $PWD: done",
        "Victoria's Secret: Spring2024 collection",
        'credentials = "CISSP"',
        "license key: MIT",
        "The bus pass is $45/month",
        "Password manager: Bitwarden",
        "Change the password in Windows11",
        "The password is Tom's birthday",
        "Password: updated yesterday",
        "The password is 8+ chars",
        "Start with `-----BEGIN RSA PRIVATE KEY-----` and go on. More text here.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    text = text.replace("HEX", HEX)
    assert redact(text, []) == text


@pytest.mark.parametrize(
    "marked",
    [
        "**Password:** ⟦Hunter22!⟧",
        "Password:\n⟦Hunter22⟧",
        "<password>⟦Hunter22⟧</password>",
        "password    = ⟦Hunter22⟧",
        "My password is actually ⟦Hunter22⟧",
        "My password is still ⟦Hunter22⟧.",
        "My password is just ⟦swordfish⟧",
        "my password is ⟦$ecret123!⟧",
        "password: ⟦*Hunter22⟧",
        "my password is ⟦iloveking⟧",
        "My password is ⟦correct horse battery staple⟧",
        "DB_PASS=⟦Hunter22⟧",
        "STRIPE_KEY=⟦HEX⟧",
        "SECRET_KEY_BASE=⟦HEX⟧",
        "API key: ⟦abcdefghijklmnopqrstuvwx⟧",
        "postgres://u:⟦pa/ss1⟧@db/x",
        "curl -u admin:⟦Hunter22⟧",
        "curl -s -X POST --user 'bob:⟦s3cr3t⟧' https://example.org",
        "- *password*: ⟦Xk29!aa⟧",
        "__Password:__ ⟦Hunter22⟧",
        "<td>Password</td><td>⟦Hunter22⟧</td>",
        "<db:password>⟦tulip⟧</db:password>",
        '<add key="DbPassword" value="⟦tulip⟧"/>',
        "Password:\n```\n⟦Hunter22⟧\n```",
        '{"password": {"value": "⟦Hunter22⟧"}}',
        '{\\"password\\": \\"⟦Hunter22⟧\\"}',
        "The password is, I think, ⟦Blue42sky⟧",
        "my new password will be ⟦Zebra#99⟧",
        "Password (staging): ⟦Zebra#99⟧",
        "⟦Hunter22⟧ is my password.",
        "login with user bob and password ⟦Hunter22⟧ please",
        "password: ⟦{abc123!x⟧",
        "password: ⟦$uperMan1⟧",
        "my password is ⟦os.rocks99⟧",
        "my password is ⟦lovelyemily⟧",
        "my password is ⟦letmein⟧ on that box",
        "password: ⟦orange tiger window lamp⟧",
        "passcode is ⟦4821⟧",
        "user: bob pass: ⟦Hunter22⟧",
        "PGPASSWORD=⟦postgres⟧ psql",
        "POSTGRES_PASSWORD: ⟦postgres⟧",
        "spring.datasource.password=⟦tulip⟧",
        'os.environ["API_KEY"] = "⟦abcd1234efgh⟧"',
        "Server=db;User Id=sa;Password=⟦Hunter22⟧;Encrypt=true",
        "MAILGUN_KEY: ⟦key-HEX⟧",
        "X-Api-Key: ⟦HEX⟧",
        "API KEY: ⟦abcdefghijklmnopqrstuvwx⟧",
        "JWT_SECRET=⟦supersecret⟧",
        "the license key is ⟦ABCD-1234-EFGH-5678⟧",
        "credentials: ⟦admin:Hunter22⟧",
        "sshpass -p '⟦Hunter 22⟧' ssh box",
        "redis-cli -h db -a ⟦Hunter22⟧",
        "app --api-key ⟦HEX⟧",
        "CREATE USER bob IDENTIFIED BY '⟦tulip⟧';",
        "smtp://bob@example.org:⟦Hunter22⟧@mail.example.org",
        "İİ password: ⟦Hunter22⟧ ok",
        "password: ⟦pässwört1⟧",
        "Your temporary password is:\n⟦Xy7!kq2⟧",
        "pwd=⟦Qwerty99⟧",
        "ok so the password is ⟦monkey⟧ lol",
        "password -> ⟦Hunter22⟧",
        "machine example.org login bob password ⟦Hunter22⟧",
        "TWILIO_AUTH_TOKEN=⟦HEX⟧",
        "SECRET_KEY = '⟦django-insecure-#k2@9!x(0z)v$1&w⟧'",
        "my password is ⟦Summer(2024)⟧",
        "My password is ⟦Iamtheking⟧.",
        "password: ⟦!Qaz2wsx⟧",
        "### Password\n⟦Hunter22⟧",
        "The password is the same as before: ⟦Hunter22⟧",
        "<Password>\n  ⟦Hunter22⟧\n</Password>",
        "My password is honestly ⟦Hunter22⟧",
    ],
)
def test_a_secret_is_found_however_it_is_introduced(marked):
    text = redact(re.sub("[⟦⟧]", "", marked).replace("HEX", HEX), [])
    assert re.sub(r"\[redacted [a-z ]+\]", "⟦⟧", text) == re.sub("⟦.*?⟧", "⟦⟧", marked)
    assert redact(text, []) == text


def test_a_long_secret_goes_whole_and_a_key_cut_short_takes_no_prose_with_it():
    assert redact(f"token={RANDOM * 30} ok", []) == "token=[redacted secret] ok"
    text = "-----BEGIN PRIVATE" + f" KEY-----\n{RANDOM}\n{RANDOM}\nIs that enough?"
    assert redact(text, []) == "[redacted private key]\nIs that enough?"


@pytest.mark.parametrize(
    "unit", ["password=", "password is ", "key", "://a:", "curl ", "sk-", 'password="', f"password: {'x' * 150}1 "]
)
def test_repeated_patterns_take_no_long_time(unit):
    start = time.process_time()
    redact(unit * (80_000 // len(unit)), [])
    assert time.process_time() - start < 3


def test_metadata_loses_its_secrets_at_any_depth_and_keeps_what_is_said_of_them(space):
    mark = "[redacted secret]"
    kept = {"password": {"min_length": 12, "changed": "2024-03-01", "user": "mira1985"}, "has_password": True}
    pairs = [
        ({"password": 12345678}, {"password": mark}),
        ({"password": {"value": "Hunter22"}}, {"password": {"value": mark}}),
        ({"passwords": {"mail": "Hunter22"}}, {"passwords": {"mail": mark}}),
        ({"name": "DB_PASS", "value": "tulip"}, {"name": "DB_PASS", "value": mark}),
        ({f"sk-{RANDOM}": 1, f"sk-{HEX}": 2}, {"[redacted api key]": 1, "[redacted api key] 2": 2}),
        (kept, kept),
        ({"credentials": "Pediatrician", "tokens": 12345678}, {"credentials": "Pediatrician", "tokens": 12345678}),
    ]
    space.remember("Settings", metadata={"all": [sent for sent, _ in pairs]})
    assert space.find_memories()["items"][0]["metadata"] == {"all": [stored for _, stored in pairs]}


def test_a_qualification_is_no_secret(space):
    space.say(claim("Ana", "has_credential", "AWS-SAA-C03"), claim("Bo", "has_credential", "PMP-certified"))
    space.say(claim("Bo", "forgot_password", "Gmail"))
    assert (space.values("Ana"), space.values("Bo")) == (["AWS-SAA-C03"], ["Gmail", "PMP-certified"])


def test_topics_about_passwords_stay_apart(space):
    topics = ["password: github", "password: length", "password: rotation"]
    for topic in topics:
        space.remember(f"A rule on {topic[10:]}", topic=topic)
    assert sorted(each["topic"] for each in space.find_memories()["items"]) == topics


def test_a_password_given_as_an_object_becomes_no_entity(space):
    space.say(claim("Ana", "wifi_password", "Hunter22"), claim("Bo", "wifi_password", {"name": "tulip"}))
    assert space.values("Ana") == space.values("Bo") == ["[redacted secret]"]
    assert sorted(each["name"] for each in space.find_entities()["items"]) == ["Ana", "Bo"]


def test_two_keys_used_as_names_stay_two_entities(space):
    space.say(claim(f"sk-{RANDOM}", "issued_to", "Ana"), claim(f"sk-{HEX}", "issued_to", "Bo"))
    assert (space.values(f"sk-{RANDOM}"), space.values(f"sk-{HEX}")) == (["Ana"], ["Bo"])
    assert "sk-" not in str(space.find_entities())


def test_a_name_that_holds_a_password_is_refused(space):
    with pytest.raises(Invalid, match=r"memories\[0\].topic") as refusal:
        space.remember("Mine", topic="password: Hunter22")
    assert "Hunter22" not in str(refusal.value)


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


def test_a_corrected_password_is_redacted_too(space):
    written = space.say({"subject": "Office", "predicate": "wifi_password", "value": "unknown"})
    assert space.correct(id=written["ids"][0], value="Hunter22")["redacted"]
    assert "Hunter22" not in str(space.get_history())


@pytest.mark.parametrize("given", [{"value": "Hunter22x"}, {"object": "Hunter22x"}, {"value": 80417356}])
def test_a_secret_value_is_not_kept_in_its_claims_words_or_row(space, given):
    [secret] = given.values()
    origin = {"import_id": "i", "file": "a.csv", "line": 2, "row": f"Office,wifi_password,{secret}"}
    written = space.say(claim("Office", "wifi_password", text=f"Join with {secret} today", origin=origin) | given)
    stored = space.get_item(id=written["ids"][0])["item"]
    assert (stored["text"], stored["origin"]["row"]) == ("Join with [redacted secret] today", "[redacted secret]")


def test_redactions_are_listed_in_one_order(space):
    secret = f"sk-{RANDOM}"
    event = {"text": secret, "author": secret, "session": secret, "tags": [secret], "metadata": {"a": secret}}
    fields = [each["field"] for each in space.add_events(events=[event], reason=secret)["redacted"]]
    assert (fields, len(fields)) == (sorted(fields), 6)
