"""The field types that requests share, and their limits."""

import json
import math
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from kg.errors import Fault, Invalid
from kg.instants import ACCEPTED_FORMS
from kg.names import fold_predicate

MOST_ITEMS = 1000
MOST_TEXT = 1_000_000
MOST_JSON = 64_000
MOST_JSON_DEPTH = 32
_LARGEST_INTEGER = 2**63 - 1
_CONTROL = re.compile(r"[\x00-\x1f\x7f\u200b\ufeff]")


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


def _time_as_text(value: Any) -> Any:
    if type(value) is int and 0 < value <= 9999:
        return f"{value:04}"
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if not isinstance(value, str):
        raise ValueError(f"is not a time; use {ACCEPTED_FORMS}")
    return value


def _not_blank(text: str) -> str:
    if text.isspace():
        raise ValueError("is blank")
    return text


def _one_line(name: str) -> str:
    """Line breaks, tabs, no-break spaces and control characters come with pasted and exported text."""
    if tidy := " ".join((name if name.isprintable() else _CONTROL.sub(" ", name)).split()):
        return tidy
    raise ValueError("is blank")


def _predicate(text: str) -> str:
    if folded := fold_predicate(text):
        return folded
    raise ValueError("has no letters or digits; use a name such as lives_in")


def _check_json(value: Any, depth: int) -> None:
    if depth > MOST_JSON_DEPTH:
        raise ValueError(f"is nested more than {MOST_JSON_DEPTH} deep")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("holds a number that JSON cannot; use a finite one")
    if isinstance(value, int) and abs(value) > _LARGEST_INTEGER:
        raise ValueError("holds an integer of more than 63 bits; send it as text")
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _check_json(each, depth + 1)


def _bounded_json(value: Any) -> Any:
    try:
        size = len(json.dumps(value, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        raise ValueError("is not JSON") from None
    if size > MOST_JSON:
        raise ValueError(f"is over {MOST_JSON:,} bytes as JSON")
    _check_json(value, 1)
    return value


Time = Annotated[
    str,
    BeforeValidator(_time_as_text),
    Field(description=f"Give {ACCEPTED_FORMS}. Without an offset it is in the space's time zone."),
]
Name = Annotated[str, StringConstraints(max_length=500), AfterValidator(_one_line)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Id = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Predicate = Annotated[str, StringConstraints(max_length=200), AfterValidator(_predicate)]
Text = Annotated[str, StringConstraints(min_length=1, max_length=MOST_TEXT), AfterValidator(_not_blank)]
Reason = Annotated[str, StringConstraints(max_length=10_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Tags = Annotated[list[Label], Field(max_length=100)]
Json = Annotated[Any, AfterValidator(_bounded_json)]
Metadata = Annotated[dict[str, Any], AfterValidator(_bounded_json)]
Role = Literal["reader", "writer", "reviewer", "admin"]
SpaceName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:@-]{0,127}$")]


def invalid(error: ValidationError, model: type[BaseModel]) -> Invalid:
    """Pydantic's findings in our form. The input is left out, since it may be large or secret."""
    faults = []
    for found in error.errors(include_url=False, include_input=False, include_context=False)[: 10 * MOST_ITEMS]:
        message = found["msg"].removeprefix("Value error, ")
        if found["type"] == "extra_forbidden":
            message = f"is not known here; use {', '.join(_fields_at(model, found['loc'][:-1])) or 'none'}"
        path = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in found["loc"] if part not in UNION_TAGS
        )
        faults.append(Fault(path.removeprefix("."), message))
    return Invalid(*faults[0], *faults[1:])


# The names of a union's branches, which pydantic puts in an error's path.
UNION_TAGS = ("<text>", "<object>")


def _fields_at(model: type[BaseModel], path: tuple[int | str, ...]) -> list[str]:
    for part in path:
        if isinstance(part, str) and part in model.model_fields:
            model = _model_in(model.model_fields[part].annotation) or model
    return list(model.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, getattr(annotation, "__args__", ()))), None)
