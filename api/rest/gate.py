"""Who is calling: the holder of a key, or of a console session that stands for one.

Both travel in the Authorization header and never in a cookie, so another site cannot make a browser send them.
"""

import hmac
import secrets
from dataclasses import replace

from starlette.requests import Request

from kg import keys
from kg.engine import ADMIN, Caller, Engine
from kg.errors import Forbidden, Unauthenticated

from .rates import Rates

_SESSION = "session"
_MINUTE = 60_000_000
_CODE_LIFE = 15 * _MINUTE
_SESSION_LIFE = 12 * 60 * _MINUTE


def _bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated("send a key in the header `Authorization: Bearer <key>`")
    return secret.strip()


class Gate:
    def __init__(self, engine: Engine, admin_key: str) -> None:
        self._engine, self._admin_key = engine, admin_key
        self._rates = Rates(float(engine.settings.rate_limit))
        # The one unused code of each key, with its expiry.
        self._codes: dict[str, tuple[str, int]] = {}

    def has_admin_key(self, request: Request) -> bool:
        return keys.is_admin_secret(_bearer(request), self._admin_key)

    def identify(self, request: Request) -> Caller:
        """For any but the admin key this reads the store, which the event loop must not wait for."""
        secret = _bearer(request)
        if self.has_admin_key(request):
            caller = ADMIN
        elif secret.startswith(f"{_SESSION}."):
            caller = replace(self._in_session(secret), in_console=True)
        else:
            caller = keys.authenticate(self._engine, secret)
        request.scope["key"] = caller.key_id
        if caller.key_id != ADMIN.key_id:
            self._rates.count(caller.key_id)
        return caller

    def key_holder(self, request: Request) -> Caller:
        caller = self.identify(request)
        if caller.in_console:
            raise Forbidden("a session cannot prolong itself; sign in with a key")
        return caller

    def new_code(self, caller: Caller) -> str:
        code = f"{caller.key_id}.{secrets.token_urlsafe(24)}"
        self._codes[caller.key_id] = code, self._engine.clock() + _CODE_LIFE
        return code

    def redeem(self, request: Request) -> str:
        """The id of the key that the request's code was made for."""
        given = _bearer(request)
        key_id = given.partition(".")[0]
        code, expiry = self._codes.get(key_id, ("", 0))
        if expiry <= self._engine.clock() or not hmac.compare_digest(code.encode(), given.encode()):
            raise Unauthenticated("this link has been used or has expired; `kg console` gives another")
        del self._codes[key_id]
        return key_id

    def new_session(self, key_id: str) -> str:
        return self._signed(key_id, str(self._engine.clock() + _SESSION_LIFE))[0]

    def _signed(self, key_id: str, expiry: str) -> tuple[str, Caller]:
        """The signature covers the key's own hash, so rotating the key ends its sessions."""
        caller, key_hash = ADMIN, ""
        if key_id != ADMIN.key_id:
            if not (rows := self._engine.store.read("admin/key", id=key_id[:100])):
                raise Unauthenticated("this session is not known")
            caller, key_hash = keys.caller_with(rows[0]["node"], self._engine.clock()), rows[0]["node"]["hash"]
        text = f"{_SESSION}.{key_id}.{expiry}"
        return f"{text}.{hmac.new(self._admin_key.encode(), (text + key_hash).encode(), 'sha256').hexdigest()}", caller

    def _in_session(self, token: str) -> Caller:
        _, key_id, expiry, *_ = *token.split("."), ""
        expected, caller = self._signed(key_id, expiry)
        if not hmac.compare_digest(expected.encode(), token.encode()) or int(expiry) <= self._engine.clock():
            raise Unauthenticated("this session has ended; sign in again")
        return caller
