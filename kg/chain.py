"""The hash chain. It covers salted digests and never the space's name, so erasure and restore leave it whole."""

import hashlib
import os
from typing import Any

import orjson

GENESIS = "0" * 64
# Of a Change node. The last four are JSON: the digests of all that it recorded; the hashed id and new status of each
# item that it retracted or approved; and, for an erasure, the digests that went and the changes
# that lost their reasons.
COVERED = (
    *("seq", "recorded_at", "imported_at", "operation", "key", "actor_digest", "cause", "reason_digest"),
    *("digests", "turned", "erased", "cleared"),
)


def new_salt() -> str:
    return os.urandom(16).hex()


def digest(salt: str, *content: Any) -> str:
    return hashlib.sha256(orjson.dumps([salt, *content], option=orjson.OPT_SORT_KEYS)).hexdigest()


def covered(change: dict[str, Any]) -> list[Any]:
    return [change.get(field) for field in COVERED]


def change_hash(change: dict[str, Any]) -> str:
    return digest(change["previous_hash"], covered(change))
