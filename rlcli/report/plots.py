"""Figures. They use no pyplot, so they need no display and keep no global state."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rlcli.base.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# One line of `metrics.jsonl`.
MetricRow = dict[str, float]

_MAX_PANELS_OF_AN_IMAGE = 8


def new_axes(title: str, x_label: str, y_label: str) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7, 4.2), dpi=110, layout="constrained").subplots()
    # Users' names stay text: a pair of dollar signs is not maths.
    axes.set_title(title, parse_math=False)
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def save(axes: "Axes", path: Path) -> None:
    """Write the figure that holds `axes`, in the format that the path's suffix names."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:])
    write_atomically(path, content.getvalue())


def learning_curve(rows: list[MetricRow], title: str, path: Path) -> None:
    from matplotlib.ticker import EngFormatter

    axes = new_axes(title, "env steps", "return")
    for key, label, style in (("train/return", "training", "-"), ("eval/return", "evaluation", "o-")):
        scored = [row for row in rows if key in row]
        if scored:
            axes.plot([row["step"] for row in scored], [row[key] for row in scored], style, label=label, markersize=4)
            axes.legend(frameon=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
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
