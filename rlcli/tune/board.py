"""A study's progress: a live table on a terminal, and a line for each finished trial elsewhere."""

import sys
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from rlcli.base.console import note, table, terminal
from rlcli.tune.study import Study

_ROWS = 12


def shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


class Board:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._reported = {trial.number for trial in study.trials() if trial.state.is_finished()}
        self._status = ""
        self._live: Any = None
        if sys.stderr.isatty():
            from rich.live import Live

            self._live = Live(console=terminal(), auto_refresh=False)
            self._live.start()

    def refresh(self) -> None:
        trials = self._study.trials()
        status = self._summary(trials)
        if self._live:
            keys = list(self._study.space.ranges)
            ranked = sorted(
                trials, key=lambda t: (t.state != TrialState.RUNNING, t.state != TrialState.COMPLETE, -(t.value or 0))
            )
            rows = (
                [*self._cells(trial), *(shown(trial.params.get(key, "")) for key in keys)] for trial in ranked[:_ROWS]
            )
            content = table(["trial", "state", "score", *(key.rpartition(".")[2] for key in keys)], rows)
            content.caption = status
            self._live.update(content, refresh=True)
            return
        for trial in trials:
            if trial.state.is_finished() and trial.number not in self._reported:
                self._reported.add(trial.number)
                values = " ".join(f"{key}={shown(value)}" for key, value in self._study.point_of(trial).items())
                note(f"trial {' '.join(self._cells(trial))}  {values}  {trial.user_attrs.get('cause', '')}".rstrip())
        if status != self._status and "runs done" in status:
            note(status)
        self._status = status

    def _cells(self, trial: FrozenTrial) -> list[str]:
        score = trial.value if trial.value is not None else trial.intermediate_values.get(trial.last_step or 0, "")
        return [f"{trial.number}{' (baseline)' * (trial.number == 0)}", trial.state.name.lower(), shown(score)]

    def _summary(self, trials: list[FrozenTrial]) -> str:
        done = [name.partition("-")[0] for name, outcome in self._study.optuna.user_attrs.items() if "score" in outcome]
        if done and all(trial.state.is_finished() for trial in trials):
            return f"Confirming: {done.count('confirm')} finalist runs done, and {done.count('holdout')} held-out."
        return f"Searching: {sum(trial.state.is_finished() for trial in trials)} trials finished."

    def close(self) -> None:
        self.refresh()
        if self._live:
            self._live.stop()
