"""A task's figures: its groups' learning curves, and their final scores."""

from typing import TYPE_CHECKING

import numpy as np

from rlcli.base.console import counted
from rlcli.report import estimates, plots
from rlcli.report.compare.groups import Task
from rlcli.report.compare.records import Record, training_key
from rlcli.report.compare.summary import Line
from rlcli.report.estimates import RUNS_FOR_A_SUMMARY, RUNS_FOR_AN_INTERVAL

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# For the groups that are left once the colours have run out.
GREY = "0.72"
_POINTS = 100
_FEW_GROUPS = 5
_MAX_ROWS_OF_SCORES = 40
_INCHES_PER_ROW = 0.32


def band(curves: list[np.ndarray]) -> np.ndarray:
    """`[4, points]`: the axis, the mean, and its interval's two ends. A run counts only as far as it went."""
    grid = np.linspace(min(curve[0, 0] for curve in curves), max(curve[0, -1] for curve in curves), _POINTS)
    # [points, runs], with NaN after a run's end.
    values = np.array([np.interp(grid, curve[0], curve[1], right=np.nan) for curve in curves]).T
    points = []
    for row in values:
        running = row[np.isfinite(row)]
        has_interval = len(running) >= RUNS_FOR_AN_INTERVAL
        points.append(estimates.mean([running]) if has_interval else estimates.Estimate(running.mean()))
    return np.vstack([grid, np.transpose(points)])


def draw_curves(task: Task, metric: str, by_time: bool, colours: list[str]) -> "Axes":
    # Runs that were evaluated only at the end still have their training episodes.
    is_sparse = any(run.curve(metric, "step").shape[1] < 2 for run in task.records if run.is_finished)
    has_training = any(training_key(metric) in run.columns for run in task.records)
    key = training_key(metric) if is_sparse and has_training else metric
    axis, unit, axis_label = _time_axis(task.records) if by_time else ("step", 1, "env steps")
    axes = plots.new_axes(task.label, axis_label, key)

    legend: dict[str, Artist] = {}
    for group, colour in sorted(zip(task.groups, colours, strict=True), key=lambda pair: pair[1] == GREY):
        runs = [run for run in group.records if run.curve(key, axis).size]
        if not runs:
            continue
        curves = [_thinned(run.curve(key, axis)) / [[unit], [1]] for run in runs]
        if by_time:
            curves = _held_to_the_end(curves, runs)
        label = f"{group.label} ({counted(len(runs), 'run')})"
        if colour == GREY:
            label = counted(colours.count(GREY), "other group")
        legend[label] = _draw_group(axes, curves, colour, is_crowded=len(task.groups) > _FEW_GROUPS)
    if (baseline := _shared_baseline(task, metric)) is not None:
        legend["baseline"] = plots.draw_baseline(axes, baseline)
    plots.legend_below(axes, list(legend.values()), list(legend))
    if not by_time:
        plots.count_steps(axes.xaxis)
    return axes


def _draw_group(axes: "Axes", curves: list[np.ndarray], colour: str, is_crowded: bool) -> "Artist":
    """Returns the line of the mean."""
    grid, mean, low, high = band(curves)
    style = "o" if grid[0] == grid[-1] else "-"
    if colour == GREY:
        return axes.plot(grid, mean, style, color=colour, linewidth=1, zorder=1)[0]
    if len(curves) >= RUNS_FOR_AN_INTERVAL:
        axes.fill_between(grid, low, high, color=colour, alpha=0.06 if is_crowded else 0.15, linewidth=0)
    elif len(curves) > 1:
        for curve in curves:
            axes.plot(*curve, style, color=colour, alpha=0.3 if is_crowded else 0.5, linewidth=0.7, markersize=3)
    return axes.plot(grid, mean, style, color=colour, linewidth=2, zorder=3)[0]


def _time_axis(runs: list[Record]) -> tuple[str, int, str]:
    """Its column, the seconds in its unit, and its label."""
    has_training_time = all("train_seconds" in run.columns for run in runs)
    column = "train_seconds" if has_training_time else "seconds"
    longest = max((np.nanmax(run.columns[column]) for run in runs if column in run.columns), default=0)
    unit, name = (3600, "hours") if longest > 3 * 3600 else (60, "minutes") if longest > 300 else (1, "seconds")
    return column, unit, f"{name} of training, without builds or evaluations" if has_training_time else name


def _thinned(curve: np.ndarray) -> np.ndarray:
    """A long curve as the means of its stretches. Picking a few of its points would keep all of their noise."""
    if curve.shape[1] <= 2 * _POINTS:
        return curve
    thinned = np.transpose([stretch.mean(1) for stretch in np.array_split(curve, _POINTS, 1)])
    # Runs of the same length still end together.
    thinned[0, -1] = curve[0, -1]
    return thinned


def _held_to_the_end(curves: list[np.ndarray], runs: list[Record]) -> list[np.ndarray]:
    """A run that finished sooner keeps its last value, or else the mean would end as the slowest run's."""
    end = max(curve[0, -1] for curve in curves)
    return [
        np.column_stack([curve, [end, curve[1, -1]]]) if run.is_finished else curve
        for curve, run in zip(curves, runs, strict=True)
    ]


def _shared_baseline(task: Task, metric: str) -> float | None:
    """The baseline's return, if the figure is of returns and the runs that logged one agree."""
    curves = [run.curve(plots.BASELINE, "step") for run in task.records]
    values = [curve[1, -1] for curve in curves if curve.size]
    is_shared = metric.endswith("/return") and values and np.allclose(values, values[0])
    return float(values[0]) if is_shared else None


def draw_scores(task: Task, lines: list[Line], metric: str, colours: list[str]) -> "Axes":
    """A row for each group, best first: a dot for each run, and the mean with its interval."""
    ranked = sorted(zip(lines, colours, strict=True), key=lambda pair: -pair[0].mean.value)[:_MAX_ROWS_OF_SCORES]
    title = task.label if len(ranked) == len(lines) else f"The best {len(ranked)} groups on {task.label}"
    axes = plots.new_axes("", f"final {metric}", "")
    figure = plots.figure_of(axes)
    # Over the whole figure, since long labels push the axes to the right.
    figure.suptitle(plots.wrapped(title, 56), parse_math=False)
    legend: dict[str, Artist] = {}
    for row, (line, colour) in enumerate(ranked):
        (scores,) = line.samples
        # Spread over the row's height, so that equal scores can be counted.
        heights = row + np.linspace(-0.25, 0.25, len(scores) + 2)[1:-1]
        size = 5 if len(scores) < RUNS_FOR_A_SUMMARY else 3
        axes.plot(scores, heights, "o", color=colour, alpha=0.75, markersize=size, markeredgewidth=0)
        legend["mean"] = axes.plot(line.mean.value, row, "|", color="black", markersize=12)[0]
        if line.has_enough_runs and line.mean.low < line.mean.high:
            legend["95% interval"] = axes.plot(line.mean[1:], [row, row], color="black", linewidth=1)[0]
    if (baseline := _shared_baseline(task, metric)) is not None:
        legend["baseline"] = plots.draw_baseline(axes, baseline, is_upright=True)
    labels = [plots.wrapped(line.label, 34) for line, _ in ranked]
    axes.set_yticks(range(len(ranked)), labels, parse_math=False, fontsize="small")
    axes.set_ylim(len(ranked) - 0.5, -0.5)
    axes.locator_params("x", nbins=5)
    figure.set_figheight(1.3 + _INCHES_PER_ROW * max(len(ranked), 3))
    plots.legend_below(axes, list(legend.values()), list(legend))
    return axes
