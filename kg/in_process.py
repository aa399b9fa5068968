"""The client's methods on an engine in this process, with no server."""

import atexit
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from kg.client.base import AnyRoute, Fields
from kg.client.clients import BlockingClient
from kg.client.folder import DataFolder
from kg.engine import ADMIN, Call, Engine
from kg.errors import Invalid, Unavailable
from kg.operations import OPERATIONS
from kg.schemas.audit import Download
from kg.settings import Settings
from kg.wiring import open_engine


class InProcess(BlockingClient):
    def __init__(self, path: str | Path | None = None, *, space: str | None = None, actor: str | None = None) -> None:
        super().__init__(space, actor)
        folder = DataFolder(path)
        folder.create()
        settings = Settings.from_environment(folder.path)
        if not settings.neo4j_uri and folder.running():
            raise Unavailable(f"a server has {folder.path} open; reach it with kg.Client(data=...)")
        # Shared with the views made from this one. It is empty once closed.
        self._engines: list[Engine] = [open_engine(settings)]
        atexit.register(self.close)

    def _call(self, route: AnyRoute, fields: Fields) -> BaseModel:
        if not self._engines:
            raise Unavailable("this store has been closed")
        try:
            # A copy, as a server would get: redaction changes a request in place.
            plain = to_jsonable_python(fields, exclude_none=True)
        except PydanticSerializationError as error:
            raise Invalid("body", f"is not JSON: {error}") from None
        reply = OPERATIONS[route.name](Call(self._engines[0], ADMIN, self.space), plain)
        if isinstance(reply, Download):
            reply.text = b"".join(reply.chunks()).decode()
        return reply

    def close(self) -> None:
        atexit.unregister(self.close)
        while self._engines and not self._is_borrowed:
            self._engines.pop().close()
