"""A study's shared record: Optuna's trials, and the locks by which workers claim its work.

A worker holds a piece of work's lock while it runs it. The lock is freed if the worker dies, so unfinished work
whose lock is free is simply taken over. Its run resumes, or starts again on a host that lacks its folder.
"""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import optuna
from optuna.trial import FrozenTrial, TrialState

from rlcli.base.seeds import derive
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.run.config import RunConfig
from rlcli.tuning.space import Point, SearchSpace
from rlcli.tuning.spec import StudySpec
from rlcli.tuning.storage import Release, StudyStorage, open_storage
from rlcli.tuning.strategy import make_pruner, make_sampler

# The number of the trial that runs the baseline.
BASELINE = 0
# After this many unusable draws in a row, draw at random.
_REDRAWS_BEFORE_RANDOM = 3
# After this many, the search ends.
MAX_REDRAWS = 100
REPEATED = "an earlier trial had the same values"
_FAILURES_TO_GIVE_UP = 5


class _Claim(NamedTuple):
    trial: optuna.Trial
    release: Release


def _is_redrawn(trial: FrozenTrial) -> bool:
    # The first release could mark the baseline so. It counts, as a trial that failed.
    return "redrawn" in trial.user_attrs and trial.number != BASELINE


def cause_of(trial: FrozenTrial) -> str:
    """Why it failed or was drawn again. It is empty for any other trial."""
    return str(trial.user_attrs.get("cause") or trial.user_attrs.get("redrawn", ""))


def _count_redraws_in_a_row(drawn: list[FrozenTrial]) -> int:
    """At the end of `drawn`. A trial that is still running may yet be redrawn, so it doesn't break the row."""
    ended = [trial for trial in reversed(drawn) if trial.state.is_finished()]
    return next((count for count, trial in enumerate(ended) if not _is_redrawn(trial)), len(ended))


