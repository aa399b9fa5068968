"""API keys. A secret is 256 random bits, so a plain hash of it is safe to keep and quick to check."""

import hashlib
import hmac
import secrets

from kg import ids, instants
from kg.engine import Call, Caller, Engine
from kg.errors import Clash, Forbidden, Invalid, NotFound, Unauthenticated
from kg.records import present
from kg.schemas.admin import Key, KeyWithSecret, ListKeys, NewKey, RevokeKey, RotateKey, StoredKeys
from kg.schemas.fields import Request
from kg.schemas.replies import Listing
from kg.stores.base import Row

KeyListing = Listing[Key]


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def is_admin_secret(secret: str, admin_secret: str) -> bool:
    return hmac.compare_digest(_hash(secret), _hash(admin_secret))


def authenticate(engine: Engine, secret: str) -> Caller:
    key_id = secret.partition(".")[0]
    now, given = engine.clock(), _hash(secret)
    for key in (row["node"] for row in engine.store.read("admin/key", id=key_id[:100])):
        in_grace = now < key.get("old_hash_expires_at", now) and hmac.compare_digest(given, key["old_hash"])
        if hmac.compare_digest(given, key["hash"]) or in_grace:
            return caller_with(key, now)
    raise Unauthenticated("this key is not known")


def caller_with(key: Row, now: int) -> Caller:
    if "revoked_at" in key:
        raise Unauthenticated("this key has been revoked", code="key_revoked")
    if key.get("expires_at", instants.LATEST) <= now:
        raise Unauthenticated("this key has expired", code="key_expired")
    return Caller(key["id"], key["role"], tuple(key["spaces"]) if "spaces" in key else None)


def _fields(key: Row) -> Row:
    times = {name: instants.to_optional_datetime(key.get(name)) for name in ("created_at", "expires_at", "revoked_at")}
    return {name: key.get(name) for name in ("id", "name", "role", "spaces")} | times


def _new_secret(key_id: str) -> str:
    return f"{key_id}.{secrets.token_urlsafe(32)}"


def _manageable(call: Call, key: Row) -> bool:
    """An admin of some spaces manages only the keys that reach no further."""
    return call.caller.spaces is None or ("spaces" in key and all(map(call.caller.reaches, key["spaces"])))


def _stored(call: Call, key_id: str) -> Row:
    for row in call.engine.store.read("admin/key", id=key_id):
        if _manageable(call, row["node"]):
            return dict(row["node"])
    raise NotFound(f"there is no key {key_id!r}")


def create_key(call: Call, request: NewKey) -> KeyWithSecret:
    """Make a key with a role, for some spaces or for all."""
    if (request.spaces is None) != request.all_spaces:
        raise Invalid("spaces", "give the spaces that the key is for, or all_spaces, but not both")
    now = call.engine.clock()
    expires_at = None if request.expires_at is None else instants.parse(request.expires_at, "UTC", "expires_at").instant
    if expires_at is not None and expires_at <= now:
        raise Invalid("expires_at", "has passed already")
    key_id = f"key_{secrets.token_hex(6)}"
    secret = _new_secret(key_id)
    key = present(
        {
            "id": key_id,
            "hash": _hash(secret),
            "name": request.name,
            "role": request.role,
            "spaces": request.spaces,
            "created_at": now,
            "expires_at": expires_at,
        }
    )
    if not _manageable(call, key):
        raise Forbidden("this key cannot make one for spaces that it is not for itself")
    call.engine.store.write(lambda run: run("admin/create_key", key=key))
    return KeyWithSecret(secret=secret, **_fields(key))


def list_keys(call: Call, request: ListKeys) -> KeyListing:
    """List keys, without their secrets."""
    rows = call.engine.store.read(
        "admin/keys", after=request.cursor or "", before=ids.LAST, spaces=call.caller.spaces, limit=request.limit + 1
    )
    items = [Key(**_fields(row["node"])) for row in rows[: request.limit]]
    return KeyListing(items=items, next=items[-1].id if len(rows) > request.limit else None)


def rotate_key(call: Call, request: RotateKey) -> KeyWithSecret:
    """Give a key a new secret. It keeps its id, so the changes that it made still name it."""
    key, secret = _stored(call, request.id), _new_secret(request.id)
    if "revoked_at" in key:
        raise Clash("this key has been revoked; make a new one", code="key_revoked")
    changes = {
        "hash": _hash(secret),
        "old_hash": key["hash"],
        "old_hash_expires_at": call.engine.clock() + request.grace_seconds * 1_000_000
        if request.grace_seconds
        else None,
    }
    call.engine.store.write(lambda run: run("admin/update_key", id=request.id, changes=changes))
    return KeyWithSecret(secret=secret, **_fields(key))


def revoke_key(call: Call, request: RevokeKey) -> Key:
    """Stop a key from working, at once and for good."""
    changes = {"revoked_at": _stored(call, request.id).get("revoked_at", call.engine.clock())}
    rows = call.engine.store.write(lambda run: run("admin/update_key", id=request.id, changes=changes))
    return Key(**_fields(rows[0]["node"]))


def export_keys(call: Call, request: Request) -> StoredKeys:
    """Give every key as it is stored, for a migration. No secret can be had from it."""
    everything = {"after": "", "before": ids.LAST, "spaces": call.caller.spaces, "limit": 2**31 - 1}
    keys, receipts = call.engine.store.read("admin/keys", **everything), call.engine.store.read("audit/all_receipts")
    erased = [row["node"] for row in receipts if "birth" in row["node"] and call.caller.reaches(row["node"]["space"])]
    return StoredKeys(items=[row["node"] for row in keys], erased_spaces=erased)
