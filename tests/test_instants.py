import pytest

from kg import instants
from kg.errors import Invalid


@pytest.mark.parametrize(
    ("text", "instant"),
    [
        ("2021", "2020-12-31T23:00:00Z"),
        (" 2021-07 ", "2021-06-30T22:00:00Z"),
        ("2021-03-14 09:30", "2021-03-14T08:30:00Z"),
        ("2021-03-14t09:30z", "2021-03-14T09:30:00Z"),
        ("2021-03-14 09:30:00 UTC", "2021-03-14T09:30:00Z"),
        ("2021-03-14T09:30:00+0530", "2021-03-14T04:00:00Z"),
        ("2021-03-14T09:30:00 05:30", "2021-03-14T04:00:00Z"),
        ("2021-03-14T09:30:00.123456789-02:00", "2021-03-14T11:30:00.123456Z"),
    ],
)
def test_a_time_is_read_in_its_offset_or_else_in_the_zone(text, instant):
    assert instants.iso(instants.parse(text, "Europe/Oslo", "at").instant) == instant


@pytest.mark.parametrize(
    "text", ["", "springish", "3/4/21", "2021-02-30", "2021-13", "0000", "20210314", "1700000000", "0001"]
)
def test_what_is_not_a_time_is_refused_with_the_accepted_forms(text):
    with pytest.raises(Invalid, match=r"^at: .*2021-03-14T09:30"):
        instants.parse(text, "Europe/Oslo", "at")


@pytest.mark.parametrize("text", ["2021-03-28T02:30", "2021-10-31T02:30"])
def test_a_time_that_a_clock_change_skips_or_repeats_is_not_guessed(text):
    with pytest.raises(Invalid, match="offset"):
        instants.parse(text, "Europe/Oslo", "at")


@pytest.mark.parametrize(("unit", "end"), [("0360", "0361"), ("2021-12", "2022-01"), ("2024-02-28", "2024-02-29")])
def test_equal_bounds_mean_the_whole_unit(unit, end):
    assert instants.period(unit, unit, "UTC")[1] == instants.parse(end, "UTC", "")


def test_equal_instants_are_no_period():
    with pytest.raises(Invalid, match="no time"):
        instants.period("2021-01-01T00:00Z", "2021-01-01T00:00Z", "UTC")
