"""The statistics, against hand-computed cases and their own error rates."""

import numpy as np
import pytest

from rlcli.report.statistics import gain_p_value, lowest_plausible_mean, mean_interval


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
