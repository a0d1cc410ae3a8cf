"""Where a run's experience comes from: envs in this process or its workers, remote actors, or a dataset."""

from typing import Protocol

import numpy as np

from rlcli.base.state import Checkpointed, State
from rlcli.data.batches import Rollout
from rlcli.envs.copies import Finished


class Source(Checkpointed, Protocol):
    """Its `str` describes it in a run's opening lines."""

    # What the run's budget is spent in.
    steps: int

    def start(self) -> None:
        """Begin a new run. A resumed one calls `load_state_dict` instead."""

    def set_progress(self, progress: float) -> None:
        """Before each rollout, with the fraction of the run that is done."""

    def collect(self) -> tuple[list[Rollout], Finished]:
        """The next rollout for each group of agents, and the episodes that ended meanwhile."""

    @property
    def restarted(self) -> np.ndarray:
        """After a resume: for each copy of the env, whether its open episode was lost."""

    @property
    def huge_value(self) -> str | None:
        """Names a reward or an observation that was large enough to make an update diverge, if there was one."""

    def close_envs(self) -> None:
        """Make way for evaluation's envs. `state_dict` still works afterwards, and `load_state_dict` goes on."""

    def close(self) -> None: ...


class DatasetSource:
    """For learners that hold all of their data from the start. No env runs, and the steps count gradient steps."""

    huge_value = None

    def __init__(self, groups: int, gradient_steps_per_update: int) -> None:
        self.steps = 0
        self._groups, self._stride = groups, gradient_steps_per_update

    def __str__(self) -> str:
        return "a dataset, with no env copies"

    def start(self) -> None:
        """There is nothing to start."""

    def set_progress(self, progress: float) -> None:
        """A dataset follows no schedule."""

    def collect(self) -> tuple[list[Rollout], Finished]:
        self.steps += self._stride
        return [Rollout() for _ in range(self._groups)], []

    @property
    def restarted(self) -> np.ndarray:
        return np.zeros(0, bool)

    def state_dict(self) -> State:
        return {"steps": self.steps}

    def load_state_dict(self, state: State) -> None:
        self.steps = state["steps"]

    def close_envs(self) -> None:
        """There are no envs."""

    def close(self) -> None:
        """There is nothing to close."""
