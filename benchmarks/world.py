"""The invented facts that speed is measured on. A few towns, firms and people take most of the edges."""

import random
from collections.abc import Iterator

from benchmarks.doors import Door, Fields
from kg import instants

BLOCK, BATCH = 10_000, 1000
PEOPLE_A_BLOCK = 950
# The rest of each block: readings of one gauge, whose history grows with the space.
READINGS_A_BLOCK = BLOCK - 10 * PEOPLE_A_BLOCK
HUB, GAUGE = "Town 1", "Gauge"
_HOUR = 3_600_000_000


def people_among(claims: int) -> int:
    return claims // BLOCK * PEOPLE_A_BLOCK


def reading(hour: float) -> Fields:
    return {"subject": GAUGE, "predicate": "status", "value": hour, "valid_from": instants.iso(int(hour * _HOUR))}


def batches(blocks: range) -> Iterator[list[Fields]]:
    """Within a block of 10,000, claims come in no order of time, so that many close or split others."""
    for number in blocks:
        claims = _block(number)
        yield from (claims[first : first + BATCH] for first in range(0, BLOCK, BATCH))


def load(door: Door, blocks: range) -> None:
    for batch in batches(blocks):
        door("add_knowledge", {"claims": batch})


def _block(number: int) -> list[Fields]:
    chance = random.Random(number)
    people = range(number * PEOPLE_A_BLOCK, (number + 1) * PEOPLE_A_BLOCK)

    def popular(among: int) -> int:
        """The nth is chosen about 1/n as often as the first."""
        return int(among ** chance.random())

    claims = [reading(number * READINGS_A_BLOCK + each) for each in range(READINGS_A_BLOCK)]
    for person in people:
        said: list[tuple[str, Fields]] = [
            *(("lives_in", {"object": f"Town {popular(2000)}"}) for _ in range(3)),
            *(("works_at", {"object": f"Firm {popular(2000)}"}) for _ in range(2)),
            *(("knows", {"object": f"Person {popular(people.stop)}"}) for _ in range(3)),
            *(("salary", {"value": chance.randrange(30_000, 90_000)}) for _ in range(2)),
        ]
        for year, (predicate, target) in zip(chance.sample(range(2000, 2025), 10), said, strict=True):
            start = f"{year}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
            claims.append({"subject": f"Person {person}", "predicate": predicate, "valid_from": start, **target})
    chance.shuffle(claims)
    return claims
