"""Replaces keys, tokens and passwords in a request, before anything of it is stored or sent to a model."""

import hashlib
import re
from typing import Any

from pydantic import BaseModel

from kg.errors import Invalid
from kg.names import fold_predicate
from kg.schemas.replies import Redaction
from kg.schemas.writes import Correct, EntityName, NewKnowledge, Write
from kg.secret_finder import Secret, find_secrets
from kg.secret_values import Promise, Setting, is_coined, is_secret, promise_of

_IDENTIFIERS = frozenset(
    {"id", "ids", "sources", "supersedes", "idempotency_key", "cursor", "import_id", "ingestion", "ledger"}
)
# Two things with the same text in one of these fields are the same thing.
_NAMES = frozenset("subject object name key aliases entity entities into source target topic author session".split())
_SHORTEST_UNGUESSABLE = 20
_LONGEST_NAME = 200
# Inside `{"password": {…}}`, keys that hold the password itself, and keys that only say something about it.
_HOLDS = re.compile(r"(?:(?:value|val|plain|plaintext|text|raw|data|current|old|new|previous|prod|dev|default)_?)+")
_ABOUT = re.compile(
    r"(?:^|_)(?:id|name|user|username|login|email|owner|by|at|on|hint|type|kind|label|title|algorithm|policy|version"
    r"|ref|host|region|scope|scopes|source|status|model|pattern)$"
)


def redact(text: str, kinds: list[str]) -> str:
    """The text without its secrets, whose kinds are added to `kinds`."""
    secrets = find_secrets(text)
    kinds += [secret.kind for secret in secrets]
    return _replace(text, secrets)


def redact_request(request: BaseModel) -> list[Redaction]:
    """Changes the request in place."""
    cleaner = _Cleaner(writing=isinstance(request, Write))
    cleaner.model(request, "")
    return cleaner.found


def redact_correction(request: Correct, predicate: str | None) -> list[Redaction]:
    """A correction does not name its predicate, which may be what says that its value is a secret."""
    cleaner = _Cleaner(writing=True)
    cleaner.model(request, "", predicate)
    return cleaner.found


def _mark(kind: str, digest: str = "") -> str:
    return f"[redacted {kind.replace('_', ' ')} {digest}".rstrip() + "]"


def _replace(text: str, secrets: list[Secret], digests: bool = False) -> str:
    parts, position = [], 0
    for secret in secrets:
        digest = ""
        if digests and not _is_guessable(secret):
            digest = hashlib.sha256(text[secret.start : secret.end].encode(errors="replace")).hexdigest()[:12]
        parts += [text[position : secret.start], _mark(secret.kind, digest)]
        position = secret.end
    return "".join(parts) + text[position:]


def _is_guessable(secret: Secret) -> bool:
    """Whether a digest would let someone find it by trying."""
    return "password" in secret.kind or secret.end - secret.start < _SHORTEST_UNGUESSABLE


def _is_nameless(secrets: list[Secret]) -> bool:
    """Whether a name would lose what tells it from others. A URL is told by its host, whatever its password."""
    return any(_is_guessable(secret) and secret.kind != "url_password" for secret in secrets)


def _promise_of(name: Any) -> Promise | None:
    return promise_of(name) if type(name) is str and len(name) <= _LONGEST_NAME else None


def _is_promised(value: str, promise: Promise | None) -> bool:
    return promise is not None and is_secret(promise, value[:_LONGEST_NAME], Setting.LITERAL)


def _as_text(value: Any, promise: Promise | None) -> str | None:
    """A number counts only under a name that leaves no doubt."""
    is_code = type(value) in (int, float) and promise in (Promise.PASSWORD, Promise.KEY)
    return str(value) if is_code or type(value) is str else None


def _inherited(promise: Promise | None, key: str) -> Promise | None:
    if promise is None or len(key) > _LONGEST_NAME or _ABOUT.search(key := fold_predicate(key)):
        return None
    if _HOLDS.fullmatch(key):
        return promise
    return Promise.MAYBE_PASSWORD if promise.kind == "password" else Promise.MAYBE_KEY


def _object_name(claim: NewKnowledge | Correct) -> str | None:
    if isinstance(claim.object, EntityName):
        return None if claim.object.id else claim.object.name
    return claim.object


