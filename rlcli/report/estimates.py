"""Statistics of a few runs, with 95% intervals. `benchmarks/intervals.py` measures how often they hold the truth.

None is a bootstrap, which can't leave the range of the scores and so is far too narrow for a handful of them.
Each function takes one sample of scores for each env.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

Samples = Sequence[np.ndarray]

# With fewer runs than this, a 95% interval may miss about half the time, so reports show none.
RUNS_FOR_AN_INTERVAL = 5
# With fewer than this, it still misses too often if a rare seed fails, so reports show each run too.
RUNS_FOR_A_SUMMARY = 10
_TAIL = 0.025


class Estimate(NamedTuple):
    """A statistic and its interval, whose ends are NaN for a single score."""

    value: float
    low: float = math.nan
    high: float = math.nan


def mean(samples: Samples) -> Estimate:
    """The mean of the envs' means. Student's interval is stretched on the side of the scores' longer tail.

    The stretch is the term for skew in Johnson (1978), "Modified t tests and confidence intervals".
    """
    value = float(np.mean([sample.mean() for sample in samples]))
    if min(map(len, samples)) < 2:
        return Estimate(value)
    # Each score's share in the error of the value.
    shares = [(sample - sample.mean()) / (len(sample) * len(samples)) for sample in samples]
    variances = [share.var(ddof=1) * len(share) for share in shares]
    if not sum(variances):
        return Estimate(value, value, value)
    t = _critical_value(variances, [len(sample) - 1 for sample in samples])
    margin = t * math.sqrt(sum(variances))
    third_moment = sum(np.sum(share**3) * n**2 / ((n - 1) * (n - 2)) for share in shares if (n := len(share)) > 2)
    stretch = float(third_moment / sum(variances) * (2 * t**2 + 1) / 6)
    return Estimate(value, value - margin + min(stretch, 0), value + margin + max(stretch, 0))


def _critical_value(variances: Sequence[float], freedoms: Sequence[float]) -> float:
    """Student's t for a sum of independent errors, with Welch's degrees of freedom."""
    weights = np.divide(variances, sum(variances))
    return float(special.stdtrit(1 / np.sum(weights**2 / freedoms), 1 - _TAIL))


def median(samples: Samples) -> Estimate:
    """The median of one env's scores, or of the envs' means if there are several."""
    if len(samples) > 1:
        # A median rises with each of its inputs, so the medians of their ends bound it.
        return Estimate(*np.median([mean([sample]) for sample in samples], 0).tolist())
    scores = np.sort(samples[0])
    value = float(np.median(scores))
    # Each score is below the true median as often as a coin shows heads, whatever their distribution.
    if rank := int(stats.binom.ppf(_TAIL, len(scores), 0.5)):
        return Estimate(value, float(scores[rank - 1]), float(scores[-rank]))
    # The whole range of five scores or fewer misses the median too often.
    _, low, high = mean(samples)
    return Estimate(value, float(np.minimum(low, scores[0])), float(np.maximum(high, scores[-1])))


def interquartile_mean(samples: Samples) -> Estimate:
    """The mean of the middle half of all the scores, with the interval of Tukey and McLaughlin (1963)."""
    scores = np.sort(np.concatenate(samples))
    trimmed = len(scores) // 4
    middle = scores[trimmed : len(scores) - trimmed]
    value, fewest = float(middle.mean()), min(map(len, samples))
    if fewest < 2:
        return Estimate(value)
    winsorized = [sample.clip(middle[0], middle[-1]) for sample in samples]
    variance = sum(sample.var(ddof=1) * len(sample) for sample in winsorized) / len(middle) ** 2
    margin = float(special.stdtrit(max(len(middle) - len(samples), 1), 1 - _TAIL) * math.sqrt(variance))
    if fewest < RUNS_FOR_A_SUMMARY:
        # Trimming a few scores may cut a second peak away, and with it all sign of the spread.
        _, low, high = mean(samples)
        margin = max(margin, (high - low) / 2)
    return Estimate(value, value - margin, value + margin)


def chance_of_beating(samples: Samples, others: Samples) -> Estimate:
    """The probability that a score is above one of `others` on its env, with a tie counting half.

    The interval is method 5 of Newcombe (2006), "Confidence intervals for an effect size measure based on the
    Mann-Whitney statistic". It stays wide when a few runs all beat a few others.
    """
    pairs = list(zip(samples, others, strict=True))
    value = float(np.mean([(np.sign(own[:, None] - other).mean() + 1) / 2 for own, other in pairs]))
    if min(map(len, [*samples, *others])) < 2:
        return Estimate(value)

    def excess(chance: float) -> float:
        """Positive where a true `chance` is too far from the value."""
        variance = sum(_variance_of_chance(chance, len(own), len(other)) for own, other in pairs) / len(pairs) ** 2
        return abs(value - chance) - special.ndtri(1 - _TAIL) * math.sqrt(variance)

    inside = min(max(value, 1e-9), 1 - 1e-9)
    low = optimize.brentq(excess, 0, inside) if value > 0 else 0.0
    high = optimize.brentq(excess, inside, 1) if value < 1 else 1.0
    return Estimate(value, low, high)


def _variance_of_chance(chance: float, count: int, other_count: int) -> float:
    overlap = (1 - chance) / (2 - chance) + chance / (1 + chance)
    return chance * (1 - chance) * (1 + ((count + other_count) / 2 - 1) * overlap) / (count * other_count)
