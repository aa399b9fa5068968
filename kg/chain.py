"""The hash chain. It covers salted digests and never the space's name, so erasure and restore leave it whole."""

import hashlib
import os
from collections.abc import Iterable
from typing import Any

import orjson

GENESIS = "0" * 64


def new_salt() -> str:
    return os.urandom(16).hex()


def digest(salt: str, *content: Any) -> str:
    return hashlib.sha256(orjson.dumps([salt, *content], option=orjson.OPT_SORT_KEYS)).hexdigest()


def change_hash(change: dict[str, Any], recorded: Iterable[tuple[str, str]], turned: Iterable[tuple[str, str]]) -> str:
    """Hash a Change node's properties with the (id, digest) of all it recorded, and each (id, status) that it set."""
    fields = ("seq", "recorded_at", "imported_at", "operation", "key", "actor", "cause", "reason_digest")
    return digest(change["previous_hash"], [change.get(field) for field in fields], sorted(recorded), sorted(turned))
