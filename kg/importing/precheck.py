"""The checks that need no space, so that a file which fails them never causes one to be made."""

from typing import Any

from pydantic import ValidationError

from kg import instants
from kg.errors import Invalid
from kg.importing.claims_file import is_declaration
from kg.schemas.fields import invalid
from kg.schemas.writes import Declare, NewKnowledge


def fault_of(claim: dict[str, Any], recorded_at: int, zone: str) -> str | None:
    model = Declare if is_declaration(claim) else NewKnowledge
    try:
        if model is Declare:
            Declare.model_validate({"name": claim["predicate"], "cardinality": claim["cardinality"]})
        else:
            _check(NewKnowledge.model_validate(claim), recorded_at, zone)
    except (ValidationError, Invalid) as error:
        field, message = (error if isinstance(error, Invalid) else invalid(error, model)).faults[0]
        return f"{field}: {message}"
    return None


def _check(item: NewKnowledge, recorded_at: int, zone: str) -> None:
    values = (item.object is not None) + (item.value is not None)
    if values == 2 or (not values and item.mode in ("observe", "correct")):
        raise Invalid("object", "give either `object` for an entity or `value` for a literal")
    start, end = instants.period(item.valid_from, item.valid_to, zone)
    if item.mode == "end":
        if start or not end:
            raise Invalid("valid_to", "mode end takes valid_to, and no valid_from")
    elif not start and item.mode != "observe":
        raise Invalid("valid_from", f"is required in mode {item.mode}")
    elif not start and end and not item.sources and end.instant <= recorded_at:
        raise Invalid("valid_to", "is past, and there is no valid_from; give one, or use mode end")
