"""What is found when two pieces of prose are compared."""

from enum import IntEnum
from typing import NamedTuple


class Verdict(IntEnum):
    RELATED = 1  # The later tells of a change to something that the earlier speaks of.
    LIKELY = 2
    CERTAIN = 3
    RESTATES = 4


class Finding(NamedTuple):
    verdict: Verdict
    why: str


def finding(why: str, certain: object) -> Finding:
    return Finding(Verdict.CERTAIN if certain else Verdict.LIKELY, why)
