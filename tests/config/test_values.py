"""Schedules and differences, which configs store, come back as they were."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcli.base.schedule import Schedule
from rlcli.base.trees import difference, merge

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def test_a_schedule_follows_its_formula_and_is_written_as_it_was_read():
    assert [Schedule.parse("linear(1, 0, 0.5)").at(p) for p in (0, 0.25, 0.5, 1.1)] == [1, 0.5, 0, 0]
    assert Schedule.parse("cosine(2, 0)").at(1 / 3) == pytest.approx(1.5)
    assert Schedule.parse(Schedule.parse("cosine(3e-4,1e-5,0.3)").written()) == Schedule("cosine", 3e-4, 1e-5, 0.3)


trees = st.recursive(st.integers(), lambda inner: st.dictionaries(st.sampled_from("abc"), inner, min_size=1))


@seeded
@given(st.dictionaries(st.sampled_from("abc"), trees), st.dictionaries(st.sampled_from("abc"), trees))
def test_a_difference_merges_back(base, layer):
    merged = merge(base, layer)
    assert merge(base, difference(merged, base)) == merged
