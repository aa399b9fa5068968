"""The pure time rules and their paging, held to the oracle."""

from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg import pages
from kg.time_rules import FOREVER, Statement, timeline
from tests import oracle
from tests.generators import EVERY_MODE, MOSTLY_OBSERVATIONS, or_no_value, seeded, timings
from tests.oracle import Said

VALUES = st.sampled_from("abc")


@st.composite
def slots(draw, last=7, longest=5, most=9, modes=EVERY_MODE):
    slot = []
    for position in range(draw(st.integers(1, most))):
        timing = draw(timings(st.integers(0, last), longest, modes))
        slot.append(Said(position, value=draw(or_no_value(VALUES, timing["mode"])), **timing))
    return slot


def written(*lines):
    """A slot from lines such as "observe a 1 3", "end - 4" and "void a 2"."""
    slot = []
    for position, line in enumerate(lines):
        mode, value, first, *last = line.split()
        bounds = (None, int(first)) if mode == "end" else (int(first), int(last[0]) if last else None)
        slot.append(Said(position, mode, None if value == "-" else value, *bounds))
    return slot


def statements(slot):
    ends = [FOREVER if claim.end is None else claim.end for claim in slot]
    return [
        Statement(claim.mode, claim.value, end if claim.mode == "end" else claim.start, end)
        for claim, end in zip(slot, ends, strict=True)
    ]


def stretches(slot):
    """What the engine makes of a slot, in the oracle's terms, each with its closers."""
    return {
        oracle.Stretch(each.value, each.start, None if each.end == FOREVER else each.end, ids(slot, each.support)): ids(
            slot, each.closers
        )
        for each in timeline(statements(slot)).stretches
    }


def conflicts(slot):
    return {(each.kind, ids(slot, each.statements)) for each in timeline(statements(slot)).disputes}


def ids(slot, positions):
    return frozenset(slot[position].id for position in positions)


def picture(slot, length=14):
    """One letter for each instant from 0."""
    found = stretches(slot)
    return "".join(next((each.value for each in found if oracle.contains(each, t)), "-") for t in range(length))


@seeded(1000)
@given(slots())
def test_stretches_with_their_support_and_closers_and_conflicts_are_the_oracles(slot):
    assert list(stretches(slot)) == oracle.stretches(slot)
    assert stretches(slot) == {each: oracle.closers(slot, each) for each in oracle.stretches(slot)}
    assert conflicts(slot) == oracle.conflicts(slot)


@seeded(200)
@given(slots(modes=("observe", "observe", "end")))
def test_a_conflict_opens_wherever_values_share_a_start_or_one_starts_in_the_others_stated_period(slot):
    clashes = {
        one.start
        for one, other in permutations(oracle.observations(slot, 0), 2)
        if one.value != other.value
        and (one.start == other.start or (other.end is not None and oracle.contains(other, one.start)))
    }
    assert {each.at for each in timeline(statements(slot)).disputes if each.kind == "rival_values"} == clashes


@seeded(200)
@given(slots(modes=("observe", "observe", "end")), st.data())
def test_observations_and_ends_with_distinct_starts_give_one_timeline_in_any_order(slot, data):
    slot = list({claim.start if claim.mode == "observe" else -1 - claim.id: claim for claim in slot}.values())
    assert stretches(data.draw(st.permutations(slot))) == stretches(slot)


@seeded(300)
@given(slots(modes=("observe", "observe", "end", "correct", "void", "void")))
def test_a_correction_or_void_changes_nothing_outside_its_period(slot):
    for override in (claim for claim in slot if claim.mode in ("correct", "void")):
        with_it, without_it = picture(slot), picture([claim for claim in slot if claim is not override])
        assert all(with_it[t] == without_it[t] for t in range(len(with_it)) if not oracle.contains(override, t))


@seeded(200)
@given(slots(modes=("observe",), longest=1), st.integers(0, 8), st.none() | VALUES)
def test_without_the_end_that_alone_closed_it_a_value_goes_on(slot, instant, value):
    for stretch, closers in stretches([*slot, Said("the end", "end", value, None, instant)]).items():
        if closers == {"the end"}:
            assert picture(slot)[instant] == stretch.value


