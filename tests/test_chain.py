"""The hash chain, recomputed from the stored nodes alone."""

from kg import chain
from tests.support import claim

_OUTSIDE_THE_HASH = {
    "space",
    "uid",
    "salt",
    "digest",
    "key",
    "recorded_to",
    "retracted_in",
    "turns",
    "status",
    "page",
    "amended",
    "forks",
}
_ENTITY_CONTENT = {"id", "first_name", "named_by", "recorded_from"}


def nodes(space, label):
    query = f"MATCH (n:{label}) WHERE n.uid > $after AND n.uid < $before RETURN properties(n) AS node"
    rows = space.engine.store.read_text(query, {"after": f"{space.name}/", "before": f"{space.name}0"})
    return [row["node"] for row in rows]


def test_the_chain_covers_all_content_through_salted_digests(space):
    space.add_events(events=[{"id": "e", "text": "Mira moved."}], actor="scribe", reason="chat")
    twice = space.say(*[claim("Mira", "lives_in", "Oslo", "2020", sources=["e"], tags=["home"])] * 2)
    space.amend(ids=twice["ids"], pinned=True)
    space.add_entities(entities=[{"name": "M.", "kind": "person"}])
    space.merge(entity="M.", into="Mira")
    space.retract(ids=["e"], reason="a joke")

    ledger = []
    for label in ("Claim", "Event", "Entity", "Predicate"):
        for node in nodes(space, label):
            hashed = _ENTITY_CONTENT if label == "Entity" else node.keys() - _OUTSIDE_THE_HASH
            content = {name: node[name] for name in hashed}
            assert chain.digest(node["salt"], content) == node["digest"]
            assert space.name not in str(content)
            ledger.append(node)
    assert len({node["salt"] for node in ledger}) == len(ledger) == 11

    previous = chain.GENESIS
    for change in sorted(nodes(space, "Change"), key=lambda change: change["seq"]):
        recorded = [(node["id"], node["digest"]) for node in ledger if node["recorded_from"] == change["recorded_at"]]
        retracted = [(node["id"], "retracted") for node in ledger if node.get("retracted_in") == change["seq"]]
        assert change["previous_hash"] == previous
        assert change["reason_digest"] == chain.digest(change["salt"], change.get("reason"))
        # What erasure removes, or a restore under another name alters, is not needed.
        kept = {name: value for name, value in change.items() if name not in ("reason", "salt", "space", "uid")}
        previous = chain.change_hash(kept, recorded, retracted)
        assert previous == change["hash"] != chain.change_hash(kept | {"actor": "forger"}, recorded, retracted)
    assert previous == space.get_space()["hash"] != chain.GENESIS
