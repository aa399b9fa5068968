"""The keys under which claims and versions are filed. Each part narrows the one before, so a prefix is a range.

knowledge  space/k/<predicate>/<subject>/<lane or value>
memory     space/m/<topic>/<kind>/<lane or text>   or, with no topic,   space/m/-/<its first claim>/1
entity     space/n/<entity>
"""

from functools import lru_cache

from kg import ids
from kg.names import fold_name

# The lane of a slot in which all values compete, and that of claims about every value of a `many` predicate.
ONE = "1"
EVERY = "*"
_PAGE_MARK = "#"


@lru_cache(maxsize=4096)
def of_predicate(space: str, predicate: str) -> str:
    return f"{space}/k/{ids.short_hash(predicate)}"


def of_topic(space: str, topic: str) -> str:
    return f"{space}/m/{ids.short_hash(fold_name(topic))}"


def of_entity(space: str, entity_id: str) -> str:
    return f"{space}/n/{entity_id}"


def group_of(key: str) -> str:
    """Its subject and predicate, or its topic and kind."""
    return "/".join(key.split("/")[:4])


def page_key(slot: str, cuts: list[int], page: int) -> str:
    return f"{slot}{_PAGE_MARK}{ids.sortable_time(cuts[page - 1])}" if page else slot


def slot_of_page(page: str) -> str:
    return page.partition(_PAGE_MARK)[0]


def under(prefix: str) -> dict[str, str]:
    """The bounds of all the keys below a prefix."""
    return {"after": f"{prefix}/", "before": f"{prefix}/{ids.LAST}"}


def all_uids(space: str) -> dict[str, str]:
    """The bounds of every uid in a space. An event's id is its caller's, and may sort after any character."""
    return {"after": f"{space}/", "before": f"{space}0"}


def of_change(space: str, seq: int) -> str:
    return f"{space}/{ids.ordinal(seq)}"


def of_idempotency_key(space: str, key: str) -> str:
    return f"{space}/{ids.short_hash(key)}"
