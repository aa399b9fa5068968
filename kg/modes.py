"""What each mode requires of a claim. It needs no space, so a file can be checked before there is one."""

from kg import instants
from kg.errors import Invalid
from kg.schemas.writes import NewKnowledge
from kg.time_rules import Mode


def check_value(item: NewKnowledge) -> None:
    if item.object is not None and item.value is not None:
        raise Invalid("value", "give `object` for an entity or `value` for a literal, but not both")
    if item.object is None and item.value is None and item.mode in ("observe", "correct"):
        raise Invalid("object", "give `object` for an entity, or `value` for a literal of any JSON type but null")


def check_bounds(mode: Mode, start: int | None, end: int | None, default_start: int | None) -> None:
    """`default_start` is where an observation with no `valid_from` starts, if that is known."""
    if mode == "end":
        if end is None:
            raise Invalid("valid_to", "is required in mode end: it is when the value stopped holding")
        if start is not None:
            raise Invalid(
                "valid_from", "has no meaning in mode end; leave it out, or use mode observe with both bounds"
            )
    elif start is None and mode != "observe":
        raise Invalid("valid_from", f"is required in mode {mode}")
    elif start is None and default_start is not None and end is not None and end <= default_start:
        raise Invalid(
            "valid_to",
            f"is not after {instants.iso(default_start)}, where a claim with no valid_from starts; "
            "give valid_from, or use mode end to say that it stopped then",
        )
