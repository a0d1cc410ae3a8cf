"""A study's progress: a live table on a terminal, and a line for each finished trial elsewhere."""

import sys
from typing import TYPE_CHECKING

from optuna.trial import FrozenTrial, TrialState

from rlcli.base.console import note, plain, table, terminal
from rlcli.tuning import stages
from rlcli.tuning.result import format_value
from rlcli.tuning.study import BASELINE, REPEATED, Study, cause_of

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_MAX_ROWS = 12
# The summary counts the others.
_MAX_REDRAWS_SHOWN = 5


class StudyProgress:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._reported = {trial.number for trial in study.trials() if trial.state.is_finished()}
        self._last_status: str | None = None
        self._seen_redraws = {trial.number for trial in study.redrawn_trials()}
        self._redraws_shown = 0
        self._live = _start_live_display() if sys.stderr.isatty() else None

    def refresh(self) -> None:
        trials = self._study.trials()
        self._print_redraws()
        if self._live is None:
            self._print_news(trials)
        else:
            self._live.update(self._table(trials), refresh=True)

    def close(self) -> None:
        self.refresh()
        if self._live is not None:
            self._live.stop()

    def _table(self, trials: list[FrozenTrial]) -> "Table":
        keys = list(self._study.space.ranges)
        rows = []
        for trial in sorted(trials, key=_running_then_best)[:_MAX_ROWS]:
            rows.append([*_cells(trial), *(format_value(trial.params.get(key, "")) for key in keys)])
        content = table(["trial", "state", "score", *(key.rpartition(".")[2] for key in keys)], rows)
        finished = sum(trial.state.is_finished() for trial in trials)
        content.caption = self._confirmation_status(trials) or f"Searching: {finished} trials finished."
        return content

    def _print_news(self, trials: list[FrozenTrial]) -> None:
        for trial in trials:
            if trial.state.is_finished() and trial.number not in self._reported:
                self._reported.add(trial.number)
                note(f"trial {' '.join(_cells(trial))}  {self._values(trial)}  {cause_of(trial)}".rstrip())
        status = self._confirmation_status(trials)
        if status and status != self._last_status:
            note(status)
        self._last_status = status

    def _print_redraws(self) -> None:
        for trial in self._study.redrawn_trials():
            is_news = trial.number not in self._seen_redraws and cause_of(trial) != REPEATED
            self._seen_redraws.add(trial.number)
            if is_news and self._redraws_shown < _MAX_REDRAWS_SHOWN:
                self._redraws_shown += 1
                note(f"trial {trial.number} is drawn again  {self._values(trial)}  {cause_of(trial)}")

    def _values(self, trial: FrozenTrial) -> str:
        return " ".join(f"{key}={format_value(value)}" for key, value in self._study.point_of(trial).items())

    def _confirmation_status(self, trials: list[FrozenTrial]) -> str | None:
        """None while the search goes on."""
        scored = [name for name, outcome in stages.outcomes(self._study).items() if "score" in outcome]
        if not scored or not all(trial.state.is_finished() for trial in trials):
            return None
        confirmed = sum(name.startswith("confirm-") for name in scored)
        held_out = sum(name.startswith("holdout-") for name in scored)
        return f"Confirming: {confirmed} finalist runs done, and {held_out} held-out."


def _start_live_display() -> "Live":
    from rich.live import Live

    live = Live(console=terminal(), auto_refresh=False)
    live.start()
    return live


def _running_then_best(trial: FrozenTrial) -> tuple[bool, bool, float]:
    return trial.state != TrialState.RUNNING, trial.state != TrialState.COMPLETE, -(trial.value or 0)


def _cells(trial: FrozenTrial) -> list[str]:
    """Its number, its state, and its score or else the last that it reported."""
    number = f"{trial.number} (baseline)" if trial.number == BASELINE else str(trial.number)
    score = trial.value if trial.value is not None else trial.intermediate_values.get(trial.last_step or 0)
    return [number, trial.state.name.lower(), "" if score is None else plain(score, 4)]
