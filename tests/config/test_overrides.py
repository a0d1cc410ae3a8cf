"""Words in Hydra's grammar become values, and values become words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcli
from rlcli.config.overrides import parse, words, written

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3e-4", 3e-4),
        ("{a:[1,null]}", {"a": [1, None]}),
        ("linear(1,0)", "linear(1,0)"),
        ("é (1)", "é (1)"),
        ("[é, b (2)]", ["é", "b (2)"]),
    ],
)
def test_a_value_is_read_and_its_line_reads_the_same(text, value):
    override = parse(f"key={text}")
    assert override.value == parse(override.line).value == value


def test_prefixes_and_sweeps_are_recognised():
    assert (parse("+a.b=1").key, parse("+a.b=1").adds) == ("a.b", True)
    assert parse("~a.b").removes
    assert parse("seed=1,2").sweeps
    assert parse("hydra/launcher=joblib").is_for_hydra


def test_a_search_range_is_not_a_multiruns_sweep():
    override = parse("+space.algo.gamma=choice(0.9,0.99)")
    assert (override.value, override.sweeps) == ("choice(0.9,0.99)", False)


@pytest.mark.parametrize("word", ["seed", "=1", "a b=1", "key={a:", "space.a=interval(1"])
def test_a_word_that_cant_be_read_is_refused(word):
    with pytest.raises(rlcli.UsageError, match=r"Can't read|is not an override"):
        parse(word)


def test_a_mapping_becomes_one_word_for_each_leaf():
    assert words({"seed": 1, "env": {"id": "A", "rebuild": None}}) == ["seed=1", "env.id='A'", "env.rebuild=null"]


@seeded
@given(st.recursive(st.text() | st.integers() | st.booleans() | st.none(), st.lists))
def test_any_value_survives_the_override_grammar(value):
    assert parse(f"key={written(value)}").value == value
