"""The statistics of a comparison, against SciPy's and against their own rates of coverage."""

import math

import numpy as np
import pytest
from scipy import stats

from rlcli.report.estimates import chance_of_beating, interquartile_mean, mean, median
from rlcli.report.statistics import mean_interval


@pytest.mark.parametrize("statistic", [mean, median, interquartile_mean])
def test_one_score_has_no_interval(statistic):
    value, low, high = statistic([np.array([3.0])])
    assert (value, math.isnan(low), math.isnan(high)) == (3, True, True)


def test_the_values_are_scipys():
    own, other = np.random.default_rng(0).integers(4, size=(2, 9)).astype(float)
    assert interquartile_mean([own, other]).value == pytest.approx(stats.trim_mean([*own, *other], 0.25))
    assert chance_of_beating([own], [other[:5]]).value == pytest.approx(stats.mannwhitneyu(own, other[:5])[0] / 45)


def test_the_interval_of_a_mean_is_students_stretched_towards_the_longer_tail():
    assert mean([np.array([1.0, 2, 3])])[1:] == pytest.approx(mean_interval([1, 2, 3]))
    low, high = mean_interval([1, 2, 3, 4, 50])
    skewed = mean([np.array([1.0, 2, 3, 4, 50])])
    assert skewed.low == pytest.approx(low)
    assert skewed.high > high + 10


@pytest.mark.parametrize("statistic", [mean, median, interquartile_mean])
@pytest.mark.parametrize(("envs", "runs"), [(1, 3), (1, 10), (3, 5)])
def test_intervals_cover_at_about_their_rate(statistic, envs, runs):
    found = [statistic(list(samples)) for samples in np.random.default_rng(0).normal(size=(300, envs, runs))]
    assert np.mean([low <= 0 <= high for _, low, high in found]) >= 0.9


def test_a_few_runs_that_all_win_leave_doubt():
    value, low, high = chance_of_beating([np.array([3.0, 4])], [np.array([1.0, 2])])
    assert value == high == 1
    assert low < 0.5
