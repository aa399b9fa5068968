"""The time rules, evaluated literally at one instant after another. It shares no code with `kg`.

A slot is a list of claims in recorded order. Instants are small integers.
"""

from dataclasses import dataclass
from itertools import groupby
from math import inf


@dataclass(frozen=True)
class Said:
    id: object
    mode: str
    # None where an `end` or `void` names no value.
    value: object
    start: int | None
    end: int | None


def contains(claim, t):
    return claim.start <= t and (claim.end is None or t < claim.end)


def applies_to(claim, value):
    return claim.value is None or claim.value == value


def set_aside_by(slot, claim, t):
    """Rule 1."""
    later = slot[slot.index(claim) + 1 :]
    return [
        each
        for each in later
        if each.mode in ("correct", "void")
        and contains(each, t)
        and (each.mode == "correct" or applies_to(each, claim.value))
    ]


def observations(slot, t):
    return [claim for claim in slot if claim.mode == "observe" or (claim.mode == "correct" and contains(claim, t))]


def rank(slot, claim):
    return claim.start, claim.mode == "correct", slot.index(claim)


def stops(slot, observation, t):
    """Rule 2: each time at which it would stop, with the claim that says so."""
    if observation.end is not None:
        yield observation.end, observation
    for other in slot:
        if other.mode == "end" and other.end > observation.start and applies_to(other, observation.value):
            yield other.end, other
    if observation.end is None:
        for other in observations(slot, t):
            if other.value != observation.value and rank(slot, other) > rank(slot, observation):
                yield other.start, other
            if other.value == observation.value and other.end is not None and other.end > observation.start:
                yield other.end, other


def stop_counts(slot, observation, when, cause, t):
    return all(
        when < each.start or (each.mode == "void" and not applies_to(each, observation.value))
        for each in set_aside_by(slot, cause, t)
    )


def covering(slot, t):
    def stop(claim):
        return min((when for when, by in stops(slot, claim, t) if stop_counts(slot, claim, when, by, t)), default=inf)

    return [each for each in observations(slot, t) if not set_aside_by(slot, each, t) and each.start <= t < stop(each)]


def winner(slot, t):
    """Rule 3."""
    return max(covering(slot, t), key=lambda claim: rank(slot, claim), default=None)


def value_at(slot, t):
    return (won := winner(slot, t)) and won.value


@dataclass(frozen=True)
class Stretch:
    value: object
    start: int
    end: int | None
    support: frozenset


def instants(slot):
    """Every instant from the first that a claim names to the last. Nothing changes after that."""
    named = [t for claim in slot for t in (claim.start, claim.end) if t is not None]
    return range(min(named), max(named) + 1) if named else range(0)


def stretches(slot):
    found, every = [], instants(slot)
    for value, run in groupby(every, lambda t: value_at(slot, t)):
        run = list(run)
        if value is not None:
            support = frozenset(claim.id for t in run for claim in covering(slot, t) if claim.value == value)
            found.append(Stretch(value, run[0], None if run[-1] == every[-1] else run[-1] + 1, support))
    return found


def acts_on(claim, value):
    """When a claim says that this value stops, if it does."""
    if not applies_to(claim, value):
        return claim.start if claim.mode in ("observe", "correct") else None
    return claim.start if claim.mode == "void" else claim.end


def closers(slot, stretch):
    """The claims that act at a stretch's end; or else those held off until then; or else what resumes, and why."""
    end = stretch.end
    if end is None:
        return frozenset()
    acting = [(claim, when) for claim in slot if (when := acts_on(claim, stretch.value)) is not None and when <= end]
    on_time = [claim for claim in slot if claim.id in stretch.support and claim.end == end]
    held_off = []
    for claim, when in acting:
        if [t for t in range(when, end + 1) if stop_counts(slot, stretch, when, claim, t)] == [end]:
            (on_time if when == end else held_off).append(claim)
    if not on_time and not held_off:
        resuming = winner(slot, end)
        held_off = [resuming, *(each for each in set_aside_by(slot, resuming, end - 1) if each.end == end)]
    return frozenset(claim.id for claim in on_time or held_off)


def conflicts(slot):
    """Each as its kind and the ids of its claims."""
    rivals = {}
    for t in instants(slot):
        won = winner(slot, t)
        for other in observations(slot, t) if won else ():
            clashes = other.start == won.start or (other.end is not None and contains(other, won.start))
            if other.value != won.value and clashes and contains(other, t) and not set_aside_by(slot, other, t):
                rivals.setdefault(won.start, set()).update({won.id, other.id})
    found = {("rival_values", frozenset(ids)) for ids in rivals.values()}
    for stretch in stretches(slot):
        at = stretch.start
        starts = {claim.id for claim in slot if claim.id in stretch.support and claim.start == at}
        ends = {
            claim.id
            for claim in slot
            if (claim.mode, claim.value, claim.end) == ("end", stretch.value, at) and not set_aside_by(slot, claim, at)
        }
        if starts and ends:
            found.add(("end_at_start", frozenset(starts | ends)))
    return found
