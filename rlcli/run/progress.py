"""A run's progress: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from typing import TYPE_CHECKING, Any

from rlcli.base.console import duration, note, terminal
from rlcli.run.callbacks import Callback

if TYPE_CHECKING:
    from rlcli.run.loop import Run


class Progress(Callback):
    _bar: Any = None

    def on_start(self, run: "Run") -> None:
        self._first_step, self._first_second = run.steps, run.seconds
        self._shown_at = time.monotonic()
        if sys.stderr.isatty():
            from rich import progress

            columns = progress.BarColumn(bar_width=20), progress.TextColumn("{task.description}", markup=False)
            self._bar = progress.Progress(*columns, console=terminal(), transient=True, refresh_per_second=2)
            self._task = self._bar.add_task("starting", total=run.config.steps, completed=run.steps)
            self._bar.start()

    def on_step(self, run: "Run") -> None:
        if time.monotonic() - self._shown_at >= (0.25 if self._bar else 10):
            self._show(run)

    def on_evaluation(self, run: "Run", result: dict[str, Any]) -> None:
        self._show(run)

    def _show(self, run: "Run") -> None:
        self._shown_at = time.monotonic()
        latest, budget = run.log.latest, run.config.steps
        pace = (run.seconds - self._first_second - run.engine.build_seconds) / max(run.steps - self._first_step, 1)
        parts = [f"{run.steps:,}/{budget:,} steps"]
        parts += [f"return {latest['train/return']:.4g}"] if "train/return" in latest else []
        parts += [f"eval {run.evaluation['score']:.4g}"] if run.evaluation else []
        parts += [
            f"{run.steps / run.train_seconds:,.0f} steps/s",
            f"{duration(max(budget - run.steps, 0) * pace)} left",
        ]
        if self._bar:
            self._bar.update(self._task, completed=run.steps, description="  ".join(parts))
        else:
            note("  ".join(parts))

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
