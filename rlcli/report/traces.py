"""A trace as a CSV file, and its first episode as a figure."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rlcli.data.traces.columns import OUTCOMES, OWNERS
from rlcli.data.traces.tracer import Row
from rlcli.report.plots import count_steps, legend_below, save, wrapped
from rlcli.report.tables import write_csv

# A trace's columns come in this order, by the first part of their names.
_ORDER = "policy", "scenario", "episode", "agent", "step", "obs", "mask", "action", *OUTCOMES, "info"
# The most panels that a figure has of each kind, and the most lines in a panel.
_MAX_PANELS = {"obs": 12, "action": 6, "reward": 1, "return": 1, "info": 10}
_MAX_LINES = 8


def write_trace(path: Path, rows: Sequence[Row], title: str) -> None:
    """The figure goes beside the file, as a PNG."""
    columns = _columns(rows)
    write_csv(path, columns, ([row.get(column, "") for column in columns] for row in rows))
    draw_episode(path.with_suffix(".png"), rows, title)


def _kind(column: str) -> str:
    return column.partition(".")[0]


def _columns(rows: Sequence[Row]) -> list[str]:
    names = dict.fromkeys(column for row in rows for column in row)
    return sorted(names, key=lambda column: _ORDER.index(_kind(column)))


def draw_episode(path: Path, rows: Sequence[Row], title: str) -> None:
    """The first episode, with a line for each policy and agent. Each value has a panel, as their units differ."""
    from matplotlib.figure import Figure

    first = {key: rows[0].get(key) for key in ("scenario", "episode")}
    by_owner: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if all(row.get(key) == value for key, value in first.items()):
            by_owner[", ".join(str(row[key]) for key in OWNERS if key in row and key not in first)].append(row)
    series = {owner: _series(own) for owner, own in list(by_owner.items())[:_MAX_LINES]}
    names, left_out = _panels(list(dict.fromkeys(name for own in series.values() for name in own if name != "step")))

    across = 1 if len(names) <= 5 else 2 if len(names) <= 14 else 3
    down = math.ceil(len(names) / across)
    figure = Figure(figsize=(3.5 + 3.5 * across, 0.9 + 1.35 * down), dpi=100, layout="constrained")
    panels = [figure.add_subplot(down, across, place + 1) for place in range(len(names))]
    handles = {}
    for place, (axes, name) in enumerate(zip(panels, names, strict=True)):
        # An action and its reward belong to the time between two observations.
        style = "default" if _kind(name) == "obs" else "steps-post"
        for colour, (owner, own) in enumerate(series.items()):
            if name in own:
                (handles[owner],) = axes.plot(own["step"], own[name], f"C{colour}", drawstyle=style, linewidth=1.2)
        axes.set_title(name[:50], loc="left", fontsize="medium", parse_math=False)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        axes.sharex(panels[0])
        count_steps(axes.xaxis)
        if place >= len(names) - across:
            axes.set_xlabel("step")
    place_shown = ", ".join(f"{key} {value}" for key, value in first.items() if value is not None)
    figure.suptitle(wrapped(f"{title}: {place_shown}{left_out}", 30 + 35 * across), parse_math=False)
    if len(series) > 1:
        legend_below(panels[0], list(handles.values()), list(handles))
    save(panels[0], path)


def _series(rows: list[Row]) -> dict[str, np.ndarray]:
    """Each column of numbers over the steps, with NaN where a row lacks it."""
    series = {}
    for column in _columns(rows):
        values = [row.get(column, math.nan) for row in rows]
        if (column == "step" or _kind(column) in _MAX_PANELS) and not any(isinstance(each, str) for each in values):
            series[column] = np.array(values, float)
            if _kind(column) != "obs" and "reward" not in rows[-1] and column != "step":
                # The last step lasts until the final observation.
                series[column][-1] = series[column][-2]
        if column == "reward":
            series["return"] = np.array([row.get(column, 0) for row in rows], float).cumsum()
    return series


def _panels(names: list[str]) -> tuple[list[str], str]:
    """Those that fit in a figure, and words on the rest."""
    shown, cuts = [], []
    for kind, limit in _MAX_PANELS.items():
        own = [name for name in names if _kind(name) == kind]
        shown += own[:limit]
        if len(own) > limit:
            cuts.append(f"{limit} of {len(own):,} {kind} values")
    return shown, f" (the first {' and '.join(cuts)})" if cuts else ""
