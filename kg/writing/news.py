"""News that is dated before what it contradicts began: is it the later word, or an old story?"""

from typing import NamedTuple

from kg.instants import DAY, Moment
from kg.prose.clauses import clauses
from kg.records import Claim
from kg.writing.sources import Source

# What is said to have happened this shortly before is also said to hold still.
_FRESH = 62 * DAY
_RECENT = 366 * DAY
_DAYS_BY_LABEL = {4: 365, 7: 30}


class Start(NamedTuple):
    instant: int
    stated: bool  # Somebody named its day, month or year.
    unknown: bool  # It is only the time of recording.

    @classmethod
    def of(cls, claim: Claim) -> "Start":
        return cls(claim.valid_from or 0, "from_label" in claim.details, claim.valid_from == claim.recorded_from)


def end_of(moment: Moment) -> int:
    """The end of the year, month or day that was named."""
    return moment.instant + _DAYS_BY_LABEL.get(len(moment.label or ""), 1) * DAY


def overtakes(source: Source, moment: Moment, start: Start) -> bool:
    """Whether what the source dates at `moment` puts an end to what started later, but before it was told."""
    age = source.time - end_of(moment)
    if start.stated:
        return age <= _FRESH and start.instant < end_of(moment)
    # People tell old stories in conversation, but a memory is written down because it matters now.
    return age <= _FRESH or (start.unknown and (source.memory is not None or age <= _RECENT))


def date_in(source: Source) -> tuple[Moment | None, bool]:
    """The one date that a memory gives for what it tells of, and whether that is yet to come."""
    dated = [each for each in clauses(source.text) if each.when]
    if len(dated) != 1:
        return None, False
    words, ahead = source.text[dated[0].when[0].start : dated[0].when[-1].end], dated[0].has("future")
    return source.moment(words, ahead), ahead
