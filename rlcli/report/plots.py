"""Figures. They use no pyplot, so they need no display and keep no global state."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rlcli.base.files import write_atomically
from rlcli.report.numbers import tick_label

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# One line of `metrics.jsonl`.
MetricRow = dict[str, float]
# The metric that holds the return which a run should beat.
BASELINE = "baseline/return"

_MAX_PANELS_OF_AN_IMAGE = 8
# The characters that fit across a figure, in the sizes of a title and of a legend.
_TITLE_WIDTH = 56
_LEGEND_WIDTH = 80
_INCHES_PER_LEGEND_LINE = 0.19


def new_axes(title: str, x_label: str, y_label: str) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7, 4.2), dpi=110, layout="constrained").subplots()
    # Users' names stay text: a pair of dollar signs is not maths.
    axes.set_title(wrapped(title, _TITLE_WIDTH), parse_math=False)
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def wrapped(text: str, width: int) -> str:
    """On two lines at most."""
    return textwrap.fill(text, width, max_lines=2, placeholder=" …")


def figure_of(axes: "Axes") -> "Figure":
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def legend_below(axes: "Axes", handles: Sequence["Artist"], labels: Sequence[str]) -> None:
    """Beneath the axes, where it hides no data. The figure grows to hold it."""
    if not labels:
        return
    figure = figure_of(axes)
    labels = [wrapped(label, _LEGEND_WIDTH - 10) for label in labels]
    # An entry's line and margins take the room of about ten characters.
    columns = max(_LEGEND_WIDTH // (max(map(len, labels)) + 10), 1)
    legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)
    lines = sum(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + _INCHES_PER_LEGEND_LINE * np.ceil(lines / columns))


def draw_baseline(axes: "Axes", value: float, is_upright: bool = False) -> "Artist":
    draw = axes.axvline if is_upright else axes.axhline
    return draw(value, color="0.3", linestyle="--", linewidth=1.2, label="baseline")


def count_steps(axis: "Axis") -> None:
    """Whole numbers, as in 250k and 1.5M."""
    from matplotlib.ticker import EngFormatter, MaxNLocator

    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10], integer=True))
    axis.set_major_formatter(EngFormatter(sep=""))


def save(axes: "Axes", path: Path) -> None:
    """Write the figure that holds `axes`, in the format that the path's suffix names."""
    figure = figure_of(axes)
    for panel in figure.axes:
        _write_ticks_out(panel.xaxis)
        _write_ticks_out(panel.yaxis)
    content = io.BytesIO()
    with warnings.catch_warnings():
        # A character of a user's name that the font lacks is drawn as a box, and needs no warning.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(content, format=path.suffix[1:])
    write_atomically(path, content.getvalue())


def _write_ticks_out(axis: "Axis") -> None:
    """Matplotlib's own labels leave a factor such as 1e6, or an offset, in the figure's corner."""
    from matplotlib.ticker import ScalarFormatter

    def label(value: float, _: float) -> str:
        ticks = axis.get_majorticklocs()
        return tick_label(value, abs(ticks[1] - ticks[0]) if len(ticks) > 1 else value)

    if type(axis.get_major_formatter()) is ScalarFormatter:
        axis.set_major_formatter(label)


def learning_curve(rows: list[MetricRow], title: str, path: Path) -> None:
    axes = new_axes(title, "env steps", "return")
    for key, label, style in (("train/return", "training", "-"), ("eval/return", "evaluation", "o-")):
        scored = [row for row in rows if key in row]
        if scored:
            axes.plot([row["step"] for row in scored], [row[key] for row in scored], style, label=label, markersize=4)
    if baselines := [row[BASELINE] for row in rows if BASELINE in row]:
        draw_baseline(axes, baselines[-1])
    legend_below(axes, *axes.get_legend_handles_labels())
    count_steps(axes.xaxis)
    save(axes, path)


def draw_observation(leaves: dict[str, np.ndarray], stacked_frames: int, path: Path) -> None:
    """One panel for each colour image, each other channel of an image, and each vector."""
    from matplotlib.figure import Figure

    panels = []
    for name, leaf in leaves.items():
        if leaf.ndim == 3:
            panels += _image_panels(name, leaf, stacked_frames)
        elif leaf.ndim == 2:
            panels.append((name, leaf))
        else:
            panels.append((name, leaf.ravel()))
    figure = Figure(figsize=(3 * len(panels), 3.2), dpi=100, layout="constrained")
    for axes, (name, values) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        axes.set_title(name, parse_math=False)
        if values.ndim == 1:
            axes.bar(range(len(values)), values.astype(float))
        else:
            axes.imshow(values, cmap="gray", interpolation="nearest")
    save(axes, path)


def _image_panels(name: str, image: np.ndarray, stacked_frames: int) -> list[tuple[str, np.ndarray]]:
    has_channels_first = image.shape[0] < min(image.shape[1:])
    if has_channels_first:
        image = np.moveaxis(image, 0, -1)
    channels = image.shape[2]
    is_colour = channels == 3 * stacked_frames and image.dtype == np.uint8
    per_panel = 3 if is_colour else 1
    firsts = range(0, channels, per_panel)[:_MAX_PANELS_OF_AN_IMAGE]
    return [(f"{name}[{first}]", image[..., first : first + per_panel]) for first in firsts]
