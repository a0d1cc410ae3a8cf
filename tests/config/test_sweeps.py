"""Search ranges in Hydra's sweep syntax."""

import pytest

import rlcli
from rlcli.config.sweeps import Range, parse_range


@pytest.mark.parametrize(("text", "last"), [("range(2,10,4)", 6), ("range(2,11,4)", 10), ("range(0.1,0.4,0.1)", 0.3)])
def test_a_range_stops_short_of_its_end(text, last):
    assert parse_range("key", text).high == pytest.approx(last)


def test_choices_are_plain_values():
    assert parse_range("key", "choice('a b',{c:['d']})") == Range(choices=("a b", {"c": ["d"]}))


def test_tags_are_read():
    expected = Range(low=1.0, high=2.0, log=True, keeps_schedule=True)
    assert parse_range("key", "tag(log,start,interval(1,2))") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ([], "nothing to choose from"),
        ("3", "this is one value"),
        ("interval(2,1)", "reversed"),
        ("interval(1,inf)", "endless"),
        ("tag(log,interval(0,1))", "must start above 0"),
    ],
)
def test_a_range_that_cant_be_searched_is_refused(text, message):
    with pytest.raises(rlcli.UsageError, match=message):
        parse_range("key", text)
