"""Numbers that follow a run's progress: their values, their written form, and what is refused."""

import pytest

from rlcli.base.schedule import Schedule


@pytest.mark.parametrize(
    ("written", "quarters"),
    [
        (3, [3, 3, 3, 3, 3]),
        ("constant(3)", [3, 3, 3, 3, 3]),
        ("linear(8, 0)", [8, 6, 4, 2, 0]),
        ("linear(0, 8, 0.5)", [0, 4, 8, 8, 8]),
        ("cosine(2, 0)", [2, 1 + 0.5**0.5, 1, 1 - 0.5**0.5, 0]),
        ("exponential(1, 1e-4)", [1, 0.1, 0.01, 1e-3, 1e-4]),
        ("exponential(2, 32)", [2, 4, 8, 16, 32]),
        ("exponential(9, 1, 0.5)", [9, 3, 1, 1, 1]),
    ],
)
def test_values_at_each_quarter_of_a_run_and_past_its_end(written, quarters):
    schedule = Schedule.parse(written)
    assert [schedule.at(quarter / 4) for quarter in range(5)] == pytest.approx(quarters)
    assert schedule.at(1.3) == schedule.at(1)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("1e-3", 0.001),
        ("constant(2)", 2.0),
        ("linear(1,0,1)", "linear(1.0, 0.0)"),
        ("cosine(1,0,0.5)", "cosine(1.0, 0.0, 0.5)"),
        (" Exponential (3e-4,1e-5) ", "exponential(0.0003, 1e-05)"),
        ("exponential(0.30000000000000004,2,0.25)", "exponential(0.30000000000000004, 2.0, 0.25)"),
    ],
)
def test_the_written_form_reads_back_as_the_same_schedule(typed, stored):
    schedule = Schedule.parse(typed)
    assert schedule.written() == stored
    assert Schedule.parse(stored) == schedule
    assert Schedule.is_written(stored) == isinstance(stored, str)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("exponential(1, 0)", "START and an END above 0"),
        ("exponential(0, 1)", "START and an END above 0"),
        ("exponential(-1, -2)", "START and an END above 0"),
        ("exponential(1, 2, 0)", "FRACTION above 0 and at most 1"),
        ("linear(1, 2, 1.5)", "FRACTION above 0 and at most 1"),
        ("exponential(1)", "should be a number"),
        ("linear(1, 2, 1, 1)", "should be a number"),
        ("linear(1, inf)", "should be a number"),
        ("steps(1, 2)", r"should be a number.*exponential\("),
        ("nan", "should be a number"),
        (True, "should be a number"),
    ],
)
def test_what_is_no_schedule_is_refused(written, message):
    with pytest.raises(ValueError, match=message):
        Schedule.parse(written)
