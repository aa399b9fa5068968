"""The ledger as of one change. It never changes but by an erasure, so it is read with no lock."""

from collections.abc import Iterator

from kg import chain, instants, slots
from kg.audit.integrity import CONTENT
from kg.engine import Call
from kg.errors import Clash
from kg.records import Head
from kg.schemas.audit import Download
from kg.schemas.fields import Request
from kg.stores.base import Row
from kg.transfer import ledger_file

SETTINGS = (
    "time_zone",
    "created_at",
    "presets",
    "served_days",
    "ingestion",
    "curation",
    "curated_to",
    "model_curated_to",
)
_VERSION = ("id", "fact_key", "valid_from", "valid_to", "recorded_from")
# For each kind of line, its label and its fields. Of what can be computed again, only enough to give it its id.
LINES = {
    "change": (
        "Change",
        (
            *chain.COVERED,
            "hash",
            "previous_hash",
            "reason",
            "salt",
            "actor",
            "actor_salt",
            "causes",
            "outcome",
            "touched",
            "idempotency",
            "request_digest",
            "run",
        ),
    ),
    **{
        label.lower(): (label, (*fields, "salt", "digest", *["key"] * (label == "Event")))
        for label, fields in CONTENT.items()
    },
    "knowledge": ("Knowledge", _VERSION),
    "memory": ("Memory", _VERSION),
    "conflict": ("Conflict", ("id", "recorded_from", "kind", "claims", "predicate", "judgement")),
    "use": ("Use", ("id", "used_at", "strength", "archived_in", "spared", "noted_at", "changed")),
    "receipt": ("Erasure", ("id", "key", "scope", "counts", "sources", "erased_at", "change", "digests", "birth")),
}
# In the store these start with the space's name, which the file leaves out. A change's or receipt's `key` does not.
PREFIXED = {
    ("Change", "idempotency"),
    ("Change", "run"),
    ("Event", "key"),
    ("Knowledge", "fact_key"),
    ("Memory", "fact_key"),
    ("Use", "changed"),
}
_PAGE = 1000


def _pages(call: Call, head: Head) -> Iterator[list[ledger_file.Line]]:
    last = instants.EARLIEST if head.recorded_at is None else head.recorded_at
    for kind, (label, fields) in LINES.items():

        def line(node: Row, label: str = label, fields: tuple[str, ...] = fields) -> Row:
            return {
                name: node[name].partition("/")[2] if (label, name) in PREFIXED else node[name]
                for name in fields
                if name in node
            }

        bounds = slots.all_uids(head.name)
        while nodes := [
            row["node"] for row in call.engine.store.read(f"audit/properties:{label}", limit=_PAGE, **bounds)
        ]:
            yield [
                (kind, line(node)) for node in nodes if node.get("recorded_from", node.get("recorded_at", last)) <= last
            ]
            bounds["after"] = nodes[-1]["uid"]
    now = call.engine.head(head.name)
    if (now.birth, now.rewritten_seq) != (head.birth, head.rewritten_seq):
        raise Clash("something was erased while the space was being exported; export it again", code="space_changed")


def chunks(call: Call, head: Head) -> Iterator[bytes]:
    space = {name: getattr(head, name) for name in ("name", "birth", "seq", "hash", "recorded_at", *SETTINGS)}
    return ledger_file.write(space, _pages(call, head))


def export_ledger(call: Call, request: Request) -> Download:
    """Give the whole ledger as JSON Lines, from one snapshot. It restores on either store."""
    return Download.of(f"{call.space}.jsonl", ledger_file.MEDIA_TYPE, chunks(call, call.engine.head(call.space)))
