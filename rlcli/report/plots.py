"""Figures. They use no pyplot, so they need no display and keep no global state."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from rlcli.base.files import write_atomically


def new_axes(title: str, x_label: str, y_label: str) -> Any:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7, 4.2), dpi=110, layout="constrained").subplots()
    # Users' names stay text: a pair of dollar signs is not maths.
    axes.set_title(title, parse_math=False)
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def save(axes: Any, path: Path) -> None:
    content = io.BytesIO()
    axes.figure.savefig(content, format=path.suffix[1:])
    write_atomically(path, content.getvalue())


def learning_curve(rows: list[dict[str, Any]], title: str, path: Path) -> None:
    from matplotlib.ticker import EngFormatter

    axes = new_axes(title, "env steps", "return")
    for key, label, style in (("train/return", "training", "-"), ("eval/return", "evaluation", "o-")):
        if points := [(row["step"], row[key]) for row in rows if key in row]:
            axes.plot(*zip(*points, strict=True), style, label=label, markersize=4)
            axes.legend(frameon=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    save(axes, path)


def draw_observation(leaves: dict[str, np.ndarray], stacked_frames: int, path: Path) -> None:
    """One panel for each colour image, each other channel of an image, and each vector."""
    from matplotlib.figure import Figure

    panels = []
    for name, leaf in leaves.items():
        if leaf.ndim == 3:
            leaf = np.moveaxis(leaf, 0, -1) if leaf.shape[0] < min(leaf.shape[1:]) else leaf
            width = 3 if leaf.shape[2] == 3 * stacked_frames and leaf.dtype == np.uint8 else 1
            panels += [(f"{name}[{at}]", leaf[..., at : at + width]) for at in range(0, leaf.shape[2], width)][:8]
        else:
            panels.append((name, leaf if leaf.ndim == 2 else leaf.ravel()))
    figure = Figure(figsize=(3 * len(panels), 3.2), dpi=100, layout="constrained")
    for axes, (name, values) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        axes.set_title(name, parse_math=False)
        if values.ndim == 1:
            axes.bar(range(len(values)), values.astype(float))
        else:
            axes.imshow(values, cmap="gray", interpolation="nearest")
    save(axes, path)
