"""How often the 95% intervals of `rlcli compare` hold the true value, by simulation.

usage: python benchmarks/intervals.py [SEED]
"""

import sys
from collections.abc import Callable

import numpy as np
from scipy import stats

from rlcli.report import estimates

TRIALS = 2000
SEEDS = 2, 3, 5, 10
rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
SCORES: dict[str, Callable[[int], np.ndarray]] = {
    "normal": lambda count: rng.normal(size=count),
    "skewed (exponential)": lambda count: rng.exponential(size=count),
    "two peaks, half fail": lambda count: rng.normal(rng.random(count) > 0.5, 0.05),
    "two peaks, a fifth fail": lambda count: rng.normal(rng.random(count) > 0.2, 0.05),
}


def coverage(draw: Callable[[int], np.ndarray], seeds: int) -> list[float]:
    """Of the mean, the median, the IQM, and the chance of beating a group that is lower by a standard deviation."""
    many = draw(1_000_000)
    gap = many.std()
    truths = many.mean(), np.median(many), stats.trim_mean(many, 0.25), np.mean(many > draw(len(many)) - gap)
    hits = []
    for _ in range(TRIALS):
        own, other = [draw(seeds)], [draw(seeds) - gap]
        found = [statistic(own) for statistic in (estimates.mean, estimates.median, estimates.interquartile_mean)]
        found.append(estimates.chance_of_beating(own, other))
        hits.append([low <= truth <= high for (_, low, high), truth in zip(found, truths, strict=True)])
    return np.mean(hits, 0).tolist()


if __name__ == "__main__":
    print(f"Percent covered of mean / median / IQM / P(beats first), in {TRIALS:,} trials")
    print("| scores |", " | ".join(f"{seeds} seeds" for seeds in SEEDS), "|")
    for name, draw in SCORES.items():
        cells = (" / ".join(f"{100 * share:.0f}" for share in coverage(draw, seeds)) for seeds in SEEDS)
        print(f"| {name} |", " | ".join(cells), "|")
