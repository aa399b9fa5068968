"""The checks that need no space, so that a file which fails them never causes one to be made."""

from typing import Any

from pydantic import ValidationError

from kg import instants, modes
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
    modes.check_value(item)
    start, end = (each and each.instant for each in instants.period(item.valid_from, item.valid_to, zone))
    modes.check_bounds(item.mode, start, end, None if item.sources else recorded_at)
