"""What every client shares: its space and actor, frozen views, and the form of a call over HTTP."""

import copy
import os
import re
import secrets
from datetime import date
from typing import Any, Self

import httpx
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from kg.client.address import default_space
from kg.client.exchange import Exchange, json_of, segment
from kg.contract import Contract, Route
from kg.errors import Forbidden, Invalid, KgError
from kg.schemas.audit import Document
from kg.schemas.replies import Pinned

AnyRoute = Route[..., Any]
Fields = dict[str, Any]
When = str | int | date | None
_TIMES = ("valid_at", "known_at")


class BaseClient(Contract):
    def __init__(self, space: str | None, actor: str | None) -> None:
        self.space, self.actor = default_space(space), actor or os.environ.get("KG_ACTOR")
        self._times: Fields = {}
        # Whether its connection is another client's, and so not its to close.
        self._is_borrowed = False

    def in_space(self, space: str) -> Self:
        """The same connection, for another space."""
        other = copy.copy(self)
        other.space, other._is_borrowed = space, True
        return other

    def _frozen_at(self, times: Pinned) -> Self:
        view = self.in_space(self.space)
        view._times = {name: getattr(times, name).isoformat() for name in _TIMES}
        return view

    def _complete(self, route: AnyRoute, given: Fields) -> Fields:
        """A keyword that is None counts as left out."""
        fields, known = {name: value for name, value in given.items() if value is not None}, route.request.model_fields
        if self._times:
            if "known_at" not in known:
                raise Forbidden(
                    f"a frozen view only reads as of its times; call {route.name} on the client", code="frozen"
                )
            if clash := next((name for name in _TIMES if name in fields), None):
                raise Invalid(clash, "is fixed in a frozen view")
        return (
            ({"actor": self.actor} if self.actor and "actor" in known and route.method != "GET" else {})
            | fields
            | self._times
        )


def needs_space(route: AnyRoute, error: KgError) -> bool:
    """A first write makes its space. A read does not, or a misspelt name would pass for an empty space."""
    return error.code == "space_not_found" and (route.role == "writer" or route.name == "start_session")


def exchange_for(route: AnyRoute, space: str, fields: Fields) -> Exchange:
    rest = dict(fields)

    def fill(found: re.Match[str]) -> str:
        if found[1] != "space" and found[1] not in rest:
            raise Invalid(found[1], "is required")
        return segment(space if found[1] == "space" else str(rest.pop(found[1])))

    path = re.sub(r"{(\w+)}", fill, route.path)
    if route.method in ("GET", "DELETE"):
        query = {name: value.isoformat() if isinstance(value, date) else value for name, value in rest.items()}
        return Exchange(route.method, path, query, repeatable=True)
    if keyed := "idempotency_key" in route.request.model_fields:
        rest.setdefault("idempotency_key", secrets.token_hex(16))
    try:
        body = to_json(rest, exclude_none=True)
    except PydanticSerializationError as error:
        raise Invalid("body", f"is not JSON: {error}") from None
    # A second start of a session would count the first as the agent's last look.
    reads = route.role == "reader" and (route.name != "start_session" or "session" in rest)
    return Exchange(route.method, path, body=body, repeatable=keyed or reads or route.method == "PUT")


def reply_in(route: AnyRoute, response: httpx.Response) -> BaseModel:
    if issubclass(route.reply, Document):
        name = response.headers["content-disposition"].split('"')[1]
        return route.reply(
            name=name, media_type=response.headers["content-type"].partition(";")[0], text=response.content.decode()
        )
    if response.headers.get("content-type") != "application/json":
        json_of(response)
    reply: BaseModel = route.reply.model_validate_json(response.content)
    return reply
