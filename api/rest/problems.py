"""Errors as RFC 9457 problem details."""

from http import HTTPStatus

import orjson
from pydantic import BaseModel, ConfigDict
from starlette.responses import Response

from kg.errors import Invalid, KgError, TooMany, Unauthenticated, Unavailable

MEDIA_TYPE = "application/problem+json"


class FieldFault(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    """An error. With a status below 500, nothing of the request was stored."""

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    errors: list[FieldFault] = []


def problem(status: int, code: str, detail: str, headers: dict[str, str] | None = None, **extra: object) -> Response:
    body = Problem.model_validate(
        {"title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail, **extra}
    )
    return Response(orjson.dumps(body.model_dump()), status, headers, MEDIA_TYPE)


def from_error(error: KgError) -> Response:
    headers = {}
    if isinstance(error, Unauthenticated):
        headers["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, Unavailable | TooMany):
        headers["Retry-After"] = str(error.extra.get("retry_after", 1))
    faults = [fault._asdict() for fault in error.faults] if isinstance(error, Invalid) else []
    return problem(error.status, error.code, error.detail, headers, errors=faults, **error.extra)
