"""Keeps web pages away from the service: by the name that it is called by, and by where the call comes from."""

from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from . import problems


def listed(setting: str) -> list[str]:
    return [each.rstrip("/") for each in setting.lower().replace(",", " ").split()]


@lru_cache(maxsize=256)
def _name_in(host: str) -> str | None:
    """None for an address. A page can point its own name at this machine, but cannot pass for an address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return host
    try:
        ip_address(name)
    except ValueError:
        return name
    return None


class OriginCheck:
    def __init__(self, app: ASGIApp, hosts: str, origins: str) -> None:
        self._app, self._hosts, self._origins = app, {None, "localhost", *listed(hosts)}, listed(origins)

    def _refusal(self, scope: Scope) -> tuple[str, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin", "").lower()
        if "*" not in self._hosts and _name_in(host) not in self._hosts:
            return "host_not_allowed", "the service does not answer to this name; add it to KG_ALLOWED_HOSTS"
        # Neo4j Browser fetches the kit, which holds no data, from an origin of its own.
        foreign = origin and origin.partition("://")[2] != host and not scope["path"].startswith("/kit/")
        if foreign and origin not in self._origins:
            return "origin_not_allowed", "pages of this origin may not call the service; add it to KG_ALLOWED_ORIGINS"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (problems.problem(403, *refusal) if refusal else self._app)(scope, receive, send)