class _Cleaner:
    def __init__(self, writing: bool) -> None:
        self.writing = writing
        self.found: list[Redaction] = []

    def model(self, model: BaseModel, path: str, predicate: str | None = None) -> None:
        fields = vars(model)
        prefix = f"{path}." if path else ""
        # A claim's predicate is the name of its value.
        promise = _promise_of(fields.get("predicate", predicate))
        keys, found_before = model.model_fields_set - _IDENTIFIERS - {"origin"}, len(self.found)
        if isinstance(model, NewKnowledge | Correct):
            self._take_value_out_of_text(model, prefix, promise)
            if self._object_became_value(model, prefix, promise):
                keys -= {"object", "value"}
        for key in sorted(keys):
            if key in _NAMES:
                fields[key] = self._name(fields[key], prefix + key)
            else:
                fields[key] = self._value(fields[key], prefix + key, promise if key == "value" else None)
        if isinstance(model, NewKnowledge) and model.origin:
            if len(self.found) > found_before:
                # The row holds the same secret, quoted in its file's way and without the name that gave it away.
                model.origin.row = _mark("secret")
            self.model(model.origin, prefix + "origin")

    def _take_value_out_of_text(self, claim: NewKnowledge | Correct, prefix: str, promise: Promise | None) -> None:
        """The statement in words may give a secret value with nothing to introduce it."""
        value = _object_name(claim) or _as_text(claim.value, promise)
        if claim.text and value and value in claim.text and _is_promised(value, promise):
            claim.text = claim.text.replace(value, _mark("secret"))
            self.found.append(Redaction(field=prefix + "text", kind="secret"))

    def _object_became_value(self, claim: NewKnowledge | Correct, prefix: str, promise: Promise | None) -> bool:
        """A secret is no entity: as a literal, its mark joins no two subjects."""
        name = _object_name(claim)
        if name is None or claim.value is not None:
            return False
        if not _is_promised(name, promise) and not _is_nameless(find_secrets(name)):
            return False
        claim.object, claim.value = None, self._value(name, prefix + "object", promise)
        return True

    def _name(self, name: Any, path: str) -> Any:
        if type(name) is list:
            return [self._name(each, f"{path}[{position}]") for position, each in enumerate(name)]
        if type(name) is not str:
            return self._value(name, path, None)
        secrets = [each for each in find_secrets(name) if not _is_heading(name, each)]
        if not secrets:
            return name
        if self.writing and _is_nameless(secrets):
            raise Invalid(path, "seems to hold a password or key, which a name cannot; leave that out of the name")
        self._note(path, secrets)
        return _replace(name, secrets, digests=True)

    def _value(self, value: Any, path: str, promise: Promise | None) -> Any:
        if type(value) is str:
            whole = _is_promised(value, promise)
            secrets = [Secret(0, len(value), "secret")] if whole else find_secrets(value)
            if secrets:
                self._note(path, secrets)
                return _replace(value, secrets)
        elif (digits := _as_text(value, promise)) and _is_promised(digits, promise):
            return self._value(digits, path, promise)
        elif isinstance(value, BaseModel):
            self.model(value, path)
        elif type(value) is list:
            return [self._value(each, f"{path}[{position}]", promise) for position, each in enumerate(value)]
        elif type(value) is dict:
            return self._mapping(value, path, promise)
        return value

    def _mapping(self, mapping: dict[str, Any], path: str, promise: Promise | None) -> dict[str, Any]:
        cleaned: dict[str, Any] = {}
        for position, (key, each) in enumerate(mapping.items()):
            # As in `{"name": "DB_PASSWORD", "value": …}`.
            called = mapping.get("name") or mapping.get("key") if key == "value" else key
            own = _promise_of(called) or _inherited(promise, key)
            safe = self._value(key, path, None)
            if safe != key and (safe in cleaned or safe in mapping):
                safe = f"{safe} {position + 1}"
            cleaned[safe] = self._value(each, path, own)
        return cleaned

    def _note(self, path: str, secrets: list[Secret]) -> None:
        self.found += [Redaction(field=path, kind=kind) for kind in dict.fromkeys(each.kind for each in secrets)]


def _is_heading(name: str, secret: Secret) -> bool:
    """In a name such as "password: github", a familiar word says which password is meant."""
    words = name[secret.start : secret.end].split()
    return (
        name[: secret.start].rstrip().endswith(":")
        and secret.kind == "password"
        and all(word.isalpha() and not is_coined(word) for word in words)
    )
