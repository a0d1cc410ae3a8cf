"""Figures, and the numbers on them."""

from pathlib import Path

import numpy as np
import pytest

from rlcli.report import plots
from rlcli.report.numbers import written_out


def test_a_number_is_written_out_and_keeps_its_value():
    rng = np.random.default_rng(0)
    for number in [999.99, 0.99999, 0, *rng.normal(size=300) * 10.0 ** rng.integers(-5, 12, 300)]:
        text = written_out(number)
        assert "e" not in text
        assert float(text.replace(",", "")) == pytest.approx(number, rel=1e-3)
    assert [written_out(28560.4), written_out(3e-5), written_out(999.99, 3)] == ["28,560", "0.00003", "1,000"]


def test_a_learning_curve_has_its_baseline_plain_ticks_and_a_legend_off_the_data(monkeypatch):
    axes = plots.new_axes("title", "x", "y")
    monkeypatch.setattr(plots, "new_axes", lambda *_: axes)
    rows = [{"step": 1, "eval/return": 2e7, "baseline/return": 2e7 + 1}, {"step": 2, "eval/return": 2e7 + 2}]
    plots.learning_curve(rows, "title", Path("curve.png"))
    baseline = axes.lines[-1]
    assert (baseline.get_label(), baseline.get_linestyle(), baseline.get_ydata()[0]) == ("baseline", "--", 2e7 + 1)
    assert "20,000,000.25" in [label.get_text() for label in axes.get_yticklabels()]
    assert not axes.figure.legends[0].get_window_extent().overlaps(axes.get_window_extent())
