"""One call over HTTP with no I/O: what is sent, what a reply means, and whether to try again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

import httpx
import orjson

from kg import errors
from kg.client.address import Address

_BY_STATUS = {kind.status: kind for kind in errors.KgError.__subclasses__() if kind.status != 500}
_STANDARD = ("type", "title", "status", "code", "detail", "errors")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 30.0


def segment(text: str) -> str:
    """Text as one part of a path. Dots are escaped too, or `..` would be a step up."""
    return quote(text, safe="").replace(".", "%2E")


def json_of(reply: httpx.Response) -> dict[str, Any]:
    try:
        return dict(orjson.loads(reply.content))
    except (ValueError, TypeError):
        message = f"{reply.url.netloc.decode()} does not answer as Erstwhile does (HTTP {reply.status_code})"
        raise errors.Unavailable(message, code="unreachable") from None


def _error_in(reply: httpx.Response) -> errors.KgError:
    try:
        problem = json_of(reply)
    except errors.Unavailable as error:
        return error
    kind, detail = _BY_STATUS.get(reply.status_code, errors.KgError), str(problem.get("detail", reply.reason_phrase))
    made = errors.Invalid("", detail) if kind is errors.Invalid else kind(detail)
    if isinstance(made, errors.Invalid):
        made.faults = [errors.Fault(**each) for each in problem.get("errors", ())]
    made.status, made.code, made.problem = reply.status_code, problem.get("code", made.code), problem
    made.extra = {name: value for name, value in problem.items() if name not in _STANDARD}
    return made


@dataclass
class Exchange:
    method: str
    path: str
    query: dict[str, Any] = field(default_factory=dict)
    body: bytes | Iterable[bytes] | None = None
    # Whether sending it twice does no more than sending it once.
    repeatable: bool = False
    media_type: str = "application/json"
    # Whether a reply that succeeds is left for the caller to read.
    streamed: bool = False
    failures: int = 0

    def request(self, address: Address, timeout: httpx.Timeout) -> httpx.Request:
        query = urlencode({name: value for name, value in self.query.items() if value is not None}, errors="replace")
        headers = {b"Authorization": f"Bearer {address.key}".encode(), b"Content-Type": self.media_type.encode()}
        url = f"{address.url}{self.path}{query and '?'}{query}"
        return httpx.Request(
            self.method, url, headers=headers, content=self.body, extensions={"timeout": timeout.as_dict()}
        )

    def pause_after(self, outcome: httpx.Response | httpx.TransportError, address: Address, retries: int) -> float:
        """The seconds to wait before it is sent again. Raises its error if it is not to be."""
        pause = _FIRST_PAUSE * 2.0**self.failures
        if isinstance(outcome, httpx.Response):
            error, asked = _error_in(outcome), outcome.headers.get("retry-after", "")
            again = outcome.status_code == 429 or (self.repeatable and outcome.status_code in (502, 503, 504))
            pause = max(pause, int(asked) if asked.isdecimal() else 0)
        else:
            address.doubt()
            error = errors.Unavailable(f"cannot reach {address.url}: {outcome}", code="unreachable")
            again = self.repeatable or isinstance(outcome, httpx.ConnectError)
        self.failures += 1
        if not again or self.failures > retries:
            raise error from None
        return min(pause, _LONGEST_PAUSE)
