"""The FastAPI application: one route for each operation."""

from functools import cache
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from kg import __version__
from kg.engine import Engine
from kg.errors import KgError
from kg.operations import OPERATIONS
from kg.settings import Settings

from ..mcp.http import Endpoint
from . import console, kit, openapi, problems, routes
from .gate import Gate


def create_app(engine: Engine, gate: Gate, settings: Settings) -> FastAPI:
    # The OpenAPI page is where people paste keys, so its scripts come from here and not from a CDN.
    app: FastAPI = FastAPIOffline(title="Erstwhile", redoc_url=None, swagger_ui_parameters={"validatorUrl": None})
    app.openapi = cache(openapi.document)  # type: ignore[method-assign]
    for operation in OPERATIONS.values():
        path = operation.path
        if path.endswith("}") and not path.endswith("{space}"):
            # Names and callers' ids may hold slashes.
            path = path[:-1] + ":path}"
        app.add_route(path, routes.endpoint(operation, engine, gate), [operation.method])

    def health(request: Request) -> Response:
        engine.store.read("schema/stored_format")
        return JSONResponse(
            {
                "status": "ok",
                "version": __version__,
                "store": engine.store.name,
                "embeddings": engine.recall.status,
                "pending_vectors": engine.recall.pending_vectors(),
                "language_model": engine.pipeline.model and engine.pipeline.model.name,
            }
        )

    app.add_route("/healthz", health, ["GET"])
    # No GET: the server has nothing to send unasked, and an open stream would hold up its stop.
    app.add_route("/mcp", Endpoint(engine, gate), ["POST", "DELETE"])  # type: ignore[arg-type]
    kit.add_routes(app)
    console.add_routes(app, gate, settings)
    app.add_route("/", lambda request: RedirectResponse("console/"), ["GET"])
    for kind in (KgError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _problem)
    return app


async def _problem(request: Request, error: Any) -> Response:
    if isinstance(error, KgError):
        return problems.from_error(error)
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return problems.problem(
            error.status_code, code, f"{error.detail}; /docs lists the routes", dict(error.headers or {})
        )
    if isinstance(error, ClientDisconnect):
        return problems.problem(400, "disconnected", "the body was cut short")
    return problems.problem(500, "internal_error", "the service failed; its log says why")
