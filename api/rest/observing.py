"""Metrics, and a log line for each request. Both name the operation and never the path, which may hold users' text."""

import logging
import re
import secrets
import time
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson
import prometheus_client as prometheus
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kg.engine import Engine

_REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)
_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_log = logging.getLogger("kg.requests")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": _REQUEST_ID.get(),
            # The type alone, since an error's message may quote what a user stored.
            "error": record.exc_info and record.exc_info[0] and record.exc_info[0].__name__,
        } | getattr(record, "fields", {})
        return orjson.dumps({name: value for name, value in line.items() if value is not None}).decode()


class Metrics:
    def __init__(self, engine: Engine) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Histogram(
            "kg_request_seconds", "Requests", ["operation", "status"], buckets=_BUCKETS, registry=registry
        )
        gauges = {
            "kg_pending_vectors": ("Passages that wait for a vector", engine.recall.vectors.pending),
            "kg_running_jobs": ("Jobs that this process is running", lambda: engine.pipeline.busy),
        }
        for name, (about, read) in gauges.items():
            prometheus.Gauge(name, about, registry=registry).set_function(read)


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given, started, status = Headers(scope=scope).get("x-request-id", ""), time.perf_counter(), 500
        _REQUEST_ID.set(request_id := given if _PLAIN_ID.fullmatch(given) else secrets.token_hex(8))

        async def with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = (
                    message["status"],
                    [*message["headers"], (b"x-request-id", request_id.encode())],
                )
            await send(message)

        try:
            await self._app(scope, receive, with_id)
        finally:
            seconds, operation = time.perf_counter() - started, scope.get("operation", "other")
            self._metrics.requests.labels(operation, status).observe(seconds)
            fields = {"operation": operation, "key": scope.get("key"), "status": status, "ms": round(1000 * seconds, 1)}
            _log.log(logging.ERROR if status >= 500 else logging.INFO, "request", extra={"fields": fields})
