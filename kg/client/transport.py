"""Sends an exchange until it succeeds or gives up, with blocking calls or awaited ones."""

import time
from typing import Any

import httpx

from kg.client.address import Address
from kg.client.exchange import Exchange


def _options(address: Address) -> dict[str, Any]:
    # A proxy must not be sent the key of a server on this machine, and plain HTTP needs no certificates loaded.
    # The server drops a connection after five idle seconds, so we do before that.
    limits = httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=4)
    return {"trust_env": address.remote, "verify": address.remote or address.url.startswith("https"), "limits": limits}


class Transport:
    def __init__(self, address: Address, timeout: float, retries: int) -> None:
        self._address, self._timeout, self._retries = address, httpx.Timeout(timeout, connect=10), retries
        self.http = httpx.Client(**_options(address))

    def send(self, exchange: Exchange) -> httpx.Response:
        while True:
            if self._address.stale:
                self._address.find()
            outcome: httpx.Response | httpx.TransportError
            try:
                outcome = self.http.send(exchange.request(self._address, self._timeout), stream=exchange.streamed)
                if outcome.is_success:
                    return outcome
                outcome.read()
            except httpx.TransportError as error:
                outcome = error
            time.sleep(exchange.pause_after(outcome, self._address, self._retries))


class AsyncTransport:
    def __init__(self, address: Address, timeout: float, retries: int) -> None:
        self._address, self._timeout, self._retries = address, httpx.Timeout(timeout, connect=10), retries
        self.http = httpx.AsyncClient(**_options(address))

    async def send(self, exchange: Exchange) -> httpx.Response:
        # Only here, since the command shares this file and has no use for it.
        import anyio.to_thread

        while True:
            if self._address.stale:
                await anyio.to_thread.run_sync(self._address.find)
            outcome: httpx.Response | httpx.TransportError
            try:
                if (outcome := await self.http.send(exchange.request(self._address, self._timeout))).is_success:
                    return outcome
            except httpx.TransportError as error:
                outcome = error
            await anyio.sleep(exchange.pause_after(outcome, self._address, self._retries))
