"""A study's progress: a live table on a terminal, and a line for each finished trial elsewhere."""

import sys
from typing import TYPE_CHECKING

from optuna.trial import FrozenTrial, TrialState

from rlcli.base.console import note, plain, table, terminal
from rlcli.base.trees import Tree
from rlcli.tuning import stages
from rlcli.tuning.result import format_value, seconds
from rlcli.tuning.study import BASELINE, REPEATED, Study, cause_of, is_paused, score_in_search, size_of

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_MAX_ROWS = 12
_MAX_KEYS = 6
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
        shown = sorted(trials, key=_running_then_best)[:_MAX_ROWS]
        # The baseline's own values are shown too.
        values = [self._values_of(trial) | self._study.space.values(trial.params) for trial in shown]
        keys = list(dict.fromkeys(key for own in values for key in own))[:_MAX_KEYS]
        rows = []
        for trial, own in zip(shown, values, strict=True):
            rows.append([*self._cells(trial), *(format_value(own.get(key, "")) for key in keys)])
        content = table(["trial", "state", "score", *(key.rpartition(".")[2] for key in keys)], rows)
        finished = sum(trial.state.is_finished() for trial in trials)
        content.caption = self._confirmation_status(trials) or f"Searching: {finished} trials finished."
        return content

    def _print_news(self, trials: list[FrozenTrial]) -> None:
        for trial in trials:
            if trial.state.is_finished() and trial.number not in self._reported:
                self._reported.add(trial.number)
                note(f"trial {' '.join(self._cells(trial))}  {self._values(trial)}  {cause_of(trial)}".rstrip())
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

    def _values_of(self, trial: FrozenTrial) -> Tree:
        return self._study.space.values(self._study.point_of(trial))

    def _values(self, trial: FrozenTrial) -> str:
        return " ".join(f"{key}={format_value(value)}" for key, value in self._values_of(trial).items())

    def _cells(self, trial: FrozenTrial) -> list[str]:
        """Its number, its state, and its score with what that rests on."""
        number = f"{trial.number} (baseline)" if trial.number == BASELINE else str(trial.number)
        score, size, seeds = score_in_search(trial), size_of(trial), trial.user_attrs.get("seeds", 1)
        shown = [] if score is None else [plain(score, 4)]
        if size and self._study.spec.tune.objective == "time":
            shown.append(f"in {seconds(size['cost'])}")
        if seeds > 1:
            shown.append(f"on {seeds} seeds")
        return [number, "paused" if is_paused(trial) else trial.state.name.lower(), " ".join(shown)]

    def _confirmation_status(self, trials: list[FrozenTrial]) -> str | None:
        """None while the search goes on."""
        scored = [name for name, outcome in stages.outcomes(self._study).items() if "score" in outcome]
        if not scored or not all(trial.state.is_finished() for trial in trials):
            return None
        if held_out := sum(name.startswith("holdout-") for name in scored):
            stage, done, jobs = "Testing on held-out seeds", held_out, stages.holdout_jobs(self._study)
        else:
            confirmed = sum(name.startswith("confirm-") for name in scored)
            stage, done, jobs = "Confirming the finalists", confirmed, stages.confirmation_jobs(self._study)
        return f"{stage}: {done} of {len(jobs)} runs done." if jobs else None


def _start_live_display() -> "Live":
    from rich.live import Live

    live = Live(console=terminal(), auto_refresh=False)
    live.start()
    return live


def _running_then_best(trial: FrozenTrial) -> tuple[bool, bool, float]:
    return (
        trial.state != TrialState.RUNNING or is_paused(trial),
        trial.state != TrialState.COMPLETE,
        -(trial.value or 0),
    )
