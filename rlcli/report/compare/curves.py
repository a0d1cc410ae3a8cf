"""Learning curves: each group's mean, with a bootstrap band."""

from typing import TYPE_CHECKING

import numpy as np

from rlcli.report.compare.records import Record, training_key
from rlcli.report.plots import new_axes
from rlcli.report.statistics import RESAMPLES, bootstrap_quantiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 100
_MAX_LEGEND_ENTRIES = 12
_AXIS_LABELS = {"step": "env steps", "seconds": "seconds"}


def band(curves: list[np.ndarray]) -> np.ndarray:
    """`[4, points]`: the axis, the mean, and its interval's two ends. A run counts only as far as it went."""
    grid = np.linspace(min(curve[0, 0] for curve in curves), max(curve[0, -1] for curve in curves), _POINTS)
    # [runs, points], with NaN after a run's end.
    values = np.array([np.interp(grid, curve[0], curve[1], right=np.nan) for curve in curves])
    run_counts = np.isfinite(values).sum(0)
    interval = np.full((2, _POINTS), np.nan)
    rng = np.random.default_rng(0)
    # Points with the same number of runs have the same runs, so they are resampled together.
    for count in np.unique(run_counts[run_counts > 1]):
        columns = run_counts == count
        stretch = values[:, columns]
        running = stretch[np.isfinite(stretch[:, 0])]
        # [resamples, runs]: each run's share of each resample.
        weights = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES // 4) / count
        interval[:, columns] = np.quantile(weights @ running, bootstrap_quantiles(count), 0)
    return np.vstack([grid, np.nanmean(values, 0), interval])


def draw(env: str, groups: dict[str, list[Record]], metric: str, axis: str, colours: dict[str, str]) -> "Axes":
    from matplotlib.ticker import EngFormatter

    everyone = [record for records in groups.values() for record in records]
    # Runs that were evaluated only at the end still have their training episodes.
    is_sparse = any(record.curve(metric, axis).shape[1] < 2 for record in everyone if record.is_finished)
    key = training_key(metric) if is_sparse else metric
    axes = new_axes(env, _AXIS_LABELS[axis], key)
    lines, labels = [], []
    for label, records in groups.items():
        curves = [record.curve(key, axis) for record in records]
        curves = [curve for curve in curves if curve.size]
        if not curves:
            continue
        grid, mean, low, high = band(curves)
        is_one_point = grid[0] == grid[-1]
        lines += axes.plot(grid, mean, "o" if is_one_point else "-", color=colours[label])
        labels.append(f"{label} (n={len(curves)})")
        axes.fill_between(grid, low, high, color=colours[label], alpha=0.2, linewidth=0)
    if 0 < len(lines) <= _MAX_LEGEND_ENTRIES:
        legend = axes.legend(lines, labels, frameon=False, fontsize="small")
        # Long labels would otherwise leave the curves no room.
        legend.set_in_layout(False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    if axis == "step":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return axes
