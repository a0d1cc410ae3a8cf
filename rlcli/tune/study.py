"""A study's shared record: Optuna's trials, and the locks by which workers claim its work.

A worker holds a piece of work's lock while it runs it. The lock is freed if the worker dies, so unfinished work
whose lock is free is simply taken over. Its run resumes, or starts again on a host that lacks its folder.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import optuna
from optuna.trial import FrozenTrial, TrialState

from rlcli.base.seeds import derive
from rlcli.base.settings import validate
from rlcli.run.config import RunConfig
from rlcli.tune.config import Brief, TuneConfig
from rlcli.tune.ledger import Database, Journal, Ledger, Release
from rlcli.tune.space import Point, Space
from rlcli.tune.strategy import make_pruner, make_sampler

# After this many unusable draws in a row, draw at random; after the second number, the space is spent.
_REDRAWS_BEFORE_RANDOM, _MAX_REDRAWS = 3, 100
_FAILURES_TO_GIVE_UP = 5


def is_redrawn(trial: FrozenTrial) -> bool:
    return "redrawn" in trial.user_attrs


def open_ledger(folder: Path, config: TuneConfig) -> Ledger:
    return Database(config.storage, str(config.study)) if config.storage else Journal(folder)


class Study:
    def __init__(self, folder: Path, brief: Brief, ledger: Ledger | None = None) -> None:
        self.folder, self.brief, self.ledger = folder, brief, ledger or open_ledger(folder, brief.tune)
        self.optuna = self.ledger.optuna
        self.space = Space(brief.tune.space, brief.baseline, brief.groups)
        config = validate(RunConfig, brief.baseline)
        self.evaluation_interval = config.interval(config.eval.every, 10) or config.steps
        self.evaluations = config.steps // self.evaluation_interval + 1
        self._is_spent = False
        self.optuna.pruner = make_pruner(brief.tune.pruner, self.evaluations * brief.tune.trial_seeds)

    def trials(self) -> list[FrozenTrial]:
        """Those that count towards the budget. The first is the baseline."""
        everything = self.optuna.get_trials(deepcopy=False)
        return [trial for trial in everything if not is_redrawn(trial) and trial.state != TrialState.WAITING]

    def is_hopeless(self) -> bool:
        ended = [trial.state for trial in self.trials() if trial.state.is_finished()]
        return set(ended) == {TrialState.FAIL} and len(ended) >= min(_FAILURES_TO_GIVE_UP, self.brief.tune.trial_budget)

    def wants_trials(self, has_time: bool) -> bool:
        has_budget = has_time and len(self.trials()) < self.brief.tune.trial_budget
        return has_budget and not self._is_spent and not self.is_hopeless()

    def point_of(self, trial: FrozenTrial | optuna.Trial) -> Point:
        """What the trial changes in the baseline."""
        return {} if trial.number == 0 else trial.params

    @contextlib.contextmanager
    def claim_trial(self, has_time: bool) -> Iterator[optuna.Trial | None]:
        """A dead worker's trial, or else a new one while the budget lasts."""
        with self.ledger.holding("claims"):
            trial, release = self._adopt()
            if trial is None and self.wants_trials(has_time):
                trial = self._draw()
                self._is_spent = trial is None
                release = self.ledger.lock(f"trial-{trial.number}", wait=True) if trial else None
        try:
            yield trial
        finally:
            if release:
                release()

    def _adopt(self) -> tuple[optuna.Trial | None, Release | None]:
        for frozen in self.optuna.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            if release := self.ledger.lock(f"trial-{frozen.number}", wait=False):
                # Its worker may have finished it since the list was read.
                if self.optuna._storage.get_trial(frozen._trial_id).state != TrialState.RUNNING:
                    release()
                    continue
                trial = optuna.Trial(self.optuna, frozen._trial_id)
                if trial.number == 0 or len(trial.params) == len(self.space.distributions):
                    return trial, release
                self.redraw(trial, "its worker died while drawing it")
                release()
        return None, None

    def _draw(self) -> optuna.Trial | None:
        sampler = self.brief.tune.sampler
        while True:
            everything = [t for t in self.optuna.get_trials(deepcopy=False) if t.state != TrialState.WAITING]
            tried = [trial.params for trial in everything]
            redraws = next((count for count, trial in enumerate(reversed(everything)) if not is_redrawn(trial)), 0)
            if not everything:
                return self._ask_for(self.space.current())
            if sampler["kind"] == "grid":
                point = next((point for point in self.space.grid(sampler["points"]) if point not in tried), None)
                return point and self._ask_for(point)  # type: ignore[return-value]
            if redraws >= _MAX_REDRAWS:
                return None
            # A seed for each trial, so that neither another worker nor a restart repeats a draw.
            seed = derive(int(self.brief.baseline["seed"]), "sampler", len(everything))
            self.optuna.sampler = make_sampler(
                sampler if redraws < _REDRAWS_BEFORE_RANDOM else {"kind": "random"}, seed
            )
            trial = self.optuna.ask(self.space.distributions)
            if trial.params not in tried:
                return trial
            self.redraw(trial, "an earlier trial had the same values")

    def _ask_for(self, point: Point) -> optuna.Trial:
        if not self.optuna.get_trials(deepcopy=False, states=[TrialState.WAITING]):
            self.optuna.enqueue_trial(point)
        return self.optuna.ask({key: self.space.distributions[key] for key in point})

    def redraw(self, trial: optuna.Trial, reason: str) -> None:
        trial.set_user_attr("redrawn", reason)
        self.optuna.tell(trial, state=TrialState.FAIL)