class Study:
    def __init__(self, folder: Path, spec: StudySpec, storage: StudyStorage | None = None) -> None:
        self.folder = folder
        self.spec = spec
        self.storage = storage or open_storage(folder, spec.tune)
        self.optuna = self.storage.optuna
        self.space = SearchSpace(spec.tune.space, spec.baseline, spec.groups)
        if spec.is_first_format:
            for trial in self._drawn_trials():
                self.space.keep_drawing_from(trial.distributions)
        config = validate(RunConfig, spec.baseline)
        self.evaluation_interval = config.interval(config.eval.every, 10) or config.steps
        self.evaluations_per_run = config.steps // self.evaluation_interval + 1
        self.optuna.pruner = make_pruner(spec.tune.pruner, self.evaluations_per_run * spec.tune.trial_seeds)

    def begin_command(self) -> None:
        """Forget what ended the last command, since its cause may have been put right."""
        self.storage.write("earlier_draws", len(self._drawn_trials()))
        self.storage.write("refusal", None)

    def refusal(self) -> str | None:
        """What a worker was not trusted to do. It stops the study, where an invalid point would be drawn again."""
        message: str | None = self.storage.read("refusal")
        return message

    def record_refusal(self, message: str) -> None:
        self.storage.write("refusal", message)

    def trials(self) -> list[FrozenTrial]:
        """Those that count towards the budget. The first is the baseline."""
        return [trial for trial in self._drawn_trials() if not _is_redrawn(trial)]

    def redrawn_trials(self) -> list[FrozenTrial]:
        return [trial for trial in self._drawn_trials() if _is_redrawn(trial)]

    def is_exhausted(self) -> bool:
        """Whether the grid has no point left, or the sampler has long drawn none that is both new and valid."""
        drawn = self._drawn_trials()
        if self.spec.tune.sampler["kind"] == "grid":
            return bool(drawn) and self._next_on_grid(drawn) is None
        return _count_redraws_in_a_row(drawn[self.storage.read("earlier_draws", 0) :]) >= MAX_REDRAWS

    def has_running_trials(self) -> bool:
        return any(trial.state == TrialState.RUNNING for trial in self.trials())

    def search_seconds(self) -> float:
        """The time spent on the search, over all restarts, when it was last recorded."""
        return self.storage.read("seconds", 0)

    def record_search_seconds(self, seconds: float) -> None:
        self.storage.write("seconds", seconds)

    def has_budget(self) -> bool:
        """Whether neither the trials nor the recorded time have run out."""
        config = self.spec.tune
        return len(self.trials()) < config.trial_budget and self.search_seconds() < (config.time or math.inf)

    def is_hopeless(self) -> bool:
        """Whether every trial so far has failed, and enough of them to give up."""
        ended = [trial.state for trial in self.trials() if trial.state.is_finished()]
        if set(ended) != {TrialState.FAIL}:
            return False
        is_search_over = not self.has_running_trials() and self.is_exhausted()
        return is_search_over or len(ended) >= min(_FAILURES_TO_GIVE_UP, self.spec.tune.trial_budget)

    def wants_trials(self, has_time: bool) -> bool:
        has_budget = has_time and len(self.trials()) < self.spec.tune.trial_budget
        return has_budget and not self.is_exhausted() and not self.is_hopeless()

    def point_of(self, trial: FrozenTrial | optuna.Trial) -> Point:
        """What the trial changes in the baseline."""
        return {} if trial.number == BASELINE else trial.params

    @contextlib.contextmanager
    def claim_trial(self, has_time: bool) -> Iterator[optuna.Trial | None]:
        """A dead worker's trial, or else a new one while the budget lasts."""
        with self.storage.holding("claims"):
            claim = self._claim_abandoned()
            if claim is None and self.wants_trials(has_time):
                claim = self._claim_new()
        if claim is None:
            yield None
            return
        try:
            yield claim.trial
        finally:
            claim.release()

    def redraw(self, trial: optuna.Trial, reason: str) -> None:
        """Discard a trial, so that another is drawn in its place outside the budget."""
        trial.set_user_attr("redrawn", reason)
        self.optuna.tell(trial, state=TrialState.FAIL)

    def _drawn_trials(self) -> list[FrozenTrial]:
        return [trial for trial in self.optuna.get_trials(deepcopy=False) if trial.state != TrialState.WAITING]

    def _claim_abandoned(self) -> _Claim | None:
        for running in self.optuna.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            release = self.storage.try_lock(f"trial-{running.number}")
            if release is None:
                continue
            # Its worker may have finished it since the list was read.
            if self.optuna._storage.get_trial(running._trial_id).state == TrialState.RUNNING:
                trial = optuna.Trial(self.optuna, running._trial_id)
                if trial.number == BASELINE or len(trial.params) == len(self.space.distributions):
                    return _Claim(trial, release)
                self.redraw(trial, "its worker died while drawing it")
            release()
        return None

    def _claim_new(self) -> _Claim | None:
        trial = self._draw()
        if trial is None:
            return None
        return _Claim(trial, self.storage.lock(f"trial-{trial.number}"))

    def _draw(self) -> optuna.Trial | None:
        """A trial at a point that none has had, or None if the space has no more."""
        sampler = self.spec.tune.sampler
        while True:
            drawn = self._drawn_trials()
            if not drawn:
                return self._ask_for(self.space.baseline_point())
            if sampler["kind"] == "grid":
                point = self._next_on_grid(drawn)
                return None if point is None else self._ask_for(point)
            if self.is_exhausted():
                return None
            # A seed for each trial, so that neither another worker nor a restart repeats a draw.
            seed = derive(int(self.spec.baseline["seed"]), "sampler", len(drawn))
            if _count_redraws_in_a_row(drawn) < _REDRAWS_BEFORE_RANDOM:
                # CMA-ES can't add a key to the state that an older study has stored.
                distributions = None if self.spec.is_first_format else self.space.distributions
                self.optuna.sampler = make_sampler(sampler, seed, distributions)
            else:
                self.optuna.sampler = make_sampler({"kind": "random"}, seed)
            trial = self.optuna.ask(self.space.distributions)
            if self.space.values(trial.params) not in self._values_of(drawn):
                return trial
            self.redraw(trial, REPEATED)

    def _values_of(self, trials: list[FrozenTrial]) -> list[Tree]:
        return [self.space.values(trial.params) for trial in trials]

    def _next_on_grid(self, drawn: list[FrozenTrial]) -> Point | None:
        tried = self._values_of(drawn)
        grid = self.space.grid(self.spec.tune.sampler["points"])
        return next((point for point in grid if self.space.values(point) not in tried), None)

    def _ask_for(self, point: Point) -> optuna.Trial:
        # A worker that died between queueing the point and asking for it has left it in the queue.
        if not self.optuna.get_trials(deepcopy=False, states=[TrialState.WAITING]):
            self.optuna.enqueue_trial(point)
        return self.optuna.ask({key: self.space.distributions[key] for key in point})
