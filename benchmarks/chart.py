"""Draws docs/speed.svg from docs/speed.json.

usage: python benchmarks/chart.py
"""

import json
from pathlib import Path
from statistics import median

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
SIDES = {"SBX": "#999999", "engine=eager": "#9ecae1", "rlcli": "#2171b5", "precision=bfloat16": "#08306b"}

if __name__ == "__main__":
    rows = json.loads((DOCS / "speed.json").read_text())
    figure = Figure((10, 3.6), layout="constrained")
    axes = figure.add_subplot()
    for side, colour in SIDES.items():
        ratios = {}
        for index, row in enumerate(rows.values()):
            shown = [name for name in SIDES if name in row["sides"]]
            if side in shown:
                place = index + 0.23 * (shown.index(side) - (len(shown) - 1) / 2)
                ratios[place] = median(row["sides"][side]["rate"]) / median(row["sides"][row["peer"]]["rate"])
        if ratios:
            label = f"rlcli {side}" if "=" in side else side
            bars = axes.bar(list(ratios), list(ratios.values()), 0.22, color=colour, label=label)
            axes.bar_label(bars, fmt="%.1f", fontsize=7)
    axes.axhline(1, color="black", linewidth=0.6, zorder=0)
    axes.set_xticks(range(len(rows)), [f"{name}\n{row['peer']}" for name, row in rows.items()], fontsize=9)
    axes.set_ylabel("times the peer's steps/s, one core")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rlcli"}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})
