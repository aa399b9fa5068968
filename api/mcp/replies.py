"""Replies cut down to what an agent needs, since it pays for every token."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from kg.errors import Invalid, KgError

Json = dict[str, Any]
_LONGEST_TEXT = 4000


class Brief(TypedDict):
    id: str
    type: str
    text: str
    when: NotRequired[str]
    note: NotRequired[str]


class Dispute(TypedDict):
    id: str
    about: str
    claims: list[str]
    settle: str


class Written(TypedDict):
    ids: list[str]
    opened: list[Brief]
    closed: list[Brief]
    conflicts: list[Dispute]
    held: list[Brief]
    notices: list[str]


class Found(TypedDict):
    items: list[Brief]
    valid_at: str
    known_at: str
    next: NotRequired[str]
    notices: NotRequired[list[str]]


class Pack(TypedDict):
    text: str
    tokens: int


class Traced(TypedDict):
    nodes: list[Brief]
    edges: list[str]
    truncated: bool


class Briefing(TypedDict):
    session: str
    identity: str | None
    handoff: Brief | None
    pinned: list[Brief]
    issues: list[Brief]
    decisions: list[Brief]
    since: str | None
    opened: list[Brief]
    closed: list[Brief]
    more: dict[str, int]


_SETTLE = {
    "rival_memories": "Call resolve with keep `newer` if the newer replaces the older, `both`, or `older`.",
    "undeclared_predicate": "Call resolve with keep `newer` if a new value replaces the old, or else `both`.",
}


def _words(item: Json) -> str:
    if item["type"] == "claim" and item["predicate"]:
        return f"{item['subject']} {item['predicate']} {item['object'] or item['value']}"
    if item["type"] == "link":
        source, target = (f'"{item[end]["text"][:300]}" [{item[end]["id"]}]' for end in ("source", "target"))
        return f"{source} {item['name']} {target}"
    text = item.get("excerpt") or item.get("text") or item.get("name") or item.get("subject") or item.get("kind") or ""
    return f"{item['author']}: {text}" if item.get("author") else text


def brief(item: Json, *more: str | None, whole: bool = False) -> Brief:
    text = _words(item)
    kind = item.get("kind") if item["type"] == "memory" and item.get("kind") != "note" else None
    shown: Brief = {
        "id": item["id"],
        "type": kind or item["type"],
        "text": text if whole or len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…",
    }
    if when := item.get("period") or item.get("occurred_at"):
        shown["when"] = when
    notes: list[Any] = [
        item.get("status") not in ("current", "live") and item.get("status"),
        item.get("mode") != "observe" and item.get("mode"),
        item.get("recorded_to") and item["type"] != "claim" and "no longer believed",
        item.get("contested") and f"contested: {' '.join(item['conflicts'])}",
        item.get("trusted") is False and "untrusted source",
        item.get("topic") and f"topic: {item['topic']}",
        item.get("space") and f"in the space {item['space']}",
    ]
    if note := "; ".join(filter(None, [*notes, *more])):
        shown["note"] = note
    return shown


def refusal(error: KgError) -> str:
    """With the status and code that REST would give, since MCP has no place of its own for them."""
    others = error.faults[1:20] if isinstance(error, Invalid) else []
    lines = [f"{error.status} {error.code}: {error.detail}", *(f"{each.field}: {each.message}" for each in others)]
    return "\n".join(lines)


def written(reply: Json) -> Written:
    secrets = [f"A secret in {each['field']} was replaced before it was stored." for each in reply["redacted"]]
    return {
        "ids": reply["ids"],
        "opened": [brief(each) for each in reply["opened"]],
        "closed": [brief(each) for each in reply["closed"]],
        "conflicts": [
            {
                "id": each["id"],
                "about": " ".join(filter(None, [each["kind"], each["subject"], each["predicate"]])),
                "claims": each["claims"],
                "settle": _SETTLE.get(each["kind"], "Call resolve with keep `newer` or `older`."),
            }
            for each in reply["conflicts"]
        ],
        "held": [brief(each, each["held"]) for each in reply["held"]],
        "notices": reply["notices"] + secrets,
    }


def found(reply: Json) -> Found:
    shown: Found = {
        "items": [brief({"type": "link"} | each) for each in reply["items"]],
        "valid_at": reply["valid_at"],
        "known_at": reply["known_at"],
    }
    if reply.get("next"):
        shown["next"] = reply["next"]
    doubt = ["Nothing stored seems to answer this."] if reply.get("answerable") is False else []
    if notices := reply.get("notices", []) + doubt:
        shown["notices"] = notices
    return shown


def pack(reply: Json) -> Pack:
    return {"text": reply["text"], "tokens": reply["tokens"]}


def traced(reply: Json) -> Traced:
    changes = {change["seq"]: change for change in reply["changes"]}

    def node(item: Json) -> Brief:
        change = changes.get(item.get("change"))
        recorded = change and f"recorded {change['recorded_at'][:16]}Z by {change['actor'] or change['key']}"
        return brief(
            item,
            recorded,
            change and change["reason"],
            item.get("quote") and f'quote: "{item["quote"]}"',
            whole=item is reply["nodes"][0],
        )

    edges = [f"{edge['from']} {edge['type']} {edge['to']}" for edge in reply["edges"]]
    return {
        "nodes": list(map(node, reply["nodes"])),
        "edges": edges,
        "truncated": reply["truncated"] or bool(reply["next"]),
    }


def briefing(reply: Json) -> Briefing:
    def listed(name: str) -> list[Brief]:
        return [brief(each) for each in reply[name]]

    return {
        "session": reply["session"],
        "identity": reply["identity"] and reply["identity"]["text"],
        "handoff": reply["handoff"] and brief(reply["handoff"], whole=True),
        "pinned": listed("pinned"),
        "issues": listed("issues"),
        "decisions": listed("decisions"),
        "since": reply["since"],
        "opened": listed("opened"),
        "closed": [
            {"id": each["id"], "type": each["type"], "text": brief(each)["text"], "note": "no longer holds"}
            for each in reply["closed"]
        ],
        "more": reply["more"],
    }
