"""The statistics, against hand-computed cases and their own error rates."""

import numpy as np
import pytest

from rlcli.report.statistics import (
    chance_of_beating,
    estimate,
    gain_p_value,
    interquartile_mean,
    lowest_plausible_mean,
    mean_interval,
)


def test_the_permutation_test_holds_its_error_rate_and_finds_a_clear_gain():
    rng = np.random.default_rng(0)
    assert np.mean([gain_p_value(*rng.exponential(size=(2, 8))) <= 0.05 for _ in range(400)]) < 0.075
    assert np.mean([gain_p_value(rng.normal(1.5, size=10), rng.normal(size=10)) <= 0.05 for _ in range(100)]) > 0.85


def test_a_gain_on_every_seed_has_the_chance_of_as_many_heads():
    assert gain_p_value([2, 3, 4, 5, 6], [1, 1, 1, 1, 1]) == 1 / 32


def test_one_seed_or_equal_scores_show_no_gain():
    assert gain_p_value([9], [1]) == gain_p_value([1, 2, 3], [1, 2, 3]) == 1


def test_the_interval_of_a_mean_is_students():
    assert mean_interval([1, 2, 3]) == pytest.approx([2 - 2.4841, 2 + 2.4841], abs=1e-4)
    assert mean_interval([1]) is None


def test_new_scores_fall_below_the_lowest_plausible_mean_once_in_a_hundred():
    samples = np.random.default_rng(0).normal(size=(2000, 8))
    falls_short = [sample[5:].mean() < lowest_plausible_mean(sample[:5], 3) for sample in samples]
    assert 0.004 < np.mean(falls_short) < 0.018


def test_an_estimate_from_one_score_has_no_interval():
    assert str(estimate(interquartile_mean, [np.array([3.0])])) == "3"


@pytest.mark.parametrize("statistic", [lambda x: x.mean(-1), interquartile_mean])
def test_intervals_cover_at_about_their_rate(statistic):
    found = [estimate(statistic, [sample]) for sample in np.random.default_rng(0).normal(size=(400, 8))]
    assert 0.91 <= np.mean([low <= 0 <= high for _, low, high in found]) <= 0.99


def test_the_chance_of_beating_counts_pairs():
    own, other = np.random.default_rng(0).integers(4, size=(2, 9))
    assert chance_of_beating(own, other[:5]) == pytest.approx(
        np.mean([(a > b) + (a == b) / 2 for a in own for b in other[:5]])
    )
