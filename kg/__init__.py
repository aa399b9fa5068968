"""Erstwhile: bitemporal knowledge-graph memory for AI agents. A name loads what it needs when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kg.errors import Clash, Forbidden, Invalid, KgError, NotFound, TooLarge, TooMany, Unauthenticated, Unavailable

if TYPE_CHECKING:
    from kg.client.clients import AsyncClient, Client
    from kg.in_process import InProcess as open

__version__ = "0.1.0"
__all__ = [
    "AsyncClient",
    "Clash",
    "Client",
    "Forbidden",
    "Invalid",
    "KgError",
    "NotFound",
    "TooLarge",
    "TooMany",
    "Unauthenticated",
    "Unavailable",
    "open",
]
_LAZY = {"Client": "client.clients:Client", "AsyncClient": "client.clients:AsyncClient", "open": "in_process:InProcess"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'kg' has no attribute {name!r}")
    module, _, attribute = _LAZY[name].partition(":")
    return getattr(import_module(f"kg.{module}"), attribute)
