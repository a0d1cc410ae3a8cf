"""From written ranges to points, and from points to configs."""

import optuna
import pytest

from rlcli.base.errors import UsageError
from rlcli.base.schedule import Schedule
from rlcli.config.sweeps import Range, parse_range
from rlcli.tuning.space import SearchSpace

SCALED_RATE = {"algo.rate": "tag(log, start, interval(0.1, 10.0))"}


def test_ranges():
    assert parse_range("k", "range(2, 10, 4)") == Range((), 2, 6, 4)
    assert parse_range("k", "tag(log, int(interval(1, 8)))") == Range((), 1, 8, None, True)
    assert parse_range("k", "a,1,[2]") == parse_range("k", ["a", 1, [2]]) == Range(("a", 1, [2]))


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("range(0, 0.1, 0.02)", [0.0, 0.02, 0.04, 0.06, 0.08]),
        ("range(1, 10, 2.5)", [1.0, 3.5, 6.0, 8.5]),
        ("range(0, 0.9, 0.3)", [0.0, 0.3, 0.6]),
        ("range(0.5, 3)", [0.5, 1.5, 2.5]),
        ("range(1, 3.5)", [1, 2, 3]),
        ("range(0, 3e3, 1e3)", [0, 1000, 2000]),
        ("range(-1, 0, 0.25)", [-1.0, -0.75, -0.5, -0.25]),
    ],
)
def test_a_range_gives_real_numbers_unless_all_of_its_values_are_whole(written, values):
    space = SearchSpace({"key": written}, {}, {})
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    drawn = {space.values(study.ask(space.distributions).params)["key"] for _ in range(40)}
    on_grid = [space.values(point)["key"] for point in space.grid(points=2)]
    assert repr(sorted(drawn)) == repr(on_grid) == repr(values)


def test_a_glob_is_refused():
    with pytest.raises(UsageError, match=r"space\.net=glob\(\*\): a glob can't be searched"):
        parse_range("net", "glob(*)")


@pytest.mark.parametrize("shape", ["linear", "cosine", "exponential"])
def test_a_start_range_scales_the_baselines_schedule(shape):
    space = SearchSpace(SCALED_RATE, {"algo": {"rate": f"{shape}(2, 0.5, 0.8)"}}, {})
    assert space.baseline_point() == {"algo.rate": 2}
    assert Schedule.parse(space.config({"algo.rate": 4.0})["algo"]["rate"]) == Schedule(shape, 4, 1, 0.8)


@pytest.mark.parametrize("rate", [2, "linear(0, 1)"])
def test_a_start_range_replaces_what_it_cant_scale(rate):
    space = SearchSpace(SCALED_RATE, {"algo": {"rate": rate}}, {})
    assert space.values({"algo.rate": 4.0}) == {"algo.rate": 4.0}


def test_a_list_is_text_to_optuna_and_a_list_in_the_config():
    space = SearchSpace({"net.hidden": [[4], [4, 4]]}, {"net": {"hidden": [4]}}, {})
    assert space.baseline_point() == {"net.hidden": "[4]"}
    assert space.config({"net.hidden": "[4, 4]"}) == {"net": {"hidden": [4, 4]}}


def test_a_single_key_overrides_a_group():
    groups = {"net": {"small": {}, "wide": {"net": {"size": 512, "name": "wide"}}}}
    space = SearchSpace({"net.size": [1, 2], "net": ["small", "wide"]}, {"net": {"size": 64}}, groups)
    assert space.config({"net.size": 2, "net": "wide"}) == {"net": {"size": 2, "name": "wide"}}
    # The baseline's size lies outside the space.
    assert space.baseline_point() == {"net": "small"}


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("interval(0, 1)", [0, 0.5, 1]),
        ("tag(log, interval(1, 100))", [1, 10, 100]),
        ("int(interval(1, 2))", [1, 2]),
        ("range(16, 65, 16)", [16, 32, 48, 64]),
        ("choice(3, 1, 3)", [3, 1]),
    ],
)
def test_a_grid_spaces_an_interval_and_takes_all_of_any_other_range(written, values):
    grid = SearchSpace({"key": written}, {}, {}).grid(points=3)
    assert [point["key"] for point in grid] == pytest.approx(values)
