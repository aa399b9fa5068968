import pytest

from kg import instants, keys
from kg.engine import ADMIN, Call, Engine
from kg.errors import Forbidden, Invalid, NotFound, Unauthenticated
from kg.operations import OPERATIONS
from tests.support import new_name

SECOND = 1_000_000


@pytest.fixture
def clock():
    return [instants.now()]


@pytest.fixture
def timed(engine, clock):
    return Engine(engine.store, clock=lambda: clock[0])


def do(engine, operation, caller=ADMIN, **fields):
    return OPERATIONS[operation](Call(engine, caller), fields)


def test_only_a_hash_of_the_secret_is_kept(engine):
    key = do(engine, "create_key", role="reader", all_spaces=True)
    stored = engine.store.read("admin/key", id=key.id)
    assert stored and key.secret.partition(".")[2] not in str(stored)
    assert keys.authenticate(engine, key.secret).role == "reader"


def test_a_key_is_never_for_every_space_by_omission(engine):
    with pytest.raises(Invalid, match="all_spaces"):
        do(engine, "create_key", role="writer")


def test_a_key_stops_when_it_expires(timed, clock):
    key = do(timed, "create_key", role="writer", spaces=["a"], expires_at=instants.iso(clock[0] + SECOND))
    assert keys.authenticate(timed, key.secret).spaces == ("a",)
    clock[0] += SECOND
    with pytest.raises(Unauthenticated, match="expired"):
        keys.authenticate(timed, key.secret)


def test_a_rotated_secret_lasts_only_for_its_grace(timed, clock):
    first = do(timed, "create_key", role="writer", spaces=["a"])
    second = do(timed, "rotate_key", id=first.id, grace_seconds=60)
    assert keys.authenticate(timed, first.secret) == keys.authenticate(timed, second.secret)
    clock[0] += 60 * SECOND
    with pytest.raises(Unauthenticated):
        keys.authenticate(timed, first.secret)
    third = do(timed, "rotate_key", id=first.id)
    with pytest.raises(Unauthenticated):
        keys.authenticate(timed, second.secret)
    do(timed, "revoke_key", id=first.id)
    with pytest.raises(Unauthenticated, match="revoked"):
        keys.authenticate(timed, third.secret)


def test_an_admin_of_one_space_cannot_reach_further_through_keys(engine):
    ours = new_name()
    own = do(engine, "create_key", role="admin", spaces=[ours])
    wider = [
        do(engine, "create_key", role="admin", **scope) for scope in ({"all_spaces": True}, {"spaces": [ours, "b"]})
    ]
    caller = keys.authenticate(engine, own.secret)
    for scope in ({"all_spaces": True}, {"spaces": [ours, "b"]}):
        with pytest.raises(Forbidden):
            do(engine, "create_key", caller, role="reader", **scope)
    for key in wider:
        for operation in ("rotate_key", "revoke_key"):
            with pytest.raises(NotFound):
                do(engine, operation, caller, id=key.id)
    assert [key.id for key in do(engine, "list_keys", caller).items] == [own.id]
