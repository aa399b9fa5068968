"""Spaces: one for each agent, user or project. Nothing is shared between them."""

import secrets

import orjson

from kg import chain, ids, instants
from kg.engine import Call, head_in
from kg.reading.snapshot import read_cursor, write_cursor
from kg.records import Head, to_json
from kg.schemas.admin import Space, SpaceSettings
from kg.schemas.curation import curation_of
from kg.schemas.fields import Request
from kg.schemas.ingestion import ingestion_of
from kg.schemas.reads import Paged
from kg.schemas.replies import Listing
from kg.schemas.writes import given

SpaceListing = Listing[Space]


def _space(call: Call, head: Head) -> Space:
    return Space(
        name=head.name,
        time_zone=head.time_zone,
        presets=orjson.loads(head.presets),
        served_days=head.served_days,
        ingestion=ingestion_of(head.ingestion),
        curation=curation_of(head.curation),
        tokens_spent_today=head.spent_on(call.engine.clock()),
        created_at=instants.to_datetime(head.created_at),
        seq=head.seq,
        recorded_at=instants.to_optional_datetime(head.recorded_at),
        hash=head.hash,
    )


def put_space(call: Call, request: SpaceSettings) -> Space:
    """Create a space, or change its settings. Changing those of one that exists needs the role admin."""
    settings = given(request, "time_zone", "served_days")
    if request.presets is not None:
        settings["presets"] = to_json(request.model_dump()["presets"])
    new = {
        "birth": secrets.token_hex(8),
        "time_zone": "UTC",
        "created_at": call.engine.clock(),
        "seq": 0,
        "hash": chain.GENESIS,
        "declared_seq": 0,
        "named_seq": 0,
    }
    stored = [head_in([row], call.space) for row in call.engine.store.read("reads/space", space=call.space)]
    for name, group in given(request, "ingestion", "curation").items():
        earlier = orjson.loads(getattr(stored[0], name)) if stored else {}
        settings[name] = to_json(earlier | group.model_dump(exclude_unset=True))
    if any(getattr(head, name) != value for head in stored for name, value in settings.items()):
        call.caller.require("admin")
    rows = call.engine.store.write(lambda run: run("admin/put_space", space=call.space, new=new, settings=settings))
    return _space(call, Head.from_row(rows[0]["node"]))


def get_space(call: Call, request: Request) -> Space:
    """Get a space's settings, and the number and hash of its last change."""
    return _space(call, call.engine.head(call.space))


def list_spaces(call: Call, request: Paged) -> SpaceListing:
    """List the spaces that this key is for, as they are now. `known_at` leaves out those that were created later."""
    for field in ("valid_at", "known_at"):
        known_at = (
            instants.LATEST if (text := getattr(request, field)) is None else instants.parse(text, "UTC", field).instant
        )
    after, _, known_at = read_cursor(request.cursor) if request.cursor else ("", 0, known_at)
    rows = call.engine.store.read(
        "reads/spaces",
        after=after,
        before=ids.LAST,
        names=call.caller.spaces,
        known_at=known_at,
        limit=request.limit + 1,
    )
    items = [_space(call, Head.from_row(row["node"])) for row in rows[: request.limit]]
    return SpaceListing(
        items=items, next=write_cursor(items[-1].name, 0, known_at) if len(rows) > request.limit else None
    )
