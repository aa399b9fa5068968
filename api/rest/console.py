"""Serves the review console's files, which hold no data, and signs its users in."""

from importlib import resources
from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from kg.settings import Settings

from .gate import Gate

_HEADERS = {
    # Trusted Types with no policy: the page cannot turn any text into markup, even by mistake.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "object-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        if path.endswith(".js"):
            # Windows' registry may say otherwise, and a browser then refuses the module.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def _neo4j_browser(settings: Settings) -> dict[str, str] | None:
    if not settings.neo4j_uri:
        return None
    uri = urlsplit(settings.neo4j_uri)
    host = f"[{uri.hostname}]" if ":" in (uri.hostname or "") else uri.hostname
    return {
        "url": (settings.neo4j_browser or f"http://{host}:7474").rstrip("/").removesuffix("/browser"),
        "dbms": settings.neo4j_browser_dbms or f"{uri.scheme}://{host}:{uri.port or 7687}",
    }


def add_routes(app: FastAPI, gate: Gate, settings: Settings) -> None:
    def new_code(request: Request) -> Response:
        return JSONResponse({"code": gate.new_code(gate.key_holder(request))})

    def session_for_key(request: Request) -> Response:
        return JSONResponse({"token": gate.new_session(gate.key_holder(request).key_id)})

    async def session_for_code(request: Request) -> Response:
        return JSONResponse({"token": await run_in_threadpool(gate.new_session, gate.redeem(request))})

    def me(request: Request) -> Response:
        caller = gate.identify(request)
        return JSONResponse({"key": caller.key_id, "role": caller.role, "browser": _neo4j_browser(settings)})

    app.add_route("/console/codes", new_code, ["POST"])
    app.add_route("/console/sessions", session_for_key, ["POST"])
    app.add_route("/console/redemptions", session_for_code, ["POST"])
    app.add_route("/console/me", me, ["GET"])
    app.mount("/console", _Files(directory=str(resources.files("kg_api.console")), html=True))
