"""Serves one operation over HTTP: who is calling, then what they sent, then the reply."""

import asyncio
import logging
import tempfile
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from contextvars import copy_context
from typing import IO, Any, TypeVar

from pydantic import BaseModel
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from kg.engine import Call, Engine
from kg.errors import Invalid, KgError, TooLarge
from kg.operations import Operation
from kg.schemas.audit import Document, Download, Restore
from kg.transfer import ledger_file

from .gate import Gate

MOST_BODY_BYTES = 32 * 2**20
_MOST_FILE_BYTES = 4 * 2**30
IDEMPOTENCY_HEADER = "Idempotency-Key"
T = TypeVar("T")
# Quicker to hand work to than Starlette's pool, which stays free for /healthz however busy this one is.
_THREADS = ThreadPoolExecutor(40, "operation")
_log = logging.getLogger(__name__)


def takes_body(operation: Operation) -> bool:
    return operation.method in ("POST", "PUT")


def endpoint(operation: Operation, engine: Engine, gate: Gate) -> Callable[[Request], Awaitable[Response]]:
    async def serve(request: Request) -> Response:
        request.scope["operation"] = operation.name
        in_path = dict(request.path_params)
        space = in_path.pop("space", "")

        def admit() -> Call:
            call = Call(engine, gate.identify(request), space)
            operation.authorise(call)
            return call

        # No stranger's body is waited for. A request with none is admitted and answered in one hop to a thread.
        admitted = None
        if takes_body(operation):
            admitted = admit() if gate.has_admin_key(request) else await guarded(operation.name, admit)
        is_file = operation.request is Restore and request.headers.get("content-type") == ledger_file.MEDIA_TYPE
        file = await _spooled(request) if is_file else None
        body = await _body(request) if takes_body(operation) and not is_file else None

        def answer() -> Response:
            with file or nullcontext():
                return _response(operation(admitted or admit(), _fields(operation, request, in_path, body), file))

        return await guarded(operation.name, answer)

    return serve


def _response(reply: BaseModel) -> Response:
    if not isinstance(reply, Document):
        return Response(reply.__pydantic_serializer__.to_json(reply, by_alias=True), media_type="application/json")
    headers = {"Content-Disposition": f'attachment; filename="{reply.name}"', "X-Content-Type-Options": "nosniff"}
    if isinstance(reply, Download):
        return StreamingResponse(reply.chunks(), headers=headers, media_type=reply.media_type)
    return Response(reply.text, headers=headers, media_type=reply.media_type)


async def guarded(operation: str, work: Callable[[], T]) -> T:
    try:
        return await asyncio.get_running_loop().run_in_executor(_THREADS, copy_context().run, work)
    except KgError:
        raise
    except Exception as error:
        # Where it happened, but not its message, which may quote what a user stored.
        places = "".join(traceback.format_tb(error.__traceback__))
        _log.error("%s failed with %s at\n%s", operation, type(error).__name__, places)
        raise KgError("the service failed; its log says where") from None


async def _chunks(request: Request, most: int, limit: str) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > most:
        raise TooLarge(limit)
    async for chunk in request.stream():
        if (most := most - len(chunk)) < 0:
            raise TooLarge(limit)
        yield chunk


async def _spooled(request: Request) -> IO[bytes]:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        async for chunk in _chunks(request, _MOST_FILE_BYTES, f"an export may hold up to {_MOST_FILE_BYTES >> 30} GiB"):
            file.write(chunk)
        on_failure.pop_all()
    file.seek(0)
    return file


async def _body(request: Request) -> bytes:
    limit = f"a request's body may hold up to {MOST_BODY_BYTES >> 20} MiB; send it in parts"
    return b"".join([chunk async for chunk in _chunks(request, MOST_BODY_BYTES, limit)])


def _fields(operation: Operation, request: Request, in_path: dict[str, str], body: bytes | None) -> dict[str, Any]:
    others = [*request.query_params.multi_items(), *in_path.items()]
    fields: dict[str, Any] = {}
    if body is not None:
        if request.query_params:
            raise Invalid(others[0][0], "this route takes no query parameters; its fields go in the JSON body")
        fields = _json_object(body)
        if (key := request.headers.get(IDEMPOTENCY_HEADER)) and "idempotency_key" in operation.request.model_fields:
            others.append(("idempotency_key", key))
    for name, value in others:
        if fields.setdefault(name, value) != value:
            raise Invalid(name, "is given twice, with different values")
    return fields


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        # Windows tools put a byte-order mark before the JSON that they save.
        parsed = from_json(body.removeprefix(b"\xef\xbb\xbf") or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise Invalid("body", f"is not JSON in UTF-8: {error}", code="malformed_json") from None
    if not isinstance(parsed, dict):
        raise Invalid("body", "must be a JSON object")
    return parsed
