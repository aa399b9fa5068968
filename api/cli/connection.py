"""The command's calls, which go by path and give plain JSON, so that it starts without loading the schemas."""

import json
from argparse import Namespace
from collections.abc import Iterator
from typing import IO, Any

import httpx

from kg.client.address import Address, default_space
from kg.client.exchange import Exchange, json_of, segment
from kg.client.transport import Transport
from kg.errors import NotFound, Unavailable

__all__ = ["Connection", "Json", "console_link", "segment"]
Json = dict[str, Any]
_PAGE = 1000


def console_link(url: str, code: str | None) -> str:
    """The code is in the fragment, which a browser sends to no server or log."""
    return f"{url.rstrip('/')}/console/" + (f"#code={code}" if code else "")


class Connection:
    def __init__(self, arguments: Namespace) -> None:
        self.address = Address(data=arguments.data)
        self.space = default_space(arguments.space)
        self.base = f"/v1/spaces/{segment(self.space)}"
        self._transport = Transport(self.address, timeout=3600, retries=0)

    def call(self, method: str, path: str, body: Json | None = None, **query: Any) -> Json:
        """`path` is within the space, unless it starts with /v1, /console or /healthz."""
        return json_of(self.send(method, path, body, **query))

    def send(self, method: str, path: str, body: Json | None = None, **query: Any) -> httpx.Response:
        whole_path = path if path.startswith(("/v1", "/console", "/healthz")) else self.base + path
        try:
            return self._transport.send(
                Exchange(method, whole_path, query, None if body is None else json.dumps(body).encode())
            )
        except NotFound as error:
            if error.code == "space_not_found":
                error.detail = f"there is no space {self.space!r}; `kg spaces` lists them, and --space chooses one"
            raise

    def download(self, path: str) -> Iterator[bytes]:
        try:
            yield from self._transport.send(Exchange("GET", path, streamed=True)).iter_bytes()
        except httpx.TransportError:
            raise Unavailable("the export broke off, as it does if something is erased meanwhile; try again") from None

    def upload(self, path: str, file: IO[bytes], media_type: str, **query: Any) -> Json:
        chunks = iter(lambda: file.read(2**20), b"")
        return json_of(self._transport.send(Exchange("POST", self.base + path, query, chunks, media_type=media_type)))

    def pages(self, path: str, most: int | None, **query: Any) -> Iterator[Json]:
        """A list's pages, until `most` items have come."""
        cursor = None
        while most is None or most > 0:
            page = self.call("GET", path, cursor=cursor, limit=min(most or _PAGE, _PAGE), **query)
            yield page
            if (cursor := page["next"]) is None:
                return
            most = most and most - len(page["items"])

    def listing(self, path: str, most: int | None, **query: Any) -> Json:
        """A list's pages, joined into one."""
        pages = list(self.pages(path, most, **query))
        return pages[-1] | {"items": [item for page in pages for item in page["items"]]}

    def ensure_space(self) -> None:
        self.call("PUT", "", {})
