"""A run's own bookkeeping. Each class is a part of its checkpoint."""

import contextlib
import dataclasses
import time
from collections import deque
from collections.abc import Iterator
from typing import Literal

import numpy as np

from rlcli.base.console import note
from rlcli.base.state import State
from rlcli.run.evaluation import Result

# Why a study stops a poor trial, whose result is of no use.
PRUNED = "pruned"
# The training episodes that `eval.min_train_return` is compared with.
_RECENT_EPISODES = 10
# The fields of `Status` that a checkpoint holds under another name.
_STORED_AS = {"evaluated_at": "_evaluated_at", "last_row": "_logged"}


@dataclasses.dataclass
class Status:
    exact: bool = True
    inexact_reason: str | None = None
    # Spent on collecting and updating, without builds.
    train_seconds: float = 0.0
    # The latest evaluation, and the step that it was made at.
    evaluation: Result | None = None
    evaluated_at: int = -1
    # The `score` and `steps` of the best one.
    best: dict[str, float] | None = None
    stop_reason: str | None = None
    # The steps and `train_seconds` at the last row of metrics.
    last_row: tuple[int, float] = (0, 0.0)

    def note_evaluation(self, result: Result, steps: int) -> bool:
        """Returns whether it is the best so far. A tie goes to the later one."""
        self.evaluation, self.evaluated_at = result, steps
        is_best = self.best is None or result["score"] >= self.best["score"]
        if is_best:
            self.best = {"score": result["score"], "steps": steps}
        return is_best

    def score_at(self, steps: int) -> float | None:
        return self.evaluation["score"] if self.evaluation and self.evaluated_at == steps else None

    def take_timing(self, steps: int) -> dict[str, float]:
        """For a new row of metrics, with the speed since the last one."""
        steps_before, seconds_before = self.last_row
        self.last_row = steps, self.train_seconds
        speed = (steps - steps_before) / (self.train_seconds - seconds_before)
        return {"train_seconds": self.train_seconds, "steps_per_second": speed}

    def mark_inexact(self, reason: str) -> None:
        """The first reason is kept."""
        if reason != self.inexact_reason:
            note(f"Warning: this run is inexact: {reason}.")
        self.exact, self.inexact_reason = False, self.inexact_reason or reason

    def state_dict(self) -> State:
        return {_STORED_AS.get(name, name): value for name, value in vars(self).items()}

    def load_state_dict(self, state: State) -> None:
        # The first release stored no reason.
        state = {"inexact_reason": None if state["exact"] else "an earlier resume was inexact"} | state
        for name in vars(self):
            setattr(self, name, state[_STORED_AS.get(name, name)])


class Clock:
    """Wall time, over all resumes."""

    def __init__(self) -> None:
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def state_dict(self) -> float:
        return self.seconds

    def load_state_dict(self, seconds: float) -> None:
        self._started = time.monotonic() - seconds


@dataclasses.dataclass
class TimeSpent:
    """Seconds by activity, over all resumes."""

    # Collecting includes acting. Neither includes builds.
    collect: float = 0.0
    act: float = 0.0
    update: float = 0.0
    build: float = 0.0
    eval: float = 0.0
    checkpoint: float = 0.0

    @contextlib.contextmanager
    def on(self, activity: Literal["eval", "checkpoint"]) -> Iterator[None]:
        start = time.perf_counter()
        yield
        setattr(self, activity, getattr(self, activity) + time.perf_counter() - start)

    def metrics(self) -> dict[str, float]:
        return {f"{activity}_seconds": seconds for activity, seconds in vars(self).items()}

    def state_dict(self) -> State:
        return dict(vars(self))

    def load_state_dict(self, state: State) -> None:
        vars(self).update(state)


class RecentReturns:
    """The returns of the last few training episodes."""

    def __init__(self) -> None:
        self._returns: deque[float] = deque(maxlen=_RECENT_EPISODES)

    def add(self, returns: float | np.ndarray) -> None:
        if isinstance(returns, np.ndarray):
            self._returns.extend(returns[-_RECENT_EPISODES:].tolist())
        else:
            self._returns.append(float(returns))

    def reach(self, least: float | None) -> bool:
        """Whether their mean is `least` or more. None sets no bar."""
        if least is None:
            return True
        return len(self._returns) > 0 and sum(self._returns) / len(self._returns) >= least

    def state_dict(self) -> list[float]:
        return list(self._returns)

    def load_state_dict(self, returns: list[float]) -> None:
        self._returns.extend(returns)
