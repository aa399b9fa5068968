"""`kg mcp`. It is a client of the data folder's server, so any number of them share one store."""

from contextlib import suppress

import anyio
import anyio.to_thread
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ValidationError

from kg.client.address import Address, default_space
from kg.client.base import exchange_for
from kg.client.exchange import json_of
from kg.client.transport import AsyncTransport
from kg.contract import ROUTES
from kg.errors import KgError
from kg.schemas.fields import invalid

from .replies import Json
from .server import Context, build


def _check(request: type[BaseModel], fields: Json) -> None:
    """Before they go into an address, which a field far past its limit would make too long to send."""
    try:
        request.model_validate(fields)
    except ValidationError as error:
        raise invalid(error, request) from None


def serve_stdio(data: str | None, space: str | None) -> None:
    address, name = Address(data=data), default_space(space)
    transport = AsyncTransport(address, timeout=600, retries=5)

    async def perform(context: Context, operation: str, fields: Json) -> Json:
        route = ROUTES[operation]
        if route.method == "GET":
            _check(route.request, fields)
        return json_of(await transport.send(exchange_for(route, name, fields)))

    async def start_early() -> None:
        # The first call meets the same error, and can report it.
        with suppress(KgError, OSError):
            await anyio.to_thread.run_sync(address.find, abandon_on_cancel=True)

    async def run() -> None:
        server = build(perform)
        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(start_early)
            await server.run(incoming, outgoing, server.create_initialization_options())
            tasks.cancel_scope.cancel()

    anyio.run(run)
