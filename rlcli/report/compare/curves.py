"""Learning curves: each group's mean, with a bootstrap band."""

from typing import Any

import numpy as np

from rlcli.report.compare.records import Record
from rlcli.report.plots import new_axes
from rlcli.report.statistics import RESAMPLES, bootstrap_quantiles

_POINTS, _MAX_LEGEND = 100, 12
AXES = {"step": "env steps", "seconds": "seconds"}


def band(curves: list[np.ndarray]) -> np.ndarray:
    """`[4, points]`: the axis, the mean, and its interval. A run counts only over the range that it covers."""
    grid = np.linspace(min(curve[0, 0] for curve in curves), max(curve[0, -1] for curve in curves), _POINTS)
    values = np.array([np.interp(grid, curve[0], curve[1], right=np.nan) for curve in curves])
    result, counts = np.full((4, _POINTS), np.nan), np.isfinite(values).sum(0)
    result[0], result[1], rng = grid, np.nanmean(values, 0), np.random.default_rng(0)
    for count in np.unique(counts[counts > 1]):
        alive = values[:, counts == count]
        weights = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES // 4) / count
        result[2:, counts == count] = np.quantile(
            weights @ alive[np.isfinite(alive[:, 0])], bootstrap_quantiles(count), 0
        )
    return result


def draw(env: str, groups: dict[str, list[Record]], metric: str, axis: str, colours: dict[str, str]) -> Any:
    from matplotlib.ticker import EngFormatter

    everyone = [record for records in groups.values() for record in records]
    # Runs that were evaluated only at the end still have their training episodes.
    is_sparse = any(record.curve(metric, axis).shape[1] < 2 for record in everyone if record.is_finished)
    key = metric.replace("eval/", "train/", 1) if is_sparse else metric
    axes, legend = new_axes(env, AXES[axis], key), {}
    for label, records in groups.items():
        if curves := [curve for record in records if (curve := record.curve(key, axis)).size]:
            grid, mean, low, high = band(curves)
            (legend[f"{label} (n={len(curves)})"],) = axes.plot(
                grid, mean, "o" if grid[0] == grid[-1] else "-", color=colours[label]
            )
            axes.fill_between(grid, low, high, color=colours[label], alpha=0.2, linewidth=0)
    if 0 < len(legend) <= _MAX_LEGEND:
        for text in axes.legend(legend.values(), legend, frameon=False, fontsize="small").get_texts():
            text.set_parse_math(False)
    if axis == "step":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return axes
