"""What this package needs of a connection to one space."""

from typing import Any, Protocol

Json = dict[str, Any]


class Server(Protocol):
    def call(self, method: str, path: str, body: Json | None = None, **query: Any) -> Json: ...

    def listing(self, path: str, most: int | None, **query: Any) -> Json: ...
