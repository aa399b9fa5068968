"""What a version takes from the claims behind it, besides its value and period."""

from kg.reading.present import DEFAULT_CONFIDENCE
from kg.records import Claim
from kg.stores.base import Row


def marks_from(support: list[Claim], closers: list[Claim], start: int, end: int) -> Row:
    """Tags and metadata add up, the highest confidence and importance count, and the latest text and kind."""
    marks: Row = {}
    confidence = 0.0
    for claim in support:
        attributes = claim.attributes
        if claim.valid_from == start and "from_label" in attributes:
            marks.setdefault("from_label", attributes["from_label"])
        if claim.text and claim.about == "knowledge":
            marks["text"] = claim.text
        if "text" in claim.amended:
            marks["text"] = claim.amended["text"]
        if "kind" in attributes:
            marks["kind"] = attributes["kind"]
        if attributes.get("tags"):
            marks["tags"] = list(dict.fromkeys([*marks.get("tags", ()), *attributes["tags"]]))
        if attributes.get("metadata"):
            marks["metadata"] = marks.get("metadata", {}) | attributes["metadata"]
        if attributes.get("pinned"):
            marks["pinned"] = True
        if "importance" in attributes:
            marks["importance"] = max(marks.get("importance", 0.0), attributes["importance"])
        confidence = max(confidence, attributes.get("confidence", DEFAULT_CONFIDENCE))
        for origin, conflict_id in claim.forks.items():
            if conflict_id and origin != claim.id:
                marks.setdefault("conflicts", {})[origin] = conflict_id
        for judgement, conflict_id in claim.doubts.items():
            if conflict_id:
                marks.setdefault("conflicts", {})[judgement] = conflict_id
    if support and all(claim.details.get("untrusted") and "held" not in claim.details for claim in support):
        marks["untrusted"] = True
    if confidence != DEFAULT_CONFIDENCE:
        marks["confidence"] = confidence
    for claim in closers:
        side = "to_label" if claim.valid_to == end else "from_label" if claim.valid_from == end else ""
        if side in claim.details:
            marks.setdefault("to_label", claim.details[side])
    return marks
