"""What the property tests draw from. `KG_TEST_EXPLORE=20` runs twenty times as many examples, from new seeds."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

EVERY_MODE = ("observe", "observe", "observe", "end", "correct", "void")
MOSTLY_OBSERVATIONS = ("observe",) * 12 + ("end", "end", "correct", "void")


def seeded(examples, **more):
    factor = int(os.environ.get("KG_TEST_EXPLORE", "0"))
    return settings(
        max_examples=examples * (factor or 1),
        derandomize=not factor,
        database=None,
        deadline=None,
        print_blob=True,
        suppress_health_check=list(HealthCheck),
        **more,
    )


@st.composite
def timings(draw, starts, longest, modes=EVERY_MODE):
    """The `mode`, `start` and `end` of a claim."""
    mode, start = draw(st.sampled_from(modes)), draw(starts)
    if mode == "end":
        return {"mode": mode, "start": None, "end": start}
    return {"mode": mode, "start": start, "end": start + draw(st.integers(1, longest)) if draw(st.booleans()) else None}


def or_no_value(values, mode):
    return values if mode in ("observe", "correct") else st.none() | values
