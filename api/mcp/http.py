"""MCP over streamable HTTP, at /mcp. Every request carries a key, as on the REST routes."""

import asyncio
from importlib import import_module
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from kg.engine import Call, Engine
from kg.errors import KgError, TooLarge, TooMany
from kg.operations import OPERATIONS

from ..rest.gate import Gate
from ..rest.routes import MOST_BODY_BYTES, guarded
from .replies import refusal

_SERVER_ERROR = -32000


async def _perform(context: Any, operation: str, fields: dict[str, Any]) -> dict[str, Any]:
    call = context.request.scope["call"]
    return await guarded(operation, lambda: OPERATIONS[operation](call, fields).model_dump(mode="json", by_alias=True))


def _as_json_rpc(error: KgError) -> Response:
    """A client shows the agent a JSON-RPC error's words, and those of no other body."""
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": _SERVER_ERROR, "message": refusal(error)}}
    wait = error.extra.get("retry_after")
    return JSONResponse(body, error.status, {"Retry-After": str(wait)} if wait else None)


class Endpoint:
    """The SDK takes most of a second to import, so that waits for the first request."""

    def __init__(self, engine: Engine, gate: Gate) -> None:
        self._engine, self._gate = engine, gate
        self._manager: asyncio.Future[Any] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["operation"] = "mcp"
        try:
            call = await self._admit(Request(scope))
        except (TooLarge, TooMany) as error:
            await _as_json_rpc(error)(scope, receive, send)
            return
        if self._manager is None:
            self._manager = asyncio.get_running_loop().create_future()
            self._running = asyncio.create_task(self._run(self._manager))
        await (await asyncio.shield(self._manager)).handle_request({**scope, "call": call}, receive, send)

    async def _admit(self, request: Request) -> Call:
        caller = await run_in_threadpool(self._gate.identify, request)
        only = caller.spaces[0] if caller.spaces and len(caller.spaces) == 1 else "default"
        call = Call(self._engine, caller, request.query_params.get("space") or only)
        OPERATIONS["get_space"].authorise(call)
        if int(request.headers.get("content-length", 0)) > MOST_BODY_BYTES:
            raise TooLarge(f"a message may hold up to {MOST_BODY_BYTES // 2**20} MiB; send it in parts")
        return call

    async def _run(self, ready: asyncio.Future[Any]) -> None:
        server = await run_in_threadpool(import_module, ".server", __package__)
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        manager = StreamableHTTPSessionManager(
            server.build(_perform), json_response=True, max_request_body_size=MOST_BODY_BYTES
        )
        async with manager.run():
            ready.set_result(manager)
            await asyncio.Event().wait()
