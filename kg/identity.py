"""Who a space's agent is: one memory of the kind `identity`, with a history like any other."""

from kg.engine import Call
from kg.reading.snapshot import Snapshot
from kg.reading.versions import memories_in
from kg.schemas.agents import Identity, PutIdentity
from kg.schemas.reads import FindMemories, Read
from kg.schemas.replies import Memory, WriteReply
from kg.schemas.writes import NewMemory
from kg.writing.commit import commit
from kg.writing.statements import memories_taker

_NAME = "identity"
_STYLE = "\n\nCommunication style: "


def put_identity(call: Call, request: PutIdentity) -> WriteReply:
    """Set the persona and communication style that packs and sessions start with. The one before is closed."""
    text = _STYLE.join(filter(None, [request.persona, request.communication_style]))
    memory = NewMemory(text=text, kind=_NAME, topic=_NAME, valid_from=request.valid_from)
    return commit(call, "put_identity", request, memories_taker([memory], interpret=False))


def standing(snapshot: Snapshot) -> list[Memory]:
    return memories_in(snapshot, FindMemories(topic=_NAME, kind=_NAME)).items


def get_identity(call: Call, request: Read) -> Identity:
    """Get the persona and communication style that held at `valid_at`."""
    snapshot = Snapshot(call, request)
    memory = next(iter(standing(snapshot)), None)
    persona, _, style = memory.text.partition(_STYLE) if memory else ("", "", "")
    return Identity(persona=persona or None, communication_style=style or None, memory=memory, **snapshot.times())
