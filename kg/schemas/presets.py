"""A preset: how a context pack shares its tokens among its layers, and how recall weighs its signals."""

from typing import Annotated

from pydantic import Field

from kg.schemas.fields import Request

Amount = Annotated[float, Field(ge=0, le=100)]


class Weights(Request):
    keywords: Amount = 1.0
    vectors: Amount = 0.7
    tokens: Amount = 2.0
    """These three make the match itself, in proportion. The best match scores about 1, and the rest is added to it."""
    graph: Amount = 1.0
    context: Amount = 1.0
    """The matches of the neighbouring turns."""
    session: Amount = 0.2
    coverage: Amount = 0.4
    """How well the session's words match, and how well its turns together cover the query's tokens."""
    speaker: Amount = 0.15
    date: Amount = 0.7
    importance: Amount = 0.2
    confidence: Amount = 0.2
    recency: Amount = 0.03
    attention: Amount = 0.1
    """What an item loses as it fades. An archived one loses twice that."""


class Shares(Request):
    """In proportion. What a layer does not use goes to the others; one with no share is left out."""

    identity: Amount = 10
    pinned: Amount = 15
    handoff: Amount = 10
    knowledge: Amount = 25
    memories: Amount = 20
    events: Amount = 20


class Preset(Request):
    shares: Shares = Shares()
    weights: Weights = Weights()


BUILT_IN = {
    "default": Preset(),
    "chat": Preset(shares=Shares(handoff=5, knowledge=20, events=35), weights=Weights(recency=0.15)),
    "coding": Preset(
        shares=Shares(identity=5, pinned=20, handoff=20, knowledge=15, memories=35, events=5),
        weights=Weights(keywords=2, importance=0.4),
    ),
    "facts_only": Preset(shares=Shares(identity=0, pinned=0, handoff=0, memories=0, events=0)),
}
