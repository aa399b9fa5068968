"""The clients of a server. Each operation of the contract is a method; see docs/python.md."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from kg.client.address import Address
from kg.client.base import AnyRoute, BaseClient, Fields, When, exchange_for, needs_space, reply_in
from kg.client.transport import AsyncTransport, Transport
from kg.contract import Awaited
from kg.errors import KgError


class BlockingClient(BaseClient):
    def _call(self, route: AnyRoute, fields: Fields) -> BaseModel:
        raise NotImplementedError

    def _perform(self, route: AnyRoute, /, **given: Any) -> BaseModel:
        fields = self._complete(route, given)
        try:
            return self._call(route, fields)
        except KgError as error:
            if not needs_space(route, error):
                raise
        self.put_space()
        return self._call(route, fields)

    def at(self, valid_at: When = None, known_at: When = None) -> Self:
        """A view whose answers never change. A time that is left out is fixed at now."""
        return self._frozen_at(self.find_predicates(valid_at=valid_at, known_at=known_at, limit=1))

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Client(BlockingClient):
    """With no `url` or KG_URL it uses the data folder's server, and starts one if need be."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        space: str | None = None,
        actor: str | None = None,
        data: str | Path | None = None,
        timeout: float = 600,
        retries: int = 5,
    ) -> None:
        super().__init__(space, actor)
        self._transport = Transport(Address(url, key, data), timeout, retries)

    def _call(self, route: AnyRoute, fields: Fields) -> BaseModel:
        return reply_in(route, self._transport.send(exchange_for(route, self.space, fields)))

    def close(self) -> None:
        if not self._is_borrowed:
            self._transport.http.close()


class AsyncClient(BaseClient, Awaited):
    """As `Client`, with every method awaited."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        space: str | None = None,
        actor: str | None = None,
        data: str | Path | None = None,
        timeout: float = 600,
        retries: int = 5,
    ) -> None:
        super().__init__(space, actor)
        self._transport = AsyncTransport(Address(url, key, data), timeout, retries)

    async def _perform(self, route: AnyRoute, /, **given: Any) -> BaseModel:
        exchange = exchange_for(route, self.space, self._complete(route, given))
        try:
            return reply_in(route, await self._transport.send(exchange))
        except KgError as error:
            if not needs_space(route, error):
                raise
        await self.put_space()
        return reply_in(route, await self._transport.send(exchange))

    async def at(self, valid_at: When = None, known_at: When = None) -> Self:
        return self._frozen_at(await self.find_predicates(valid_at=valid_at, known_at=known_at, limit=1))

    async def close(self) -> None:
        if not self._is_borrowed:
            await self._transport.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