@seeded(200)
@given(slots(modes=("observe", "end")), st.data())
def test_repeating_a_claim_adds_support_and_no_version(slot, data):
    position = data.draw(st.integers(0, len(slot) - 1))
    repeated = [*slot[: position + 1], replace(slot[position], id="again"), *slot[position + 1 :]]
    assert list(stretches(repeated)) == [
        replace(each, support=each.support | {"again"}) if position in each.support else each
        for each in stretches(slot)
    ]


@seeded(600)
@given(slots(last=24, longest=3, most=16, modes=MOSTLY_OBSERVATIONS) | slots(last=12, longest=2), st.integers(1, 3))
def test_a_slot_recomputed_page_by_page_equals_the_whole(slot, page_size):
    whole = statements(slot)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "PAGE_SIZE", page_size)
        cuts = pages.cuts(pages.spans(whole, timeline(whole)), ())
    page_of = {claim.id: pages.page_of(cuts, each.start) for claim, each in zip(slot, whole, strict=True)}

    found, disputes = {}, set()
    for page in range(len(cuts) + 1):
        # The next page is context: it holds what closes this page's last stretch.
        window = [claim for claim in slot if page_of[claim.id] in (page, page + 1)]
        found |= {each: by for each, by in stretches(window).items() if pages.page_of(cuts, each.start) == page}
        disputes |= {each for each in conflicts(window) if page in map(page_of.get, each[1])}
    assert found == stretches(slot)
    assert disputes == conflicts(slot)


def test_a_long_history_is_cut_into_full_pages():
    whole = statements([Said(t, "observe", "ab"[t % 2], t, None) for t in range(3 * pages.PAGE_SIZE)])
    assert pages.cuts(pages.spans(whole, timeline(whole)), ()) == [pages.PAGE_SIZE, 2 * pages.PAGE_SIZE]


EXAMPLES = {
    "late news splits a period": (["observe a 0", "observe c 4", "observe b 2"], "aabbcc"),
    "an open value does not come back after a bounded one": (["observe a 0", "observe b 2 4"], "aabb--"),
    "a stated period comes back after another inside it": (["observe a 0 5", "observe b 2 4"], "aabba-"),
    "a value comes back after a correction": (["observe a 0", "correct b 2 4"], "aabbaa"),
    "a stated end stops an open observation of its value": (["observe a 0", "observe a 2 4"], "aaaa--"),
    "an end stops only what started before it": (["observe a 0", "observe a 4", "end - 2"], "aa--aa"),
    "an end of another value stops nothing": (["observe a 0", "end b 2"], "aaaaaa"),
    "on a tie the later recorded wins": (["observe a 1", "observe b 1"], "-bbbbb"),
    "on a tie a correction beats a later observation": (["correct a 1", "observe b 1"], "-aaaaa"),
    "a void of one value does not revive the one before": (["observe a 0", "observe b 2", "void b 2"], "aa----"),
    "a void spares what is recorded after it": (["void - 0", "observe a 2"], "--aaaa"),
    "a stop inside a void lands when it is over": (["end a 2", "void - 1 4", "observe a 0"], "aaaa--"),
}


@pytest.mark.parametrize(("lines", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_the_engine_and_the_oracle_both_give_the_worked_answer(lines, expected):
    slot = written(*lines)
    assert picture(slot, 6) == "".join(oracle.value_at(slot, t) or "-" for t in range(6)) == expected


def test_a_value_that_showed_through_a_void_is_closed_by_that_void_and_what_resumes():
    found = stretches(written("observe a 0 9", "observe b 2 8", "void b 3 5"))
    assert found[oracle.Stretch("a", 3, 5, frozenset({0}))] == {1, 2}


def test_a_correction_over_the_rival_settles_a_conflict():
    rivals = ["observe a 1", "observe b 1"]
    assert conflicts(written(*rivals)) == {("rival_values", frozenset({0, 1}))}
    assert conflicts(written(*rivals, "correct b 1")) == set()


def test_an_end_on_its_values_only_start_ends_nothing_and_opens_a_conflict():
    slot = written("observe a 1", "end a 1")
    assert (picture(slot, 3), conflicts(slot)) == ("-aa", {("end_at_start", frozenset({0, 1}))})
