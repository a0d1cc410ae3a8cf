"""Draws docs/speed.svg from docs/speed.json.

usage: python benchmarks/chart.py
"""

import json
from pathlib import Path
from statistics import median

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
SIDES = {"SBX": "#999999", "eager": "#9ecae1", "native": "#2171b5", "bfloat16": "#08306b"}

if __name__ == "__main__":
    rows = json.loads((DOCS / "speed.json").read_text())
    figure = Figure((8, 3.4), layout="constrained")
    axes = figure.add_subplot()
    for place, (side, colour) in enumerate(SIDES.items()):
        ratios = {
            index + 0.21 * (place - 1.5): median(row["sides"][side]["rate"]) / median(row["sides"]["RL Zoo"]["rate"])
            for index, row in enumerate(rows.values())
            if side in row["sides"]
        }
        label = side if side == "SBX" else f"rlcli, {side}"
        bars = axes.bar(list(ratios), list(ratios.values()), 0.2, color=colour, label=label)
        axes.bar_label(bars, fmt="%.1f", fontsize=7)
    axes.axhline(1, color="black", linewidth=0.6, zorder=0)
    axes.set_xticks(range(len(rows)), list(rows), fontsize=9)
    axes.set_ylabel("times RL Zoo's steps/s, one core")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rlcli"}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})
