"""What binds the ledger's nodes together, so that a replay of one needs the other.

A set of nodes that no tie leaves is a part. Replayed alone, it gives just what it does in a replay of the whole space.
"""

from collections import defaultdict
from collections.abc import Iterable

import orjson

from kg import ids
from kg.predicates import Meaning, built_in
from kg.stores.base import Row
from kg.writing.doubts import MAY_CONFLICT

ABOUT_ENTITIES = ("entity", "merge")
# Details that name an earlier claim whose versions this one's replace.
SUCCESSION = ("supersedes", "replaces")
# Details that name an earlier claim or event which says the same.
REPETITION = ("restates", "copy_of")


def details_of(node: Row) -> Row:
    details: Row = orjson.loads(node.get("details", "{}"))
    return details


def references(node: Row) -> list[str]:
    """The ids of the ledger nodes that a claim or event cannot stand without."""
    details = details_of(node)
    linked = [each for name in ("sources", "premises", "mentions") for each in details.get(name, ())]
    return [*linked, *originals(details), *filter(None, [node.get("target"), *ends(node)])]


def originals(details: Row) -> list[str]:
    return [details[name] for name in REPETITION if name in details]


def ends(node: Row) -> list[str]:
    return [node[name] for name in ("subject", "object") if name in node]


def tied_ids(claim: Row) -> list[str]:
    """The nodes that a claim bears on, or that bear on it, other than by sharing a slot. A mere source is not one."""
    details = details_of(claim)
    tied = [each for name in ("premises", *SUCCESSION) for each in details.get(name, ())]
    if claim["about"] == "link" or details.get("cause") == "supersedes" or details.get("verdict") == MAY_CONFLICT:
        tied += details.get("sources", ())[:1]
    if claim["about"] in ABOUT_ENTITIES:
        tied += ends(claim)
    return [*tied, *filter(None, [claim.get("target"), details.get("restates")])]


def topic_of(claim: Row) -> str | None:
    """All the memories of a topic are tied, since an amendment can move one to the slot of another kind."""
    return details_of(claim).get("topic") if claim["about"] == "memory" else None


def change_of(node: Row) -> int:
    return int(node["change"]) if "change" in node else ids.change_of(node["id"])


class Meanings:
    """All that each predicate of a space has ever meant."""

    def __init__(self, declarations: Iterable[Row]) -> None:
        self.declarations: dict[str, list[Row]] = {}
        self._ever: dict[str, list[Meaning]] = {}
        self._filed_under: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for node in declarations:
            self.declarations.setdefault(node["name"], []).append(node)
            self._ever.setdefault(node["name"], []).append(meaning := Meaning.from_row(node))
            if meaning.stands_for:
                self._filed_under[meaning.stands_for, "object" if meaning.inverse else "subject"].add(meaning.name)

    def _of(self, name: str) -> list[Meaning]:
        return self._ever.get(name) or [built_in(name)]

    def groups(self, claim: Row) -> set[tuple[str, str]]:
        """Each predicate and subject that a claim may ever have counted under, merges aside."""
        if "predicate" not in claim:
            return set()
        return {
            (meaning.stands_for, claim["object" if meaning.inverse else "subject"])
            if meaning.stands_for and (not meaning.inverse or "object" in claim)
            else (meaning.name, claim["subject"])
            for meaning in self._of(claim["predicate"])
        }

    def spellings(self, name: str, end: str) -> set[str]:
        """The predicates of the claims that may count under this one, with its subject at that end."""
        return self._filed_under.get((name, end), set()) | ({name} if end == "subject" else set())

    def was_undeclared(self, name: str) -> bool:
        """If so, its contested versions share one conflict, whatever their subjects."""
        return any(meaning.source == "undeclared" for meaning in self._of(name))

    def needed_by(self, claims: Iterable[Row]) -> list[Row]:
        names = {claim["predicate"] for claim in claims if "predicate" in claim}
        names |= {meaning.stands_for for name in names for meaning in self._of(name) if meaning.stands_for}
        return [node for name in names for node in self.declarations.get(name, ())]
