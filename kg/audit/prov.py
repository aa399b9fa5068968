"""Lineage in W3C PROV-JSON: items are entities, changes are activities, and keys and actors are agents."""

from collections import defaultdict
from datetime import datetime
from typing import Any
from urllib.parse import quote

from kg.audit.traced import Traced, words

_DERIVATIONS = {"SUPPORTED_BY": "kg:Support", "DERIVED_FROM": "prov:PrimarySource", "SUPERSEDES": "prov:Revision"}
_TIMES = ("valid_from", "valid_to", "recorded_from", "recorded_to", "occurred_at")
_PLAIN = ("mode", "status", "cause", "source_class", "quote", "author")


def _name(kind: str, local: object) -> str:
    return f"{kind}:{quote(str(local), safe='')}"


def _qualified(name: str) -> dict[str, str]:
    return {"$": name, "type": "prov:QUALIFIED_NAME"}


def _time(moment: datetime) -> dict[str, str]:
    return {"$": moment.isoformat(), "type": "xsd:dateTime"}


def document(traced: Traced) -> dict[str, Any]:
    base = f"urn:erstwhile:{quote(traced.space, safe='')}"
    found: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    found["prefix"] = {
        "kg": "urn:erstwhile:terms:",
        **{kind: f"{base}:{kind}:" for kind in ("item", "change", "key", "actor")},
    }

    def relate(relation: str, **ends: Any) -> None:
        found[relation][f"_:{relation}{len(found[relation]) + 1}"] = {f"prov:{role}": end for role, end in ends.items()}

    for change in traced.changes.values():
        activity, key, time = _name("change", change.seq), _name("key", change.key), change.recorded_at.isoformat()
        attributes = {
            "prov:label": change.reason or change.operation,
            "kg:operation": change.operation,
            "kg:hash": change.hash,
        }
        found["activity"][activity] = {"prov:startTime": time, "prov:endTime": time, **attributes}
        for agent, label in ((key, change.key), (_name("actor", change.actor), change.actor)):
            if label:
                found["agent"][agent] = {"prov:label": label}
                relate("wasAssociatedWith", activity=activity, agent=agent)
    for node in traced.nodes.values():
        entity = _name("item", node.id)
        found["entity"][entity] = {
            "prov:type": _qualified(f"kg:{node.type.title()}"),
            "prov:label": words(node),
            **{f"kg:{name}": _time(bound) for name in _TIMES if (bound := getattr(node, name, None))},
            **{f"kg:{name}": value for name in _PLAIN if (value := getattr(node, name, None))},
        }
        for relation, field in (("wasGeneratedBy", "change"), ("wasInvalidatedBy", "retracted_in")):
            if change := traced.changes.get(getattr(node, field, None) or 0):  # type: ignore[assignment]
                relate(
                    relation, entity=entity, activity=_name("change", change.seq), time=change.recorded_at.isoformat()
                )
    for edge in traced.edges:
        near, far = _name("item", edge.source), _name("item", edge.to)
        if edge.type in _DERIVATIONS:
            relate("wasDerivedFrom", generatedEntity=near, usedEntity=far, type=_qualified(_DERIVATIONS[edge.type]))
        else:
            relate(
                "wasInfluencedBy",
                influencee=near,
                influencer=far,
                type=_qualified(f"kg:{edge.type.title().replace('_', '')}"),
            )
    return dict(found)
