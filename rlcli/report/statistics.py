"""Statistics over seeds."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats


def mean_interval(scores: Sequence[float], confidence: float = 0.95) -> list[float] | None:
    """Student's interval for the mean. One score has none."""
    if len(scores) < 2:
        return None
    margin = stats.t.ppf((1 + confidence) / 2, len(scores) - 1) * np.std(scores, ddof=1) / np.sqrt(len(scores))
    return [float(np.mean(scores) - margin), float(np.mean(scores) + margin)]


def gain_p_value(scores: Sequence[float], baseline: Sequence[float]) -> float:
    """A one-sided permutation test on scores paired by seed. It holds its error rate for any distribution."""
    gains = np.subtract(scores, baseline)
    if len(gains) < 2 or not gains.any():
        return 1.0
    test = stats.permutation_test((gains,), np.mean, permutation_type="samples", alternative="greater", rng=0)
    return float(test.pvalue)


def seeds_to_show_a_gain(alpha: float) -> int:
    """The fewest with which that test can pass. Its smallest p-value is 1 / 2**seeds."""
    return math.ceil(-math.log2(alpha))


def lowest_plausible_mean(scores: Sequence[float], count: int) -> float:
    """What the mean of `count` more scores from the same source stays above, 99 times in 100."""
    if len(scores) < 2:
        return float(scores[0])
    spread = np.std(scores, ddof=1) * np.sqrt(1 / len(scores) + 1 / count)
    return float(np.mean(scores) - stats.t.ppf(0.99, len(scores) - 1) * spread)
