"""The FastAPI application: one route for each operation."""

from functools import cache
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from kg import __version__
from kg.engine import Engine
from kg.errors import Forbidden, KgError, Unavailable
from kg.operations import OPERATIONS

from ..mcp.http import Endpoint
from . import console, kit, openapi, problems, routes
from .gate import Gate
from .observing import Metrics, Observer
from .origins import OriginCheck, listed

# Routes are tried in turn.
_BUSIEST = ("find_knowledge", "get_lineage", "recall", "add_knowledge")


def create_app(engine: Engine, gate: Gate) -> FastAPI:
    settings, metrics = engine.settings, Metrics(engine)
    # The OpenAPI page is where people paste keys, so its scripts come from here and not from a CDN.
    app: FastAPI = FastAPIOffline(
        title="Erstwhile",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        # It would record paths and the messages of errors, which may hold users' text.
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
    )
    app.openapi = cache(openapi.document)  # type: ignore[method-assign]
    for operation in sorted(OPERATIONS.values(), key=lambda each: each.name not in _BUSIEST):
        path = operation.path
        if path.endswith("}") and not path.endswith("{space}"):
            # Names and callers' ids may hold slashes.
            path = path[:-1] + ":path}"
        app.add_route(path, routes.endpoint(operation, engine, gate), [operation.method])

    def health(request: Request) -> Response:
        engine.store.read("schema/stored_format")
        if not engine.pipeline.is_working:
            raise Unavailable("the workers have stopped", code="workers_stopped")
        return JSONResponse(
            {
                "status": "ok",
                "version": __version__,
                "store": engine.store.name,
                "embeddings": engine.recall.vectors.status,
                "pending_vectors": engine.recall.vectors.pending(),
                "language_model": engine.pipeline.model and engine.pipeline.model.name,
            }
        )

    def scrape(request: Request) -> Response:
        if gate.identify(request).spaces is not None:
            raise Forbidden("the metrics cover every space, so they need a key for all spaces")
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    app.add_route("/healthz", health, ["GET"])
    app.add_route("/metrics", scrape, ["GET"])
    # No GET: the server has nothing to send unasked, and an open stream would hold up its stop.
    app.add_route("/mcp", Endpoint(engine, gate), ["POST", "DELETE"])  # type: ignore[arg-type]
    kit.add_routes(app)
    console.add_routes(app, gate, settings)
    app.add_route("/", lambda request: RedirectResponse("console/"), ["GET"])
    for kind in (KgError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _problem)
    if origins := listed(settings.allowed_origins):
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]
        )
    app.add_middleware(OriginCheck, hosts=settings.allowed_hosts, origins=settings.allowed_origins)
    app.add_middleware(Observer, metrics=metrics)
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
