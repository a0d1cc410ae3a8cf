"""Statistics over seeds."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from rlcli.base.console import plain

RESAMPLES = 2000


class Estimate(NamedTuple):
    """A statistic and its 95% interval, whose ends are NaN where there are too few scores."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isnan(self.low):
            return plain(self.value, 4)
        return f"{plain(self.value, 4)} [{plain(self.low, 4)} to {plain(self.high, 4)}]"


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


def lowest_plausible_mean(scores: Sequence[float], count: int) -> float:
    """What the mean of `count` more scores from the same source stays above, 99 times in 100."""
    if len(scores) < 2:
        return float(scores[0])
    spread = np.std(scores, ddof=1) * np.sqrt(1 / len(scores) + 1 / count)
    return float(np.mean(scores) - stats.t.ppf(0.99, len(scores) - 1) * spread)


def interquartile_mean(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    return stats.trim_mean(scores, 0.25, axis)


def bootstrap_quantiles(count: float, confidence: float = 0.95) -> list[float]:
    """Widened for a small sample (Hesterberg, 2015): the plain ones cover too rarely on a handful of seeds."""
    tail = stats.norm.cdf(np.sqrt(count / (count - 1)) * stats.t.ppf((1 - confidence) / 2, count - 1))
    return [tail, 1 - tail]


def estimate(statistic: Callable[..., np.ndarray], samples: Sequence[np.ndarray], seed: int = 0) -> Estimate:
    """`statistic(*samples)`, which reduces last axes, with a 95% interval from resampling each sample by itself."""
    value = float(statistic(*samples))
    sizes = [len(sample) for sample in samples]
    if min(sizes) < 2:
        return Estimate(value, math.nan, math.nan)
    rng = np.random.default_rng(seed)
    draws = statistic(*(rng.choice(sample, (RESAMPLES, len(sample))) for sample in samples))
    low, high = np.quantile(draws, bootstrap_quantiles(float(np.mean(sizes)))).tolist()
    return Estimate(value, low, high)


def chance_of_beating(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The probability that one of `scores` is above one of `others`, with a tie counting half.

    It is the Mann-Whitney U statistic over the number of pairs, along the last axis.
    """
    count = scores.shape[-1]
    ranks = stats.rankdata(np.concatenate([scores, others], -1), axis=-1)[..., :count]
    return (ranks.mean(-1) - (count + 1) / 2) / others.shape[-1]
