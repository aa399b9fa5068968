"""Every error that a caller can meet. `code` is stable; `status` is its HTTP category."""

from typing import Any, NamedTuple


class KgError(Exception):
    status = 500
    code = "internal_error"
    # The server's own words, if it came over HTTP.
    problem: dict[str, Any] | None = None

    def __init__(self, detail: str, *, code: str | None = None, **extra: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.extra = extra

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can cross to another process, whatever its class's arguments."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class Fault(NamedTuple):
    field: str
    message: str


class Invalid(KgError):
    """The request cannot be accepted as it is. Nothing of it was stored."""

    status = 422
    code = "invalid_request"

    def __init__(self, field: str, message: str, *others: Fault, code: str | None = None, **extra: Any) -> None:
        self.faults = [Fault(field, message), *others]
        more = f" (and {len(others)} more)" if others else ""
        super().__init__(f"{field}: {message}{more}" if field else message + more, code=code, **extra)


class Unauthenticated(KgError):
    status = 401
    code = "unauthenticated"


class Forbidden(KgError):
    status = 403
    code = "forbidden"


class NotFound(KgError):
    status = 404
    code = "not_found"


class Clash(KgError):
    """The request is well formed, but not in the state that the space is in."""

    status = 409
    code = "clash"


class TooLarge(KgError):
    status = 413
    code = "too_large"


class TooMany(KgError):
    status = 429
    code = "rate_limited"


class Unavailable(KgError):
    """The store cannot be used now. A retry may help."""

    status = 503
    code = "store_unavailable"


class NewerFormat(KgError):
    code = "newer_format"
