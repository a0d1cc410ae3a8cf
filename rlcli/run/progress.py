"""A run's progress: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from typing import TYPE_CHECKING

from rlcli.base.console import duration, note, plain, terminal
from rlcli.run.callbacks import Callback, RunView
from rlcli.run.evaluation import Result
from rlcli.run.loop import Run

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_REDRAWS, _SECONDS_BETWEEN_LINES = 0.25, 10


class Progress(Callback):
    """It shows more of a run than callbacks see, so it is given the run itself."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._bar: rich.progress.Progress | None = None

    def on_start(self, run: RunView) -> None:
        self._first_step, self._first_second = run.steps, run.seconds
        self._shown_at = time.monotonic()
        if sys.stderr.isatty():
            from rich import progress

            columns = progress.BarColumn(bar_width=20), progress.TextColumn("{task.description}", markup=False)
            self._bar = progress.Progress(*columns, console=terminal(), transient=True, refresh_per_second=2)
            self._task = self._bar.add_task("starting", total=run.config.steps, completed=run.steps)
            self._bar.start()

    def on_step(self, run: RunView) -> None:
        pause = _SECONDS_BETWEEN_REDRAWS if self._bar else _SECONDS_BETWEEN_LINES
        if time.monotonic() - self._shown_at >= pause:
            self._show()

    def on_evaluation(self, run: RunView, result: Result) -> None:
        self._show()

    def _show(self) -> None:
        self._shown_at = time.monotonic()
        if self._bar:
            self._bar.update(self._task, completed=self._run.steps, description=self._summary())
        else:
            note(self._summary())

    def _summary(self) -> str:
        run, budget = self._run, self._run.config.steps
        parts = [f"{run.steps:,}/{budget:,} steps"]
        if "train/return" in run.log.latest:
            parts.append(f"return {plain(run.log.latest['train/return'], 4)}")
        if run.status.evaluation:
            parts.append(f"eval {plain(run.status.evaluation['score'], 4)}")
            if baseline := run.status.evaluation.get("baseline"):
                parts.append(f"baseline {plain(baseline['score'], 4)}")
        parts.append(f"{run.steps / run.status.train_seconds:,.0f} steps/s")
        spent = run.seconds - self._first_second - run.engine.build_seconds
        seconds_per_step = spent / max(run.steps - self._first_step, 1)
        parts.append(f"{duration(max(budget - run.steps, 0) * seconds_per_step)} left")
        return "  ".join(parts)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
